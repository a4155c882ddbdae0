"""Making one customer's memories and graph of two, as if one person had said it all.

Both must be locked. The caller hands over the memories' search entries.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Min, QuerySet

from memory.actions import strengthen
from memory.drafts import fingerprint
from memory.lifecycle import expire, supersede
from memory.models import Alias, Conflict, Memory, Status, Triple
from memory.origins import move_all
from search import index
from tenants.audit import SYSTEM
from tenants.models import EndUser

Row = TypeVar("Row", Memory, Triple, Alias)

COMPARED_AGAIN = 200  # Of the memories that stay, the latest. All that move are compared.


def join_memories(gone: EndUser, kept: EndUser) -> None:
    for memory, repeat in _twins(Memory.objects.filter(status=Status.ACTIVE), gone, kept):
        _merge_memories(memory, repeat)
    for triple, same in _twins(Triple.objects.filter(memory=None), gone, kept):
        triple.add_origins(same)
        triple.save()
        same.delete()
    for alias, later in _twins(Alias.objects.all(), gone, kept):
        if alias.entity_key == later.entity_key:  # If not, the later would have been refused.
            alias.add_origins(later)
            alias.save()
        later.delete()

    moved = set(gone.memories.values_list("id", flat=True))
    if moved and kept.memories.exists():
        _owe_comparisons(gone, kept)
    for model in (Memory, Triple, Alias):
        move_all(model, gone, kept)
    Conflict.objects.filter(end_user=gone).update(end_user=kept)
    if moved:
        _replace_across(kept, moved)


def _twins(rows: QuerySet[Row], one: EndUser, other: EndUser) -> Iterator[list[Row]]:
    """Pairs that one customer cannot have both of. The older, which stays, comes first."""
    column = "alias_key" if rows.model is Alias else "fingerprint"
    ours = rows.filter(end_user=one)
    theirs = rows.filter(end_user=other, **{f"{column}__in": ours.values(column)})

    def statement(row: Row) -> tuple[Any, str]:
        return getattr(row, column), row.subject if isinstance(row, Memory) else ""

    found = {statement(row): row for row in theirs}
    for row in ours.filter(**{f"{column}__in": [value for value, _ in found]}):
        if twin := found.get(statement(row)):
            yield sorted((row, twin), key=lambda each: each.created_at)


def _merge_memories(memory: Memory, repeat: Memory) -> None:
    if lapsed := [each for each in (memory, repeat) if each.current_status != Status.ACTIVE]:
        for each in lapsed:
            expire(each, actor=SYSTEM)
        return
    memory.times_said += repeat.times_said - 1
    strengthen(memory, repeat, SYSTEM)
    repeat.citations.update(memory=memory)
    stated = memory.triples.values("fingerprint")
    repeat.triples.exclude(fingerprint__in=stated).update(memory=memory)
    repeat.supersedes.update(superseded_by=memory)
    Memory.objects.filter(lineage=repeat.lineage).update(lineage=memory.lineage)
    index.remove([repeat.id])
    repeat.delete()


def _owe_comparisons(gone: EndUser, kept: EndUser) -> None:
    """The worker then finds what contradicts what, as it does for any new memory."""
    since = gone.memories.aggregate(first=Min("last_said_at"))["first"]
    later = kept.memories.filter(last_said_at__gte=since).order_by("-last_said_at")
    Memory.objects.filter(id__in=later[:COMPARED_AGAIN].values("id")).update(compared=False)
    gone.memories.update(compared=False)


def _replace_across(end_user: EndUser, moved: Collection[UUID]) -> None:
    """What was written to replace its subject replaces what the other id had said before."""
    active = end_user.memories.filter(Status.ACTIVE.now()).exclude(subject="")
    if not active.filter(replacing=True).exists():
        return
    by_subject: dict[UUID, list[Memory]] = defaultdict(list)
    for memory in active.order_by("last_said_at", "created_at"):
        earlier = by_subject[fingerprint(memory.subject)]
        for each in earlier if memory.replacing else ():
            if each.status == Status.ACTIVE and (each.id in moved) != (memory.id in moved):
                supersede(each, by=memory, actor=SYSTEM)
        earlier.append(memory)
