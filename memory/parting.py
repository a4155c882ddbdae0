"""Sending a customer's memories and graph back to the ids that they came under.

Both customers must be locked, and have their messages already. The caller hands over the search
entries of the memories that move.
"""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from typing import Any, TypeVar
from uuid import UUID, uuid5

from django.db.models import F, Q

from memory.indexing import index_memories, update_standing
from memory.models import Alias, Citation, Conflict, Memory, Speaker, Status, Triple
from tenants.models import EndUser

Row = TypeVar("Row", Memory, Triple, Alias)


def part_memories(kept: EndUser, new: EndUser, keys: Collection[UUID], salt: UUID) -> None:
    """Give `new` what came under these ids. What came under others too, both customers get."""
    owners = dict.fromkeys(keys, new.id)
    for rows in (kept.aliases.all(), kept.triples.filter(memory=None)):
        row: Any
        for row in rows.filter(came_under__overlap=list(keys)):
            for share in _shares(row, owners, salt):
                share.save()

    memories = {memory.id: memory for memory in kept.memories.all()}
    sides: dict[UUID | None, dict[UUID, Memory]] = {kept.id: {}, new.id: {}}
    for memory in memories.values():
        for each in _shares(memory, owners, salt):
            sides[each.end_user_id][memory.id] = each
    shared = set.intersection(*({m.lineage for m in side.values()} for side in sides.values()))
    for side in sides.values():
        _mend(side, memories, shared, salt)
    for side in (sides[new.id], sides[kept.id]):  # What leaves makes room for a revived twin.
        for id, memory in side.items():
            _store(memory, was=memories[id])

    Triple.objects.filter(memory__end_user=new).update(end_user=new)
    Conflict.objects.filter(first__end_user=new, second__end_user=new).update(end_user=new)
    across = Q(first__end_user=new) | Q(second__end_user=new)
    Conflict.objects.filter(across, end_user=kept).delete()
    cited = Citation.objects.filter(memory__end_user__in=[kept, new])
    cited.exclude(message__end_user=F("memory__end_user")).delete()


def _shares(row: Row, owners: Mapping[UUID, UUID], salt: UUID) -> list[Row]:
    """A copy for each customer that it came under. Whoever said it first keeps its id."""
    shares: dict[UUID | None, Row] = {}
    for key in row.origins:
        if (owner := owners.get(key, row.end_user_id)) not in shares:
            share = copy(row)
            share.end_user_id, share.came_under = owner, []
            if shares:
                share.id, share._state.adding = uuid5(salt, row.id.hex), True
            shares[owner] = share
        shares[owner].came_under.append(key)
    if not row.came_under:
        shares[row.end_user_id].came_under = []
    return list(shares.values())


def _mend(
    side: Mapping[UUID, Memory], memories: Mapping[UUID, Memory], shared: set[UUID], salt: UUID
) -> None:
    """Let one customer's memories name none of the other's. `side` goes by the ids they had."""
    active = {(m.fingerprint, m.subject): m for m in side.values() if m.status == Status.ACTIVE}
    for memory in sorted(side.values(), key=lambda each: each.recency, reverse=True):
        if (successor := memory.superseded_by_id) is None:
            continue
        while successor and successor not in side:
            successor = memories[successor].superseded_by_id
        if successor:
            memory.superseded_by_id = side[successor].id
        elif (twin := active.setdefault((memory.fingerprint, memory.subject), memory)) != memory:
            memory.superseded_by_id = twin.id
        else:  # Only what the other customer said had replaced it.
            memory.status, memory.valid_until, memory.superseded_by_id = Status.ACTIVE, None, None
            memory.compared = False

    by_id = {memory.id: memory for memory in side.values()}
    for memory in side.values():
        if memory.lineage in shared:
            latest = memory
            while latest.superseded_by_id:
                latest = by_id[latest.superseded_by_id]
            memory.lineage = uuid5(salt, f"lineage {latest.id}")


def _store(memory: Memory, *, was: Memory) -> None:
    if len(memory.came_under) < len(was.came_under):
        _recount(memory, was)
    if memory.id != was.id:
        memory.metadata, memory.compared = {}, False  # A repeat never brings its metadata.
        memory.save()
        _copy_rows([*was.citations.all(), *was.triples.all()], to=memory)
        if memory.status != Status.ARCHIVED:
            index_memories([memory])
    elif any(getattr(memory, f.attname) != getattr(was, f.attname) for f in Memory._meta.fields):
        memory.save()
        update_standing(memory)


def _recount(memory: Memory, was: Memory) -> None:
    """Of a memory that both said: how often and when this customer did, as far as the log tells."""
    own = was.citations.filter(message__end_user=memory.end_user_id)
    times = list(own.values_list("message__created_at", flat=True))
    memory.times_said = len(times) or 1
    if times and memory.speaker != Speaker.RECORD:
        memory.valid_from, memory.last_said_at = min(times), max(times)


def _copy_rows(rows: Sequence[Citation | Triple], *, to: Memory) -> None:
    for row in rows:
        row.id, row.memory = uuid5(to.id, row.id.hex), to
        if isinstance(row, Triple):
            row.end_user_id = to.end_user_id
        row.save(force_insert=True)
