"""Having the model judge two memories that seem to contradict each other."""

import logging
from contextlib import suppress
from typing import Literal

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from conversations import llm
from conversations.llm.attempts import Overtaken, next_attempt, unchanged, worth_retrying
from conversations.llm.errors import ModelError
from conversations.llm.replies import Reply
from conversations.reading import Reader
from conversations.scheduling import SWEEP_LIMIT
from language.tokens import clip
from memory.conflicts.actions import dismiss_conflict, merge_conflict, settle_conflict
from memory.lifecycle import lock_owner
from memory.models import Conflict, Memory, Status
from tenants.audit import SYSTEM
from tenants.background import Backlog, enqueue
from tenants.holds import HELD
from tenants.locks import try_lock
from tenants.scope import current_tenant

logger = logging.getLogger(__name__)

TASK = "conversations.tasks.settle_conflict"
MEMORY_TOKENS = 400

INSTRUCTIONS = """\
`earlier` and `later` are two things that a support bot remembers. Give a `verdict`:
- "both_hold" if they can be true together, like two allergies, two orders, or a home and an office.
- "changed" if `later` is a new value for the very same matter, so `earlier` is no longer true.
- "same" if they say one thing in two ways.
- "unclear" if only the customer could say."""


class Judgement(Reply):
    verdict: Literal["both_hold", "changed", "same", "unclear"]


def settle(conflict_id: str) -> bool:
    """Try to settle a conflict. False if it is not due, or another worker is at it."""
    with try_lock("conflict", conflict_id) as free:
        found = due().select_related("first", "second", "end_user").filter(id=conflict_id)
        if not free or (conflict := found.first()) is None:
            return False
        with suppress(Overtaken):  # If the conflict is still there, it is still due.
            _attempt(conflict)
        return True


def sweep(limit: int = SWEEP_LIMIT) -> None:
    for conflict_id in due().order_by("due_at").values_list("id", flat=True)[:limit]:
        enqueue(TASK, conflict_id)


def backlog() -> Backlog:
    return Backlog(pending=_owed().count(), failed=_failed().count())


def retry() -> None:
    _failed().update(due_at=timezone.now(), attempts=0, error="")


def _attempt(conflict: Conflict) -> None:
    row = Conflict.objects.filter(id=conflict.id)
    may_show = all(map(Reader(conflict.end_user_id).may_tell, conflict.in_order()))
    if not (llm.configured() and may_show and _open().filter(id=conflict.id).exists()):
        row.update(due_at=None, error="")
        return
    earlier, later = conflict.in_order()
    material = {"earlier": _shown(earlier), "later": _shown(later)}
    try:
        verdict = llm.ask(Judgement, INSTRUCTIONS, material, purpose="settling").verdict
    except ModelError as error:
        logger.warning("Conflict %s was not settled. %s", conflict.id, str(error))
        attempts = conflict.attempts + 1
        again = next_attempt(attempts, error.retry_after)
        # It may have been settled while the model failed, and is then owed nothing.
        _open().filter(id=conflict.id).update(
            attempts=attempts,
            error=str(error),
            due_at=again if worth_retrying(error, attempts) else None,
        )
        return

    with unchanged(conflict.end_user) if conflict.end_user else transaction.atomic():
        lock_owner(conflict.end_user_id)
        _check_as_read(earlier, later)
        # Someone may have dismissed it meanwhile, and their word outranks the model's.
        if not row.filter(dismissed=False).update(due_at=None, error=""):
            return
        if verdict == "changed":
            settle_conflict(conflict, keep=later, actor=SYSTEM)
        elif verdict == "both_hold":
            dismiss_conflict(conflict, actor=SYSTEM)
        elif verdict == "same":
            merge_conflict(conflict, actor=SYSTEM)


def _shown(memory: Memory) -> dict[str, str]:
    return {
        "date": f"{memory.last_said_at.astimezone(current_tenant().zone):%Y-%m-%d}",
        "subject": memory.subject,
        "content": clip(memory.content, MEMORY_TOKENS),
    }


def _check_as_read(*memories: Memory) -> None:
    """A repeat changes which one is later, and tenant-wide memories have no revision."""
    for memory in memories:
        as_read = Memory.objects.filter(
            Status.ACTIVE.now(),
            id=memory.id,
            content=memory.content,
            last_said_at=memory.last_said_at,
        )
        if not as_read.exists():
            raise Overtaken


def _owed() -> QuerySet[Conflict]:
    return Conflict.objects.filter(due_at__isnull=False).exclude(HELD)


def due() -> QuerySet[Conflict]:
    return _owed().filter(due_at__lte=timezone.now())


def _open() -> QuerySet[Conflict]:
    return Conflict.objects.filter(Conflict.open_now())


def _failed() -> QuerySet[Conflict]:
    return _open().filter(due_at=None).exclude(error="")
