"""The one door to Milvus. Only ids that we issued and names of our own go into a filter.

pymilvus is imported on first use: it takes 100 MB, and beat and most commands never call it.
"""

from search.milvus.collections import (
    cell_partitions,
    create,
    create_partition,
    drop_others,
    drop_partition,
    flush,
    is_sound,
    request_compaction,
)
from search.milvus.connection import CollectionBroken, VectorsUnavailable, is_lite, started_at
from search.milvus.data import count, delete, delete_owner, fetch, put
from search.milvus.searching import search

__all__ = [
    "CollectionBroken",
    "VectorsUnavailable",
    "cell_partitions",
    "count",
    "create",
    "create_partition",
    "delete",
    "delete_owner",
    "drop_others",
    "drop_partition",
    "fetch",
    "flush",
    "is_lite",
    "is_sound",
    "put",
    "request_compaction",
    "search",
    "started_at",
]
