"""What can happen to a memory once it exists. Nothing here destroys it."""

import copy
import uuid
from collections.abc import Iterable
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from memory.drafts import fingerprint, set_expiry
from memory.indexing import index_memories, reindex_memory, update_standing
from memory.models import Citation, Conflict, Memory, MemoryType, Speaker, Status
from search import index
from tenants import audit
from tenants.audit import Actor
from tenants.errors import Refused
from tenants.holds import refuse_if_held
from tenants.locks import lock_for_transaction
from tenants.masking import mask
from tenants.models import EndUser
from tenants.people import bump_revision, lock_end_user, lock_owner_of


def lock_owner(end_user_id: UUID | None) -> EndUser | None:
    """Make this transaction the only one that changes a customer's, or the shared, memories."""
    if end_user_id is None:
        lock_for_transaction("shared memories")
        return None
    if (end_user := lock_end_user(end_user_id)) is None:
        raise EndUser.DoesNotExist
    return end_user


def lock_unless_held(end_user_id: UUID | None) -> None:
    """Lock an owner in order to change or remove what is stored, which a legal hold forbids."""
    refuse_if_held(lock_owner(end_user_id))


def lock_memory(memory: Memory) -> None:
    """Lock a memory's owner, and read it again, in order to change it."""
    if memory.end_user_id:
        refuse_if_held(lock_owner_of(memory))
    else:
        lock_owner(None)
        memory.refresh_from_db()


def resting_on(messages: Iterable[Any]) -> QuerySet[Memory]:
    """The memories that came from these messages and from nowhere else."""
    cited = Citation.objects.filter(memory=OuterRef("pk"))
    return Memory.objects.filter(
        ~Exists(cited.exclude(message__in=messages)),
        id__in=Citation.objects.filter(message__in=messages).values("memory"),
    ).exclude(speaker=Speaker.RECORD)


@transaction.atomic
def supersede(old: Memory, *, by: Memory, actor: Actor) -> None:
    """Make `old` a past version of `by`."""
    lock_memory(old)
    by.refresh_from_db()
    if old == by or old.end_user_id != by.end_user_id:
        raise Refused("A memory is superseded by another of the same customer.", "different_owners")
    if not old.status == by.status == Status.ACTIVE:
        raise Refused("Both memories must be active.", "not_both_active")
    Memory.objects.filter(lineage=old.lineage).update(lineage=by.lineage)
    old.lineage, old.superseded_by = by.lineage, by
    if old.pinned and not by.pinned:
        revise(by, pinned=True, actor=actor)
    changed_at = by.valid_from if by.valid_from >= old.last_said_at else by.last_said_at
    _retire(old, Status.SUPERSEDED, at=max(changed_at, old.valid_from))
    audit.record("memory.superseded", old, actor=actor, by=by.id)


@transaction.atomic
def revise(memory: Memory, *, actor: Actor, **changes: Any) -> Memory:
    """Change a memory's content, type, subject, importance, expiry, metadata or pin.

    It keeps its id and sources. If its words change, the old ones are kept as a past version, and
    the new ones are the company's record.
    """
    lock_memory(memory)
    if memory.current_status != Status.ACTIVE:
        raise Refused(
            f"This memory is {memory.current_status}. Restore it before changing it.", "not_active"
        )
    before = copy.copy(memory)
    for name, value in changes.items():
        setattr(memory, name, mask(value, after=memory.subject, shared=not memory.end_user_id))
    if "expires_at" in changes:
        memory.expiry_from_policy = False
    elif (memory.type, memory.pinned) != (before.type, before.pinned) and memory.expiry_from_policy:
        set_expiry(memory, None, since=timezone.now())  # Or it might expire as it is changed.
    memory.fingerprint = fingerprint(memory.content)
    _refuse_twin(memory, actor)
    if memory.fingerprint != before.fingerprint:
        memory.valid_from = memory.last_said_at = timezone.now()
        memory.actor, memory.speaker = actor, Speaker.RECORD
        memory.compared, memory.read_beside = False, []
        _keep_as_past_version(before, of=memory)
        Conflict.objects.filter(Q(first=memory) | Q(second=memory)).delete()
    memory.save()
    if (memory.content, memory.subject) == (before.content, before.subject):
        update_standing(memory)
    else:
        reindex_memory(memory)
    bump_revision(memory.end_user_id)
    audit.record("memory.revised", memory, actor=actor, **audit.changes(before, memory, changes))
    return memory


