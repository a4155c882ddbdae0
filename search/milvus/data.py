"""Reading and writing a collection's rows."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from datetime import datetime
from typing import TypeVar

import numpy as np
from django.conf import settings

from search.milvus.collections import METRIC
from search.milvus.connection import CollectionBroken, call
from search.milvus.rows import SHARED, Row, microseconds, partition, spare
from search.models import Collection, Source

Each = TypeVar("Each")

# Lite serves one call at a time, so every tenant's searches wait for the one that it is on.
LITE_ROWS_A_CALL = 16
SERVER_ROWS_A_CALL = 1000
MAX_HITS = 16_384
# A server refuses an ef below the limit, and near it misses one in eight of a large owner's best.
EF_A_HIT = 8


def search(
    collection: Collection,
    vectors: Sequence[np.ndarray],
    *,
    owner: str,
    sources: Iterable[str],
    limit: int,
    ids: Iterable[int] | None = None,
    alive_at: datetime | None = None,
) -> list[dict[int, float]]:
    """For each vector, the nearest rows of `owner` or of the whole tenant, as {id: cosine}."""
    sources = {Source(source).value for source in sources}
    if sources <= {Source.DOCUMENTS}:  # A customer has none.
        owner = SHARED
    conditions = _scope(collection, owner, sources)
    if ids is not None:
        conditions.append(_among("id", map(int, ids)))
    if alive_at is not None:
        conditions.append(f"expires_at > {microseconds(alive_at)}")
    limit = min(limit, MAX_HITS)
    ef = max(settings.MILVUS_HNSW_EF, min(EF_A_HIT * limit, MAX_HITS))

    homes = {partition(collection, each, source) for each in (owner, SHARED) for source in sources}
    if collection.on_lite:  # It passes over the names of partitions that do not exist.
        homes |= set(map(spare, homes))
    return [
        dict(zip(hits.ids, hits.distances, strict=True))
        for chunk in _chunks(collection, vectors)
        for hits in call(
            "search",
            collection.name,
            [vector.tolist() for vector in chunk],  # pymilvus packs an array far more slowly.
            filter=" and ".join(conditions),
            limit=limit,
            partition_names=list(homes),
            output_fields=["id"],
            anns_field="vector",
            search_params={"metric_type": METRIC, "params": {"ef": ef}},
            consistency_level=settings.MILVUS_CONSISTENCY,
        )
    ]


def fetch(
    collection: Collection, ids: Sequence[int], *, vectors: bool = False, latest: bool = True
) -> dict[int, Row]:
    """The rows with these ids. A server is slower if it must catch up with the `latest`."""
    columns = [field.name for field in fields(Row) if vectors or field.name != "vector"]
    return {
        found["id"]: Row(**{column: found[column] for column in columns})
        for chunk in _chunks(collection, ids)
        for found in call(
            "query",
            collection.name,
            filter=_among("id", chunk),
            output_fields=columns,
            consistency_level="Strong" if latest else "Eventually",
        )
    }


def count(collection: Collection, owner: str | None = None) -> int:
    """How many rows there are, or how many of them are a customer's."""
    where: dict[str, object] = {}
    if owner is not None:
        where["filter"] = _among("owner", [owner])
        if collection.on_lite:
            home = partition(collection, owner)
            where["partition_names"] = [home, spare(home)]
    [found] = call(
        "query", collection.name, output_fields=["count(*)"], consistency_level="Strong", **where
    )
    return found["count(*)"]


def put(collection: Collection, rows: Iterable[Row], *, to_spare: bool = False) -> None:
    """Add rows, or replace those with the same ids."""
    # Lite's insert replaces too, and spares it a look through every segment for each row.
    method = "insert" if collection.on_lite else "upsert"
    for home, chunk in _by_partition(collection, rows):
        target = spare(home) if to_spare else home
        data = [vars(row) for row in chunk]
        try:
            call(method, collection.name, data, partition_name=target)
        except CollectionBroken:
            if call("has_partition", collection.name, target):
                raise
            call("create_partition", collection.name, target)
            call(method, collection.name, data, partition_name=target)


def delete(collection: Collection, ids: Sequence[int]) -> None:
    if not collection.on_lite:
        for chunk in _chunks(collection, ids):
            call("delete", collection.name, ids=list(chunk))
        return
    # Unless it is told the partition, Lite writes a file of tombstones into each one.
    for home, rows in _by_partition(collection, fetch(collection, ids).values()):
        if home not in collection.unpurged:  # First, since a repeat would not find the rows.
            collection.change(unpurged=[*collection.unpurged, home])
        # A rewrite that was cut short leaves the rows in the spare, and no home.
        target = home if call("has_partition", collection.name, home) else spare(home)
        call("delete", collection.name, ids=[row.id for row in rows], partition_name=target)


def delete_owner(collection: Collection, owner: str) -> None:
    call("delete", collection.name, filter=_among("owner", [owner]), consistency_level="Strong")


def _scope(collection: Collection, owner: str, sources: set[str]) -> list[str]:
    """Lite works out each condition for each segment, so it is spared what its partitions say."""
    owned = _among("owner", [owner, SHARED])
    if not collection.on_lite:
        return [owned, _among("source", sorted(sources))]
    if owner == SHARED:
        return []
    unwanted = {Source.MEMORIES, Source.MESSAGES} - sources
    return [owned, *(f'source != "{source}"' for source in unwanted)]


def _among(field: str, values: Iterable[int | str]) -> str:
    return f"{field} in {json.dumps(list(values))}"


def _by_partition(
    collection: Collection, rows: Iterable[Row]
) -> Iterator[tuple[str, Sequence[Row]]]:
    groups = defaultdict(list)
    for row in rows:
        groups[partition(collection, row.owner, row.source)].append(row)
    for home, group in groups.items():
        for chunk in _chunks(collection, group):
            yield home, chunk


def _chunks(collection: Collection, items: Sequence[Each]) -> Iterator[Sequence[Each]]:
    size = LITE_ROWS_A_CALL if collection.on_lite else SERVER_ROWS_A_CALL
    return (items[start : start + size] for start in range(0, len(items), size))
