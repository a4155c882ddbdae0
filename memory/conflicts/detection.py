"""Comparing each new memory with its owner's others. This only flags: it retires none."""

from collections import defaultdict
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from language.claims import is_bare_correction
from memory.conflicts.pairs import contradict, is_reworded_change
from memory.lifecycle import lock_owner
from memory.models import Conflict, Memory, Status
from search import index
from search.embedding import EmbeddingUnavailable
from search.milvus import VectorsUnavailable
from search.models import Source
from search.vectors.lookup import closest_to
from tenants import audit
from tenants.audit import SYSTEM
from tenants.holds import HELD
from tenants.models import AuditEvent, EndUser
from tenants.scope import current_tenant

BATCH = 200
NEIGHBOURS = 12
CLOSELY = timedelta(days=1)
MOST_A_MEMORY = 3  # Or a value that changed n times would make n² conflicts.

Pair = tuple[Memory, Memory]  # The earlier, and the later.


def uncompared() -> QuerySet[Memory]:
    return Memory.objects.filter(compared=False).exclude(HELD)


def comparable() -> QuerySet[Memory]:
    return uncompared().exclude(id__in=index.awaiting_vectors())


def compare_some() -> bool:
    """Compare a batch of new or changed memories. Says whether more may wait."""
    batch = list(comparable()[:BATCH])
    by_owner = defaultdict(list)
    for memory in batch:
        by_owner[memory.end_user_id].append(memory)
    for owner_id, memories in by_owner.items():
        try:
            near = neighbours(owner_id, memories)
        except (EmbeddingUnavailable, VectorsUnavailable):
            return False  # A later sweep asks again.
        conflicts = {pair for memory in memories for pair in _conflicts(memory, near[memory])}
        with suppress(EndUser.DoesNotExist):  # Erased meanwhile, and their memories with them.
            _record(owner_id, memories, conflicts)
    return len(batch) == BATCH


def neighbours(owner_id: UUID | None, memories: list[Memory]) -> dict[Memory, dict[Pair, float]]:
    """Each memory paired with those that it may bear on, the most similar first."""
    ids = [memory.id for memory in memories]
    closest = closest_to(ids, end_user_id=owner_id, source=Source.MEMORIES, limit=NEIGHBOURS)
    owned = Memory.objects.filter(end_user_id=owner_id)
    known = owned.in_bulk(set().union(*closest.values()))
    found = {}
    for memory in memories:
        near = {known[id]: each for id, each in closest.get(memory.id, {}).items() if id in known}
        if is_bare_correction(memory.content):
            # "Make it 300k" is unlike what it corrects, but follows it closely.
            moment = memory.last_said_at
            before = owned.filter(
                last_said_at__gt=moment - CLOSELY, last_said_at__lt=moment
            ).order_by("-last_said_at")
            near = dict.fromkeys(before[:NEIGHBOURS], 0.0) | near
        found[memory] = {_in_order(memory, other): each for other, each in near.items()}
    return found


def _in_order(one: Memory, other: Memory) -> Pair:
    return (one, other) if one.recency < other.recency else (other, one)


def _conflicts(memory: Memory, near: dict[Pair, float]) -> list[Pair]:
    pairs = [
        (one, other)
        for one, other in near
        if one.current_status == other.current_status == Status.ACTIVE
        and not (one.id in other.read_beside or other.id in one.read_beside)
    ]
    plain = [pair for pair in pairs if contradict(*pair)]
    reworded = [p for p in pairs if p[1] == memory and is_reworded_change(*p, near[p])]
    plain.sort(key=lambda pair: (pair[1].recency, pair[0].recency), reverse=True)
    return plain[:MOST_A_MEMORY] or reworded[:1]


@transaction.atomic
def _record(owner_id: UUID | None, compared: list[Memory], conflicts: set[Pair]) -> None:
    # No lock was held while comparing, so any of these may have been reworded or deleted since.
    lock_owner(owner_id)
    read = {*compared, *(memory for pair in conflicts for memory in pair)}
    owned = Memory.objects.filter(end_user_id=owner_id)  # Undoing a link moves them.
    now = owned.only("fingerprint", "status").in_bulk([m.id for m in read])
    unchanged = {
        memory
        for memory in read
        if (row := now.get(memory.id))
        and row.fingerprint == memory.fingerprint
        and row.status == memory.status
    }
    _flag(owner_id, [pair for pair in conflicts if {*pair} <= unchanged])
    Memory.objects.filter(id__in=[m.id for m in compared if m in unchanged]).update(compared=True)


def _flag(owner_id: UUID | None, pairs: list[Pair]) -> None:
    found = {(min(a.id, b.id), max(a.id, b.id)) for a, b in pairs}
    known = Conflict.objects.filter(first__in=[first for first, _ in found])
    due_at = timezone.now() if current_tenant().has_model else None
    conflicts = Conflict.objects.bulk_create(
        Conflict(end_user_id=owner_id, first_id=first, second_id=second, due_at=due_at)
        for first, second in found.difference(known.values_list("first", "second"))
    )
    AuditEvent.objects.bulk_create(
        audit.event("conflict.flagged", conflict, actor=SYSTEM) for conflict in conflicts
    )
