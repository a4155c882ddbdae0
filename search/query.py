"""What a caller asks of the index, and what it gets."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import numpy as np


@dataclass(frozen=True)
class Query:
    text: str
    # None searches only what is tenant-wide. A customer's search includes that too.
    end_user_id: UUID | None
    sources: Collection[str]
    limit: int
    # See what held at that time, and not what holds now.
    as_of: datetime | None = None
    # Both ends are included.
    since: datetime | None = None
    until: datetime | None = None
    # For each source named here, the only items that may be found.
    only: Mapping[str, Collection[UUID]] | None = None
    rerank: bool = False

    @property
    def is_filtered(self) -> bool:
        return any((self.as_of, self.since, self.until, self.only))


@dataclass(slots=True)
class Hit:
    source: str
    item_id: UUID
    # The item's best piece.
    text: str
    # From 0 to 1: the sum of the signals.
    score: float
    # Whether it bears on the query at all, however it compares with the other hits.
    relevant: bool
    signals: dict[str, float]

    @property
    def total(self) -> float:
        """The score before it was brought under 1."""
        return self.score / self.signals["base"]

    def part(self, *signals: str) -> float:
        """What these signals gave to that total."""
        return sum(map(self.signals.__getitem__, signals)) / self.signals["base"]


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    # The vectors were out of reach, so the hits come from keywords alone.
    degraded: bool
    # The query as this model embeds it, if it was embedded.
    model: str = ""
    vector: np.ndarray | None = None
