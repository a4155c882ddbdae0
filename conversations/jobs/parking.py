"""Setting work aside while the tenant may not call its model. It stays owed, and says why."""

from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from conversations import llm
from conversations.models import Session
from conversations.models.usage import PARKED
from memory.models import Conflict


def park(rows: QuerySet[Any], obstacle: llm.Obstacle) -> None:
    rows.update(due_at=PARKED, attempts=0, error=obstacle.value)


def parked_sessions() -> QuerySet[Session]:
    return Session.objects.filter(due_at=PARKED)


def parked_conflicts() -> QuerySet[Conflict]:
    return Conflict.objects.filter(due_at=PARKED)


def resume() -> None:
    """A sweep asks, so that it need not matter how the obstacle went."""
    parked = [rows for rows in (parked_sessions(), parked_conflicts()) if rows.exists()]
    if parked and not llm.obstacle():
        for rows in parked:
            rows.update(due_at=timezone.now(), error="")
