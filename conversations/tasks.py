from collections.abc import Callable
from threading import BoundedSemaphore
from uuid import UUID

from django.conf import settings

from conversations import llm, scheduling
from conversations.jobs import conflicts, later_words, parking, sessions
from tenants.background import enqueue, register, tenant_task
from tenants.lanes import run_in_lane
from tenants.scope import current_tenant

_model_slots = BoundedSemaphore(settings.LLM_CONCURRENCY)


@tenant_task
def catch_up(session_id: str) -> None:
    """Do one batch and go to the back of the queue, so that a long import holds nothing up."""
    if llm.configured():
        _in_a_model_slot(lambda: sessions.advance(session_id))
    elif sessions.advance(session_id) and scheduling.if_due(session_id):
        enqueue(scheduling.TASK, session_id)


@tenant_task
def settle_conflict(conflict_id: str) -> None:
    if obstacle := llm.obstacle():
        parking.park(conflicts.due(), obstacle)
    else:
        _in_a_model_slot(lambda: conflicts.settle(conflict_id))


@tenant_task
def note_later_words(end_user_id: str) -> None:
    later_words.compare(UUID(end_user_id))


def _in_a_model_slot(attempt: Callable[[], bool]) -> None:
    """Keep a slow model from taking every thread. Work that is turned away is still owed."""
    if current_tenant().has_own_model:  # The slots are for the operator's, which tenants share.
        run_in_lane("model", attempt, then=_offer_slot, width=settings.LLM_CONCURRENCY)
    elif _model_slots.acquire(blocking=False):
        try:
            worked = attempt()
        finally:
            _model_slots.release()
        if worked:
            _offer_slot()


def _offer_slot() -> None:
    """To more than one, since the work that has been due longest may be under way."""
    scheduling.sweep(limit=settings.LLM_CONCURRENCY + 1)
    conflicts.sweep(limit=settings.LLM_CONCURRENCY + 1)


register("parked", sweep=parking.resume, due=[parking.parked_sessions, parking.parked_conflicts])
register(
    "sessions",
    sweep=scheduling.sweep,
    backlog=scheduling.backlog,
    retry=scheduling.retry,
    due=[scheduling.due_sessions],
)
register(
    "settling",
    sweep=conflicts.sweep,
    backlog=conflicts.backlog,
    retry=conflicts.retry,
    due=[conflicts.due],
)
register("later words", sweep=later_words.sweep, backlog=later_words.backlog, due=[later_words.due])
