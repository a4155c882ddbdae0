"""Doing the work that a session is owed, one batch at a time."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import TypeVar

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from conversations import llm, scheduling
from conversations.extraction.with_model import extract
from conversations.llm.attempts import Overtaken, next_attempt, unchanged, worth_retrying
from conversations.llm.errors import ModelError
from conversations.llm.transcript import TURN_OVERHEAD, Failure
from conversations.log import read_turns
from conversations.models import FailedBatch, Session
from conversations.summary.folding import Fold, fold, summary_budget, without_model
from conversations.summary.reconciling import reconcile
from conversations.turns import Turn
from memory.actions import remember_all
from memory.drafts import Draft
from tenants.audit import SYSTEM
from tenants.locks import try_lock
from tenants.people import lock_end_user

logger = logging.getLogger(__name__)
Result = TypeVar("Result")

# Bounds how long a customer's row stays locked while a batch's memories are written.
BATCH_MESSAGES = 200


def advance(session_id: str) -> bool:
    """Try the session's next batch. False if none is due, or another worker is at it."""
    # This lock keeps out only other workers, and a killed one lets go of it.
    with try_lock("session", session_id) as free:
        if not free or (session := _begin(session_id)) is None:
            return False
        try:
            _next_batch(session)
        except Overtaken:
            _rows(session).update(attempts=0, due_at=timezone.now())
        except ModelError as error:
            logger.warning("Session %s will be tried again. %s", session.id, str(error))
            due_at = next_attempt(session.attempts, error.retry_after)
            _rows(session).update(error=str(error), due_at=due_at)
        return True


@transaction.atomic
def _begin(session_id: str) -> Session | None:
    """Count the attempt beforehand, so that one which kills the worker also backs off."""
    due = scheduling.due_sessions().filter(id=session_id)
    owner = due.values_list("end_user_id", flat=True).first()
    if not (owner and (end_user := lock_end_user(owner)) and (session := due.first())):
        return None
    if scheduling.is_idle(session):
        scheduling.owe_extraction(session)
    session.end_user = end_user
    session.attempts = min(session.attempts, settings.LLM_ATTEMPTS) + 1
    session.due_at = next_attempt(session.attempts)
    session.save()
    return session


def _next_batch(session: Session) -> None:
    if failed := session.failed_batches.filter(requeued=True).order_by("after").first():
        turns = read_turns(session.id, failed.after, failed.through)
        with _extract_and_record(session, turns):
            failed.delete()
    elif session.extracted_through < session.extraction_owed_through:
        turns, through = _batch(session, session.extracted_through, session.extraction_owed_through)
        with _extract_and_record(session, turns):
            session.extracted_through = through
    elif session.summarized_through < session.summary_owed_through:
        _summarize(session)
    else:
        with _recording(session):
            reconcile(session)
            session.reconcile_owed = False


@contextmanager
def _extract_and_record(session: Session, turns: list[Turn]) -> Iterator[None]:
    """Remember what the turns say, in one transaction with the caller's record of that."""
    drafts, failures = _or_give_up(session, turns, lambda: extract(session, turns), list[Draft])
    with _recording(session):
        remember_all(session.end_user, drafts, actor=SYSTEM)
        _note_failures(session, FailedBatch.Work.EXTRACTION, failures)
        yield


def _summarize(session: Session) -> None:
    turns, through = _batch(session, session.summarized_through, session.summary_owed_through)
    result, failures = _or_give_up(
        session,
        turns,
        lambda: fold(session, turns),
        lambda: without_model(Fold.of(session), turns, summary_budget(session)),
    )
    with _recording(session):
        session.summary, session.summary_overflow = (
            result.summary.to_json(),
            result.overflow.to_json(),
        )
        session.summarized_through = through
        session.folds += 1
        reconcile(session)
        _note_failures(session, FailedBatch.Work.SUMMARY, failures)


def _batch(session: Session, after: int, until: int) -> tuple[list[Turn], int]:
    """The next turns, and the position that they take the watermark to."""
    through = min(until, after + BATCH_MESSAGES)
    turns = read_turns(session.id, after, through)
    if llm.configured():
        totals = accumulate(turn.tokens + TURN_OVERHEAD for turn in turns)
        fitting = max(1, sum(total <= llm.room() for total in totals))
        if fitting < len(turns):
            return turns[:fitting], turns[fitting - 1].position
    return turns, through


def _or_give_up(
    session: Session,
    turns: list[Turn],
    attempt: Callable[[], tuple[Result, list[Failure]]],
    fallback: Callable[[], Result],
) -> tuple[Result, list[Failure]]:
    """Raise an error that deserves another try. After any other, the whole batch has failed."""
    try:
        return attempt()
    except ModelError as error:
        if worth_retrying(error, session.attempts):
            raise
        return fallback(), [Failure(turns, str(error))]


@contextmanager
def _recording(session: Session) -> Iterator[None]:
    """Save a batch's outcome onto the session as it is now: messages may have come meanwhile."""
    with unchanged(session.end_user):
        if not scheduling.refresh(session):
            raise Overtaken
        yield
        session.attempts, session.error = 0, ""
        more = scheduling.is_owed(session) or session.failed_batches.filter(requeued=True).exists()
        session.due_at = timezone.now() if more else None
        session.save()


def _note_failures(session: Session, kind: FailedBatch.Work, failures: Sequence[Failure]) -> None:
    for failure in failures:
        logger.error("The %s of part of session %s failed. %s", kind, session.id, failure.reason)
        FailedBatch.objects.get_or_create(  # The parts of one long message fail as one.
            session=session,
            work=kind,
            after=failure.turns[0].position - 1,
            through=failure.turns[-1].position,
            requeued=False,
            defaults={"error": failure.reason},
        )


def _rows(session: Session) -> QuerySet[Session]:
    return Session.objects.filter(id=session.id)
