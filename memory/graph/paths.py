"""What a walk returns."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID


class Edge(NamedTuple):
    """A live triple, read without the cost of a model instance."""

    id: UUID
    subject: str
    predicate: str
    object: str
    subject_key: str
    predicate_key: str
    object_key: str
    end_user_id: UUID | None
    memory_id: UUID | None
    actor: str
    created_at: datetime

    @property
    def scope(self) -> str:
        return "user" if self.end_user_id else "tenant"


@dataclass(frozen=True)
class Path:
    """Triples in the order walked, from an entity that the query names."""

    triples: tuple[Edge, ...]
    score: float

    def render(self) -> str:
        """One line of plain statements. They are users' words, so quote it as data."""
        return "; ".join(f"{t.subject} {t.predicate} {t.object}" for t in self.triples)
