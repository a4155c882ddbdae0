"""Noting, once a chat has paused, which earlier words each of its messages takes up."""

from uuid import UUID

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet

from conversations.matters import Said, later_words
from conversations.models import Message, Session
from conversations.models.session import UNCOMPARED
from memory.models import Memory, Speaker, Status
from search.embedding import EmbeddingUnavailable, embedder
from search.embedding.kinds import fitted
from search.milvus import VectorsUnavailable
from search.models import Entry, Source
from search.vectors import outbox
from search.vectors.lookup import vectors_of
from tenants import prepared
from tenants.background import Backlog, enqueue
from tenants.holds import HELD
from tenants.locks import try_lock
from tenants.people import lock_end_user

TASK = "conversations.tasks.note_later_words"
MESSAGES, RECORDS = 600, 100  # A customer's latest. Older ones keep what was noted of them.
SWEEP_LIMIT = 100


def owed() -> QuerySet[Session]:
    return Session.objects.filter(UNCOMPARED).exclude(HELD)


def due() -> QuerySet[Session]:
    """It waits for the customer's vectors, so that an import is compared once and not by chats."""
    # Found once. As a join, a plan made while the tables were small would do it for each session.
    waiting = _unembedded().exclude(end_user=None).values("end_user").distinct()
    return owed().exclude(end_user__in=waiting)


def _unembedded() -> QuerySet[Entry]:
    # What is extracted from a chat is not compared, so its vector is not waited for.
    extracted = Memory.objects.filter(id=OuterRef("item_id")).exclude(speaker=Speaker.RECORD)
    return Entry.objects.filter(~Exists(extracted), id__in=outbox.waiting().values("entry_id"))


def sweep() -> None:
    for end_user_id in due().values_list("end_user", flat=True).distinct()[:SWEEP_LIMIT]:
        enqueue(TASK, end_user_id)


def backlog() -> Backlog:
    return Backlog(pending=owed().count())


def compare(end_user_id: UUID) -> None:
    with try_lock("later words", str(end_user_id)) as free:
        sessions = owed().filter(end_user=end_user_id)
        through = dict(sessions.values_list("id", "extraction_owed_through")) if free else {}
        if not through or _unembedded().filter(end_user=end_user_id).exists():
            return
        entries = Entry.objects.filter(end_user=end_user_id, source=Source.MESSAGES)
        newest = entries.aggregate(Max("id"))
        try:
            followed = _followed(end_user_id)
        except (EmbeddingUnavailable, VectorsUnavailable):
            return  # A later sweep asks again.
        with transaction.atomic():
            lock_end_user(end_user_id)
            if entries.aggregate(Max("id")) != newest:  # A redaction has made some anew.
                return
            prepared.update(followed, ["followed_by"])
            compared = [Session(id=id, compared_through=last) for id, last in through.items()]
            prepared.update(compared, ["compared_through"])


def _followed(end_user_id: UUID) -> list[Entry]:
    """The entries whose later words are not what they were. The index has no redacted words."""
    log = Message.objects.filter(end_user=end_user_id, role__in=("user", "assistant"))
    roles = dict(log.order_by("-created_at", "-position").values_list("id", "role")[:MESSAGES])
    records = Memory.objects.filter(
        Status.ACTIVE.now(), end_user=end_user_id, speaker=Speaker.RECORD
    )
    ids = [*roles, *records.order_by("-last_said_at").values_list("id", flat=True)[:RECORDS]]
    pieces = Entry.objects.filter(item_id__in=ids).defer("terms").order_by("-id")
    firsts = {entry.item_id: entry for entry in pieces}
    if len(firsts) < 2:
        return []
    vectors, model = vectors_of(firsts)
    classifier = fitted("statements", embedder(model))
    entries = sorted((firsts[id] for id in vectors), key=lambda e: (e.created_at, e.position))
    replies = {
        (e.thread, e.position - 1): e for e in entries if roles.get(e.item_id) == "assistant"
    }

    said, exchanges = [], []
    for entry in (each for each in entries if roles.get(each.item_id) != "assistant"):
        is_message = entry.source == Source.MESSAGES
        reply = replies.get((entry.thread, entry.position)) if is_message else None
        exchanges.append([entry, reply] if reply else [entry])
        said.append(
            Said(
                id=entry.item_id,
                text=entry.text if is_message else entry.passage(),
                vector=vectors[entry.item_id],
                kinds=classifier.scores(entry.text, vectors[entry.item_id]),
                reply=reply.text if reply else "",
                reply_vector=vectors[reply.item_id] if reply else None,
                session_id=entry.thread if is_message else None,
                position=entry.position,
            )
        )

    changed = []
    for exchange, later in zip(exchanges, later_words(said) if said else (), strict=True):
        for entry in (each for each in exchange if each.followed_by != later):
            entry.followed_by = later
            changed.append(entry)
    return changed
