"""Settling a conflict, which a person or the language model does."""

from django.core.exceptions import ValidationError
from django.db import transaction

from memory.actions import strengthen
from memory.lifecycle import lock_memory, supersede
from memory.models import Conflict, Memory, Speaker
from search import index
from tenants import audit
from tenants.audit import Actor
from tenants.errors import Refused


@transaction.atomic
def dismiss_conflict(conflict: Conflict, *, actor: Actor) -> None:
    """Record that both memories hold, so that the pair is not flagged again."""
    _lock_open(conflict)
    conflict.dismissed = True
    _close(conflict)
    audit.record("conflict.dismissed", conflict, actor=actor)


@transaction.atomic
def settle_conflict(conflict: Conflict, *, keep: Memory, actor: Actor) -> None:
    """Keep one of the two memories, and make the other its past version."""
    if keep not in (conflict.first, conflict.second):
        raise ValidationError({"keep": "Keep one of the two memories of this conflict."})
    _lock_open(conflict)
    supersede(conflict.second if keep == conflict.first else conflict.first, by=keep, actor=actor)
    _close(conflict)
    audit.record("conflict.settled", conflict, actor=actor, kept=keep.id)


@transaction.atomic
def merge_conflict(conflict: Conflict, *, actor: Actor) -> None:
    """Make one memory of two that say the same. One that was written on purpose keeps its id."""
    dismiss_conflict(conflict, actor=actor)
    kept, repeat = sorted(conflict.in_order(), key=lambda memory: memory.speaker != Speaker.RECORD)
    if repeat.speaker != Speaker.RECORD:
        repeat.citations.exclude(message__citations__memory=kept).update(memory=kept)
        strengthen(kept, repeat, actor)
        index.remove([repeat.id])
        repeat.delete()


def _lock_open(conflict: Conflict) -> None:
    lock_memory(conflict.first)
    conflict.refresh_from_db()
    if conflict.dismissed:
        raise Refused("Both memories have been found true already.", "both_true_already")
    if not Conflict.objects.filter(Conflict.open_now(), id=conflict.id).exists():
        raise Refused("One of the two memories is no longer active.", "not_both_active")


def _close(conflict: Conflict) -> None:
    conflict.due_at, conflict.error = None, ""
    conflict.save()
