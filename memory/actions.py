"""Remembering: a statement is new, a repeat, or a change of mind."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from memory.drafts import Draft, fingerprint, set_expiry
from memory.graph.triples import attach_triples
from memory.indexing import index_memories, reindex_memory, update_standing
from memory.lifecycle import expire, lock_memory, lock_owner, revise, supersede
from memory.models import Citation, Memory, MemoryType, Speaker, Status
from memory.origins import origins_of
from tenants import audit, prepared
from tenants.audit import SYSTEM, Actor
from tenants.masking import mask
from tenants.models import EndUser
from tenants.text import storable


@transaction.atomic
def remember(
    end_user: EndUser | None, draft: Draft, *, actor: Actor, replace: bool = False
) -> tuple[Memory, bool]:
    """Remember one statement, and say whether it was new. With no customer it is tenant-wide.

    `replace` makes it supersede the owner's active memories of the same subject.
    """
    if replace:
        if not draft.subject:
            raise ValidationError({"subject": "Give the subject whose memories this replaces."})
        lock_owner(end_user.id if end_user else None)
        [draft] = replacing(end_user, [draft])
    return remember_all(end_user, [draft], actor=actor)[0]


def replacing(end_user: EndUser | None, drafts: Sequence[Draft]) -> list[Draft]:
    """The drafts, each set to supersede a locked owner's active memories of its subject."""
    active = Memory.objects.filter(Status.ACTIVE.now(), end_user=end_user).exclude(subject="")
    by_subject = defaultdict(list)
    for memory in active.only("subject"):
        by_subject[fingerprint(memory.subject)].append(memory)
    return [
        dataclasses.replace(
            draft,
            replacing=True,
            replaces=by_subject[fingerprint(mask(draft.subject, shared=not end_user))],
        )
        for draft in drafts
    ]


@transaction.atomic
def remember_all(
    end_user: EndUser | None, drafts: Sequence[Draft], *, actor: Actor
) -> list[tuple[Memory, bool]]:
    """Remember statements in a few queries. For each: its memory, and whether that is new."""
    lock_owner(end_user.id if end_user else None)
    candidates = [_build(end_user, draft, actor) for draft in drafts]
    versions: dict[UUID, list[Memory]] = defaultdict(list)
    fingerprints = {candidate.fingerprint for candidate in candidates}
    for memory in Memory.objects.filter(end_user=end_user, fingerprint__in=fingerprints):
        if memory.status != memory.current_status:
            expire(memory, actor=SYSTEM)
        versions[memory.fingerprint].append(memory)

    results = []
    for candidate in candidates:
        if known := _already_known(candidate, versions[candidate.fingerprint]):
            strengthen(known, candidate, actor)
        else:
            versions[candidate.fingerprint].append(candidate)
        results.append((known or candidate, known is None))

    for candidate, draft in zip(candidates, drafts, strict=True):
        if draft.read_beside is not None:
            candidate.read_beside = [*draft.read_beside, *(memory.id for memory, _ in results)]
    _insert([memory for memory, is_new in results if is_new], actor)
    _link([(memory, draft) for (memory, _), draft in zip(results, drafts, strict=True)], actor)
    return results


@transaction.atomic
def pin(memory: Memory, *, actor: Actor, pinned: bool = True) -> None:
    """Put a memory in every context or, without `pinned`, let it earn its place again."""
    lock_memory(memory)
    if memory.pinned != pinned:
        revise(memory, pinned=pinned, actor=actor)


def _build(end_user: EndUser | None, draft: Draft, actor: Actor) -> Memory:
    subject = mask(storable(draft.subject), shared=not end_user)
    content = mask(storable(draft.content).strip(), after=subject, shared=not end_user)
    said_at = min(draft.said_at, timezone.now())  # A wrong clock must not outrank all that follows.
    memory = Memory(
        end_user=end_user,
        content=content,
        fingerprint=fingerprint(content),
        type=draft.type,
        subject=subject,
        importance=draft.importance,
        metadata=mask(dict(draft.metadata), shared=not end_user),
        speaker=draft.speaker,
        actor=actor,
        pinned=draft.pinned,
        replacing=draft.replacing,
        came_under=origins_of(end_user, draft.citations),
        valid_from=said_at,
        last_said_at=said_at,
    )
    set_expiry(memory, draft.expires_at)
    return memory


def _already_known(candidate: Memory, versions: list[Memory]) -> Memory | None:
    """The active memory of these words, or a retired one that still held when they were said.

    "Yes" under one subject is not "Yes" under another.
    """
    subjects = {fingerprint(candidate.subject), fingerprint("")}
    if candidate.subject:
        versions = [memory for memory in versions if fingerprint(memory.subject) in subjects]
    versions = sorted(versions, key=lambda memory: bool(memory.subject) != bool(candidate.subject))
    active = (memory for memory in versions if memory.status == Status.ACTIVE)
    past = (m for m in versions if m.valid_until and candidate.last_said_at < m.valid_until)
    return next(active, None) or next(past, None)


def strengthen(memory: Memory, repeat: Memory, actor: Actor) -> None:
    memory.times_said += 1
    memory.importance = max(memory.importance, repeat.importance)
    memory.valid_from = min(memory.valid_from, repeat.valid_from)
    memory.last_said_at = max(memory.last_said_at, repeat.last_said_at)
    gains_subject = repeat.subject and not memory.subject
    memory.subject = memory.subject or repeat.subject
    memory.pinned |= repeat.pinned
    memory.replacing |= repeat.replacing
    memory.add_origins(repeat)
    if repeat.type == MemoryType.CONSTRAINT:
        memory.type = repeat.type
    if repeat.speaker == Speaker.RECORD:  # It no longer rests on a chat alone, and outlives it.
        memory.speaker = repeat.speaker
    if memory.status == Status.ACTIVE and (
        memory.expiry_from_policy or not repeat.expiry_from_policy
    ):
        set_expiry(memory, None if repeat.expiry_from_policy else repeat.expires_at)
    if not memory._state.adding:
        memory.save()
        if gains_subject and memory.status != Status.ARCHIVED:
            reindex_memory(memory)
        else:
            update_standing(memory)
        audit.record("memory.repeated", memory, actor=actor)


def _insert(memories: list[Memory], actor: Actor) -> None:
    if memories:
        prepared.insert(memories)
        prepared.insert([audit.event("memory.created", m, actor=actor) for m in memories])
        index_memories(memories)


def _link(pairs: list[tuple[Memory, Draft]], actor: Actor) -> None:
    """Tie memories to their sources, their triples and the memories that they replace."""
    citations = [
        Citation(memory=memory, message_id=message_id, quote=storable(quote))
        for memory, draft in pairs
        for message_id, quote in draft.citations.items()
    ]
    Citation.objects.bulk_create(citations, ignore_conflicts=True)
    attach_triples([(memory, draft.triples) for memory, draft in pairs if draft.triples])
    for memory, draft in pairs:
        if not draft.replaces:
            continue
        rivals = Memory.objects.filter(
            id__in=[rival.id for rival in draft.replaces if rival.id != memory.id],
            end_user_id=memory.end_user_id,
            status=Status.ACTIVE,
        )
        for rival in rivals.order_by("last_said_at"):
            # The time of saying decides, not of arrival: an old chat cannot undo a newer one.
            older, newer = sorted((rival, memory), key=lambda m: m.last_said_at)
            if older.status == newer.status == Status.ACTIVE:
                supersede(older, by=newer, actor=actor)
