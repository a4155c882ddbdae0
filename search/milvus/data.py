"""Reading and writing a collection's rows."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import Any, TypeVar

from search.milvus.collections import cell_partitions, create_partition
from search.milvus.connection import CollectionBroken, call
from search.milvus.rows import Row, partition, spare
from search.models import Collection

Each = TypeVar("Each")

# Lite serves one call at a time, so every tenant's searches wait for the one that it is on.
LITE_ROWS_A_CALL = 16
SERVER_ROWS_A_CALL = 1000


def fetch(
    collection: Collection, ids: Sequence[int], *, vectors: bool = False, latest: bool = True
) -> dict[int, Row]:
    """The rows with these ids. A server is slower if it must catch up with the `latest`."""
    columns = [field.name for field in fields(Row) if vectors or field.name != "vector"]
    return {
        found["id"]: Row(**{column: found[column] for column in columns})
        for chunk in chunks(collection, ids)
        for found in call(
            "query",
            collection.name,
            filter=among("id", chunk),
            output_fields=columns,
            consistency_level="Strong" if latest else "Eventually",
        )
    }


def count(collection: Collection, owner: str | None = None) -> int:
    """How many rows there are, or how many of them are a customer's. Centres count too."""
    where: dict[str, object] = {}
    if owner is not None:
        where["filter"] = among("owner", [owner])
        if collection.on_lite:
            home = partition(collection, owner)
            where["partition_names"] = [home, spare(home), *cell_partitions(collection)[home]]
    [found] = call(
        "query", collection.name, output_fields=["count(*)"], consistency_level="Strong", **where
    )
    return found["count(*)"]


def put(collection: Collection, rows: Iterable[Row], *, into: str | None = None) -> None:
    """Add rows, or replace those with the same ids: in their home partitions, or `into` another."""
    # Lite's insert replaces too, and spares it a look through every segment for each row.
    method = "insert" if collection.on_lite else "upsert"
    for home, chunk in _by_partition(collection, rows):
        _write(method, collection, into or home, data=[vars(row) for row in chunk])


def delete(collection: Collection, ids: Sequence[int]) -> None:
    if not collection.on_lite:
        for chunk in chunks(collection, ids):
            call("delete", collection.name, ids=list(chunk))
        return
    # Unless it is told the partition, Lite writes a file of tombstones into each one.
    for home, rows in _by_partition(collection, fetch(collection, ids).values()):
        if home not in collection.unpurged:  # First, since a repeat would not find the rows.
            collection.change(unpurged=[*collection.unpurged, home])
        _write("delete", collection, home, ids=[row.id for row in rows])


def delete_owner(collection: Collection, owner: str) -> None:
    call("delete", collection.name, filter=among("owner", [owner]), consistency_level="Strong")


def among(field: str, values: Iterable[int | str]) -> str:
    return f"{field} in {json.dumps(list(values))}"


def _write(method: str, collection: Collection, target: str, **arguments: Any) -> None:
    """A partition is made when it is first written to."""
    try:
        call(method, collection.name, partition_name=target, **arguments)
    except CollectionBroken:
        if not create_partition(collection, target):
            raise
        call(method, collection.name, partition_name=target, **arguments)


def _by_partition(
    collection: Collection, rows: Iterable[Row]
) -> Iterator[tuple[str, Sequence[Row]]]:
    groups = defaultdict(list)
    for row in rows:
        groups[partition(collection, row.owner, row.source)].append(row)
    for home, group in groups.items():
        for chunk in chunks(collection, group):
            yield home, chunk


def chunks(collection: Collection, items: Sequence[Each]) -> Iterator[Sequence[Each]]:
    size = LITE_ROWS_A_CALL if collection.on_lite else SERVER_ROWS_A_CALL
    return (items[start : start + size] for start in range(0, len(items), size))
