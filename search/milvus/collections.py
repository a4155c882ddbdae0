"""Making, tending and dropping collections."""

import shutil
import time
from collections import defaultdict
from contextlib import suppress

from django.conf import settings

from search.milvus.connection import CALL_SECONDS, CollectionBroken, VectorsUnavailable, call
from search.milvus.rows import CELL
from search.models import Collection

# Vectors have unit length, so this is their cosine, without Lite normalising them on each search.
METRIC = "IP"
LEVEL_ZERO_SECONDS = 60


def create(collection: Collection, dimension: int) -> None:
    from pymilvus import DataType, MilvusClient

    schema = MilvusClient.create_schema(auto_id=False, enable_dynamic_field=False)
    schema.add_field("id", DataType.INT64, is_primary=True)
    schema.add_field("owner", DataType.VARCHAR, max_length=32)
    schema.add_field("source", DataType.VARCHAR, max_length=16)
    schema.add_field("expires_at", DataType.INT64)
    schema.add_field("digest", DataType.INT64)
    schema.add_field("vector", DataType.FLOAT_VECTOR, dim=dimension)
    call("create_collection", collection.name, schema=schema)
    # An index would not spare Lite its loop over the rows. Without one it keeps no second copy of
    # the vectors that a crash could leave half written, and needs no loading after a restart.
    if not collection.on_lite:
        _index(collection)


def _index(collection: Collection) -> None:
    """A server scans the segments in which a filter leaves few rows exactly.

    It does the same with small ones only if its interim index is off, which no client can ask for.
    """
    from pymilvus import MilvusClient

    graph = {"M": settings.MILVUS_HNSW_M, "efConstruction": settings.MILVUS_HNSW_EF_CONSTRUCTION}
    indexes = MilvusClient.prepare_index_params()
    indexes.add_index("vector", "HNSW", metric_type=METRIC, params=graph)
    indexes.add_index("owner", "Trie")
    call("create_index", collection.name, indexes, sync=False)
    _load(collection)


def _load(collection: Collection) -> None:
    call("load_collection", collection.name, timeout=CALL_SECONDS)


def is_sound(collection: Collection) -> bool:
    """Load a collection if it needs that. False if it is gone, or its files cannot be used."""
    try:
        if not call("has_collection", collection.name):
            return False
        _load(collection)
        if collection.on_lite:  # It answers from memory when its files are gone, until it writes.
            call("delete", collection.name, ids=[0], partition_name="_default")
    except CollectionBroken:
        if not collection.on_lite:
            raise  # A server may only be short of memory or of nodes.
        return False
    return True


def drop_others(prefix: str, keep: set[str]) -> None:
    """Drop the collections whose names begin with `prefix`, but for those to `keep`."""
    # To list collections, Lite opens every tenant's and fails if any is damaged. And it does not
    # drop a folder that has lost its schema, whatever vectors are in it.
    root = settings.EMBEDDED_COLLECTIONS_DIR
    names = [folder.name for folder in root.glob("*")] if root else call("list_collections")
    for name in names:
        if name.startswith(prefix) and name not in keep:
            call("drop_collection", name)
            if root and (root / name).exists():
                shutil.rmtree(root / name)


def create_partition(collection: Collection, partition: str) -> bool:
    """False if it was there already."""
    if missing := not call("has_partition", collection.name, partition):
        call("create_partition", collection.name, partition)
    return missing


def cell_partitions(collection: Collection) -> defaultdict[str, set[str]]:
    """For each home, all the partitions of cells and centres that Lite has, in use or not."""
    found = defaultdict(set)
    for name in call("list_partitions", collection.name):
        if CELL in name:
            found[name.partition(CELL)[0]].add(name)
    return found


def drop_partition(collection: Collection, partition: str) -> None:
    """On Lite this removes the partition's files, and the log of recent writes."""
    if call("has_partition", collection.name, partition):
        call("drop_partition", collection.name, partition)


def flush(collection: Collection) -> None:
    """A server flushes by itself, and refuses a second request in ten seconds."""
    call("flush", collection.name)


def request_compaction(collection: Collection) -> None:
    """Have a server rewrite its files without the deleted rows. Lite accepts, and does nothing.

    Since Milvus 2.4 a deletion waits in a segment of level zero, which a plain compaction passes
    over. So that segment is sealed and applied first.
    """
    with suppress(VectorsUnavailable):  # If it refuses, it flushes by itself in time.
        flush(collection)
    job = call("compact", collection.name, is_l0=True)
    deadline = time.monotonic() + LEVEL_ZERO_SECONDS
    while job > 0 and call("get_compaction_state", job) == "Executing":
        if time.monotonic() > deadline:
            break
        time.sleep(0.5)
    call("compact", collection.name)