@transaction.atomic
def expire(memory: Memory, *, actor: Actor) -> Memory:
    """End an active memory now, or record that its time has already run out."""
    lock_memory(memory)
    if memory.status != Status.ACTIVE:
        raise Refused(
            f"This memory is {memory.status}, and only an active one can expire.", "cannot_expire"
        )
    if memory.current_status == Status.ACTIVE or memory.expires_at is None:
        memory.expires_at, memory.expiry_from_policy = timezone.now(), False
        bump_revision(memory.end_user_id)
    _retire(memory, Status.EXPIRED, at=memory.expires_at)
    audit.record("memory.expired", memory, actor=actor)
    return memory


@transaction.atomic
def complete(memory: Memory, *, actor: Actor) -> Memory:
    """End a task, because it was done or is no longer owed."""
    lock_memory(memory)
    if memory.type != MemoryType.TASK:
        raise Refused(f"This memory is a {memory.type}, and only a task is completed.", "no_task")
    if memory.status in (Status.SUPERSEDED, Status.ARCHIVED):
        raise Refused(f"This task is {memory.status}. Restore it first.", "not_active")
    if memory.status != Status.COMPLETED:
        _retire(memory, Status.COMPLETED, at=timezone.now())
        bump_revision(memory.end_user_id)
        audit.record("memory.completed", memory, actor=actor)
    return memory


@transaction.atomic
def archive(memory: Memory, *, actor: Actor) -> Memory:
    """Take a memory out of the index and out of recall, keeping it so that it can be restored."""
    lock_memory(memory)
    if memory.status == Status.SUPERSEDED:
        raise Refused(_("This memory is a past version, which is never recalled."), "past_version")
    if memory.status != Status.ARCHIVED:
        index.remove([memory.id])
        _retire(memory, Status.ARCHIVED, at=timezone.now())
        bump_revision(memory.end_user_id)
        audit.record("memory.archived", memory, actor=actor)
    return memory


@transaction.atomic
def restore(memory: Memory, *, actor: Actor) -> Memory:
    """Make a memory active again. It takes the place of whichever of its versions holds now."""
    lock_memory(memory)
    if memory.current_status == Status.ACTIVE:
        return memory
    _refuse_twin(memory, actor)
    successors = list(
        Memory.objects.filter(lineage=memory.lineage, status=Status.ACTIVE).exclude(id=memory.id)
    )

    now = timezone.now()
    if successors or memory.status == Status.SUPERSEDED:
        # It holds again on someone's say, and from now.
        memory.valid_from = memory.last_said_at = now
        memory.speaker = Speaker.RECORD
    memory.status, memory.valid_until, memory.superseded_by = Status.ACTIVE, None, None
    memory.last_accessed_at, memory.compared = now, False  # Or it would be archived as idle.
    if memory.expires_at and memory.expires_at <= now:
        set_expiry(memory, None, since=now)
    memory.save()
    reindex_memory(memory)
    for successor in successors:
        supersede(successor, by=memory, actor=actor)
    bump_revision(memory.end_user_id)
    audit.record("memory.restored", memory, actor=actor)
    return memory


def _retire(memory: Memory, status: Status, *, at: datetime) -> None:
    memory.status, memory.valid_until = status, min(at, timezone.now())
    memory.save()
    update_standing(memory)


def _refuse_twin(memory: Memory, actor: Actor) -> None:
    twins = Memory.objects.filter(
        end_user_id=memory.end_user_id,
        fingerprint=memory.fingerprint,
        subject=memory.subject,
        status=Status.ACTIVE,
    )
    for twin in twins.exclude(id=memory.id):
        if twin.current_status == Status.ACTIVE:
            raise Refused(f"The active memory {twin.id} already says this.", "same_memory")
        expire(twin, actor=actor)


def _keep_as_past_version(past: Memory, *, of: Memory) -> None:
    past.id, past.superseded_by = uuid.uuid4(), of
    past.status, past.valid_until = Status.SUPERSEDED, of.valid_from
    past.save(force_insert=True)
    index_memories([past])
    of.supersedes.exclude(id=past.id).update(superseded_by=past)
    of.triples.update(memory=past)  # They were drawn from the old words.
    Citation.objects.bulk_create(
        Citation(
            memory=past, message_id=cited.message_id, quote=cited.quote, corrected=cited.corrected
        )
        for cited in of.citations.all()
    )
    of.citations.update(corrected=True)
