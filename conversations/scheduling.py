"""When a session is owed a summary or an extraction. `jobs.sessions` does the work."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from conversations.asking import request_in
from conversations.models import FailedBatch, Message, Session
from conversations.models.usage import PARKED
from conversations.turns import text_of
from tenants import prepared
from tenants.background import Backlog, enqueue
from tenants.holds import HELD
from tenants.people import bump_revision, lock_owner_of

TASK = "conversations.tasks.catch_up"
SPOKEN_ROLES = ("user", "assistant", "tool")
# Of the tokens that trigger a fold, the share that stays verbatim.
VERBATIM_SHARE = 0.25
SWEEP_LIMIT = 100


def note_messages(session: Session, messages: Sequence[Message]) -> None:
    """Owe whatever new messages make due, and save the session. The person must be locked."""
    tokens = sum(message.tokens for message in messages if message.role in SPOKEN_ROLES)
    # A request to forget does not wait, nor the bot's answer to it, which may repeat the words.
    is_urgent = any(map(_asks_to_forget, messages)) or (
        session.trimmed and not session.unread_tokens and messages[0].role != "user"
    )
    session.last_message_at, session.closed_at = timezone.now(), None
    session.unread_tokens += tokens
    session.unsummarized_tokens += tokens
    if session.unsummarized_tokens > session.window * settings.SUMMARY_WATERMARK:
        _owe_summary(session)
    # A fold is checked against the memories of its turns, so they must be made first.
    folds_unread = session.summary_owed_through > session.extraction_owed_through
    if is_urgent or folds_unread or session.unread_tokens >= settings.EXTRACT_TOKENS:
        owe_extraction(session)
    schedule(session)


@transaction.atomic
def close_session(session: Session) -> None:
    """Extract what is unread now, failed batches included."""
    if not _lock(session):
        return
    session.closed_at = timezone.now()
    owe_extraction(session)
    _requeue(session)


@transaction.atomic
def rewind(session: Session) -> None:
    """Clear the summary, and owe it again from the log."""
    if not _lock(session):
        return
    bump_revision(session.end_user_id)  # A fold under way began from the old summary.
    session.summary, session.own_words = {}, {}
    session.summarized_through = 0
    session.failed_batches.filter(work=FailedBatch.Work.SUMMARY).delete()
    schedule(session)


def start_over(session: Session, *, read_through: int) -> None:
    """Owe its work afresh, and save it, once it holds other messages than before."""
    session.failed_batches.all().delete()
    session.summary, session.own_words = {}, {}
    session.summarized_through = session.summary_owed_through = session.compared_through = 0
    spoken = session.messages.filter(role__in=SPOKEN_ROLES)
    session.unsummarized_tokens = spoken.aggregate(all=Sum("tokens", default=0))["all"]
    if session.unsummarized_tokens > session.window * settings.SUMMARY_WATERMARK:
        _owe_summary(session)
    session.extracted_through, session.due_at = read_through, None
    owe_extraction(session)
    schedule(session)


def owe_extraction(session: Session) -> None:
    session.extraction_owed_through, session.unread_tokens = session.last_position, 0


def is_owed(session: Session) -> bool:
    return (
        session.extracted_through < session.extraction_owed_through
        or session.summarized_through < session.summary_owed_through
    )


def if_due(session_id: str) -> Session | None:
    """The session as it is now, if it is among `due_sessions` or only a hold keeps it out."""
    for session in prepared.load(Session, "id = %(id)s", id=session_id):
        if session.due_at:
            return session if session.due_at <= timezone.now() else None
        return session if session.unread_tokens and is_idle(session) else None
    return None


def is_idle(session: Session) -> bool:
    return session.last_message_at <= _quiet_since()


def refresh(session: Session) -> bool:
    try:
        session.refresh_from_db()
    except Session.DoesNotExist:
        return False
    return True


def schedule(session: Session, *, requeued: bool = False) -> None:
    """Save the session, and call a worker if work has newly fallen due."""
    if session.due_at in (None, PARKED) and (requeued or is_owed(session)):
        session.due_at = timezone.now()
        enqueue(TASK, session.id)
    prepared.update([session])


def due_sessions() -> QuerySet[Session]:
    return _workable().filter(Q(due_at__lte=timezone.now()) | _idle() & Q(due_at=None))


def sweep(limit: int = SWEEP_LIMIT) -> None:
    for session_id in due_sessions().order_by("due_at").values_list("id", flat=True)[:limit]:
        enqueue(TASK, session_id)


def backlog() -> Backlog:
    return Backlog(
        pending=_workable().filter(Q(due_at__isnull=False) | _idle()).count(),
        failed=FailedBatch.objects.filter(requeued=False).count(),
    )


def retry() -> None:
    for session in Session.objects.filter(failed_batches__requeued=False).distinct():
        with transaction.atomic():
            if session.failed_batches.filter(work=FailedBatch.Work.SUMMARY).exists():
                rewind(session)
            if _lock(session):
                _requeue(session)


def _asks_to_forget(message: Message) -> bool:
    return message.role == "user" and request_in(text_of(message.body)) is not None


def _requeue(session: Session) -> None:
    extractions = session.failed_batches.filter(work=FailedBatch.Work.EXTRACTION)
    schedule(session, requeued=bool(extractions.update(requeued=True)))


def _owe_summary(session: Session) -> None:
    """Owe a fold of all but the newest messages, keeping tool results with their call."""
    verbatim = session.window * settings.SUMMARY_WATERMARK * VERBATIM_SHARE
    newest_first = (
        session.messages.filter(position__gt=session.summary_owed_through, role__in=SPOKEN_ROLES)
        .order_by("-position")
        .values_list("position", "role", "tokens")
    )
    kept, at_least_one = 0, False
    for position, role, tokens in newest_first:
        kept += tokens
        if kept > verbatim and at_least_one:
            break
        if role != "tool":
            session.summary_owed_through, session.unsummarized_tokens = position - 1, kept
            at_least_one = True


def _lock(session: Session) -> bool:
    """Lock the session's customer and read it afresh. False if it has been deleted."""
    try:
        lock_owner_of(session)
    except Session.DoesNotExist:
        return False
    return True


def _workable() -> QuerySet[Session]:
    return Session.objects.exclude(HELD)


def _idle() -> Q:
    return Q(unread_tokens__gt=0, last_message_at__lte=_quiet_since())


def _quiet_since() -> datetime:
    return timezone.now() - timedelta(seconds=settings.EXTRACT_IDLE_SECONDS)
