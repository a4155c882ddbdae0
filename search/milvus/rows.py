"""What Milvus holds about an entry, and in which partition."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self
from uuid import UUID

import numpy as np

from search.models import Collection, Entry

SHARED = "tenant"
NEVER = 2**62
CELL = "_cell_"


@dataclass
class Row:
    id: int
    owner: str
    source: str
    expires_at: int
    # Of everything that decides the vector and its place. While it holds, the vector can be reused.
    digest: int
    vector: Sequence[float] | np.ndarray = field(default=(), compare=False, repr=False)

    @classmethod
    def of(cls, entry: Entry) -> Self:
        owner = owner_key(entry.end_user_id)
        content = f"{owner}/{entry.source}/{entry.passage()}".encode()
        digest = int.from_bytes(hashlib.blake2b(content, digest_size=4).digest())
        expires_at = microseconds(entry.expires_at) if entry.expires_at else NEVER
        return cls(entry.id, owner, str(entry.source), expires_at, digest)


def owner_key(end_user_id: UUID | None) -> str:
    return end_user_id.hex if end_user_id else SHARED


def microseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1_000_000)


def partition(collection: Collection, owner: str, source: str = "") -> str:
    """Milvus Lite loops in Python over every row of the partitions that a search names.

    So a customer shares one with few others, and the tenant's own rows are kept apart by source.
    """
    if not collection.on_lite:
        return "_default"
    return source if owner == SHARED else f"owners_{int(owner, 16) % collection.partitions}"


def spare(partition: str) -> str:
    """Where a partition's rows stay, still searchable, while its files are replaced."""
    return f"{partition}_spare"


class Cells(NamedTuple):
    """The partitions into which a home's large corpora were sorted, so that like is with like.

    A search names only those whose centres are nearest. A centre is a row with a negative id.
    """

    home: str
    first_id: int
    number: int = 0
    last_entry: int = 0  # The latest that was sorted, once the home is rid of it.

    @property
    def centre_ids(self) -> range:
        return range(self.first_id, self.first_id - self.number, -1)

    @property
    def centres_partition(self) -> str:
        return f"{self.partition_around(self.first_id)}_centres"

    @property
    def partitions(self) -> set[str]:
        return {self.centres_partition, *map(self.partition_around, self.centre_ids)}

    def partition_around(self, centre_id: int) -> str:
        return f"{self.home}{CELL}{-centre_id:x}"


def cells_of(collection: Collection, home: str) -> Cells | None:
    return Cells(**collection.cells[home]) if home in collection.cells else None
