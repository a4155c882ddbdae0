"""Moving entries to another customer or session, as linking ids and undoing that do."""

from collections.abc import Mapping
from uuid import UUID

from django.db.models import QuerySet

from search import index, milvus
from search.models import Entry
from search.vectors import outbox, writer
from search.vectors.removal import purge_deleted
from tenants.scope import select_values

_PLACE = """
    UPDATE search_entry SET thread = %(thread)s, position = place.position
    FROM unnest(%(ids)s::uuid[], %(positions)s::int[]) place (id, position)
    WHERE tenant_id = %(tenant)s AND item_id = place.id RETURNING 1
"""
_KEPT = (
    *("source", "text", "label", "thread", "position"),
    *("created_at", "expires_at", "importance", "touched_at"),
)


def hand_over(entries: QuerySet[Entry], end_user_id: UUID) -> None:
    """They are made anew, since keywords are hashed with their owner and vectors filed by it."""
    items = [
        index.Item(id=entry.pop("item_id"), end_user_id=end_user_id, **entry)
        for entry in entries.order_by("id").values("item_id", *_KEPT)
    ]
    index.remove({item.id for item in items})
    index.add(items)


def place_in(thread: UUID, positions: Mapping[UUID, int]) -> None:
    select_values(_PLACE, thread=thread, ids=list(positions), positions=list(positions.values()))


def purge_moved() -> None:
    """Remove the vectors that moved entries left with an owner who stays."""
    if milvus.is_lite():
        purge_deleted()
        return
    outbox.hasten_deletions()
    for _ in writer.catch_up():
        pass
