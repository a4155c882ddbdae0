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
from conversations.deletion.actions import forget_words
from conversations.deletion.redaction import redact_late_answer
from conversations.extraction.requests import asked_to_forget
from conversations.extraction.with_model import Extraction, extract
from conversations.jobs.parking import park
from conversations.llm.attempts import Overtaken, next_attempt, unchanged, worth_retrying
from conversations.llm.errors import ModelError
from conversations.llm.transcript import TURN_OVERHEAD, Failure
from conversations.models import FailedBatch, Session
from conversations.reading import Reader
from conversations.summary.folding import fold, without_model
from conversations.turns import Turn
from memory.actions import remember_all
from memory.lifecycle import complete
from memory.models import Memory, Status
from tenants import prepared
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
            if obstacle := llm.obstacle():
                _set_aside(session, obstacle)
            else:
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
    seen = scheduling.if_due(session_id)
    if not (seen and (end_user := lock_end_user(seen.end_user_id))) or end_user.on_hold:
        return None
    session = scheduling.if_due(session_id)
    if not session or session.end_user_id != end_user.id:  # A link moved it while we waited.
        return None
    if scheduling.is_idle(session):
        scheduling.owe_extraction(session)
    session.end_user = end_user
    session.attempts = min(session.attempts, settings.LLM_ATTEMPTS) + 1
    session.due_at = next_attempt(session.attempts)
    prepared.update([session])
    return session


def _set_aside(session: Session, obstacle: llm.Obstacle) -> None:
    """The wait may be weeks, so requests to forget are obeyed now. A new message ends it early."""
    for after in range(session.extracted_through, session.last_position, BATCH_MESSAGES):
        _obey_requests(session, after, min(after + BATCH_MESSAGES, session.last_position))
    cut = session.messages.filter(role="user", redaction__isnull=False)
    for request in cut.filter(position__gt=session.extracted_through).only("session", "position"):
        with unchanged(session.end_user):
            redact_late_answer(session, request.position)
    park(_rows(session).filter(last_position=session.last_position), obstacle)


def _next_batch(session: Session) -> None:
    if failed := _next_requeued(session):
        with _extract_and_record(session, failed.after, failed.through):
            failed.delete()
    elif session.extracted_through < session.extraction_owed_through:
        through = _batch_end(session, session.extracted_through, session.extraction_owed_through)
        with _extract_and_record(session, session.extracted_through, through):
            session.extracted_through = through
    elif session.summarized_through < session.summary_owed_through:
        _summarize(session)
    else:
        with _recording(session):
            pass  # Nothing was owed after all, which this records.


@contextmanager
def _extract_and_record(session: Session, after: int, through: int) -> Iterator[None]:
    """Remember what these turns say, in one transaction with the caller's record of that."""
    end_user = session.end_user
    turns, requests = _obey_requests(session, after, through)
    found, failures = _or_give_up(
        session, turns, lambda: extract(session, turns, requests), Extraction
    )
    with _recording(session):
        if found.drafts:
            remember_all(end_user, found.drafts, actor=SYSTEM)
        done = [each.id for each in found.done]
        for task in Memory.objects.filter(Status.ACTIVE.now(), id__in=done) if done else ():
            complete(task, actor=SYSTEM)
        if found.forgetting:
            forget_words(end_user, found.forgetting, actor=SYSTEM)
            session.refresh_from_db()  # Its summary may have been rewound.
        _note_failures(session, FailedBatch.Work.EXTRACTION, failures)
        yield


def _obey_requests(session: Session, after: int, through: int) -> tuple[list[Turn], list[str]]:
    """Requests to forget come first, and wait for no model. Returns what is left, and them."""
    end_user = session.end_user
    if session.trimmed:
        with unchanged(end_user):
            redact_late_answer(session, after)
    turns = Reader(end_user.id).turns(session.id, after, through)
    if asked := asked_to_forget(session, turns):
        with unchanged(end_user):
            forget_words(end_user, asked, actor=SYSTEM)
            end_user.refresh_from_db()
        turns = Reader(end_user.id).turns(session.id, after, through)
    return turns, [words for each in asked.requests.values() for words in each]


def _summarize(session: Session) -> None:
    through = _batch_end(session, session.summarized_through, session.summary_owed_through)
    turns = Reader(session.end_user_id).turns(session.id, session.summarized_through, through)
    result, failures = _or_give_up(
        session, turns, lambda: fold(session, turns), lambda: without_model(session, turns)
    )
    with _recording(session):
        session.summary, session.own_words = (each.to_json() for each in result)
        session.summarized_through = through
        _note_failures(session, FailedBatch.Work.SUMMARY, failures)


def _next_requeued(session: Session) -> FailedBatch | None:
    first = "session_id = %(session)s AND requeued ORDER BY after LIMIT 1"
    return next(iter(prepared.load(FailedBatch, first, session=session.id)), None)


def _batch_end(session: Session, after: int, until: int) -> int:
    """The position that the next turns take the watermark to."""
    through = min(until, after + BATCH_MESSAGES)
    if llm.configured():
        turns = Reader(session.end_user_id).turns(session.id, after, through)
        totals = accumulate(turn.tokens + TURN_OVERHEAD for turn in turns)
        fitting = max(1, sum(total <= llm.room() for total in totals))
        if fitting < len(turns):
            return turns[fitting - 1].position
    return through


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
        more = scheduling.is_owed(session) or _next_requeued(session)
        session.due_at = timezone.now() if more else None
        prepared.update([session])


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
