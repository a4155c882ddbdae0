"""What retention destroys. Each function takes the rows of one owner, who is locked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from django.db.models import F

from conversations.deletion.actions import (
    delete_empty_session,
    delete_messages,
    destroy_memories,
    erasure_mark,
    rewind_summaries,
)
from conversations.deletion.finding import redactor_of
from conversations.deletion.redaction import rewind_past
from conversations.models import Message, Redaction, Session
from conversations.retired import Retired, fate
from conversations.rewording import texts_of
from language.redactor import clauses_of
from memory.models import Citation, Memory, Status
from tenants import ledger
from tenants.audit import SYSTEM
from tenants.models import EndUser


def purge_memories(memories: Sequence[Memory]) -> None:
    """Destroy retired memories, and leave the transcript as it is.

    Only a memory tells the reader that its words no longer hold, so those are noted as it goes.
    """
    untrue = [memory for memory in memories if _fate(memory)]
    if untrue and (end_user := untrue[0].end_user):
        _keep_from_bots(end_user, untrue)
        rewind_summaries(end_user, redactor_of(untrue)[0])
    for memory in memories:
        ledger.record("memory.purged", memory, actor=SYSTEM, facts={"untrue": memory in untrue})
    destroy_memories(memories)


def purge_messages(messages: Sequence[Message]) -> None:
    """Destroy messages. Memories stay, without quotes."""
    delete_messages(messages)
    by_session = defaultdict(list)
    for message in messages:
        by_session[message.session_id].append(message)
    sessions = Session.objects.filter(id__in=by_session)
    sessions.update(trimmed=True)
    for session in sessions:
        purged, emptied = by_session[session.id], not session.messages.exists()
        facts = {
            "through": max(message.position for message in purged),
            "said_by": max(message.created_at for message in purged),
            "mark": erasure_mark(session) if emptied else None,
        }
        ledger.record("session.purged", session, actor=SYSTEM, facts=facts, messages=len(purged))
        if emptied:
            delete_empty_session(session)
    rewind_past(messages)


def _keep_from_bots(end_user: EndUser, memories: Sequence[Memory]) -> None:
    found = defaultdict(set)
    for cited in Citation.objects.filter(memory__in=memories, corrected=False):
        found[cited.message_id].update(clauses_of(cited.quote))
    for message, clause in _echoes(end_user, memories):
        found[message.id].add(clause)

    messages = list(Message.objects.filter(id__in=found))
    for message in messages:
        unchanged = {"body": message.body, "tokens": message.tokens}
        redaction, _ = Redaction.objects.get_or_create(message=message, defaults=unchanged)
        redaction.purged = sorted({*redaction.purged, *found[message.id]}, key=len, reverse=True)
        redaction.save(update_fields=["purged"])
    rewind_past(messages)


def _echoes(end_user: EndUser, memories: Sequence[Memory]) -> Iterator[tuple[Message, str]]:
    """Where a bot or a tool said them again, other than in a promise that still stands."""
    retired = [_as_retired(memory) for memory in memories]
    live = Citation.objects.filter(Status.ACTIVE.now("memory__"), memory__end_user=end_user)
    promises = list(live.exclude(message__role="user").values_list("quote", flat=True))
    log = Message.objects.filter(end_user=end_user).exclude(role="user")
    for message in log.select_related("redaction", "session").iterator():
        texts = texts_of(message.visible_body or {})
        for each in retired:
            answer = each.is_answered_at(message.session.external_id, message.position)
            for clause in (c for text in texts for c in each.clauses_in(text, answer=answer)):
                if not any(clause in promise for promise in promises):
                    yield message, clause


def _as_retired(memory: Memory) -> Retired:
    current = Memory.objects.filter(lineage=memory.lineage, status=Status.ACTIVE)
    successor = current.first() if memory.status == Status.SUPERSEDED else None
    sources = memory.citations.filter(corrected=False).values(
        "quote", position=F("message__position"), session_id=F("message__session__external_id")
    )
    said = successor.content if successor else ""
    return Retired(_fate(memory), memory.content, None, said, [dict(each) for each in sources])


def _fate(memory: Memory) -> str:
    return fate(memory.status, memory.type, memory.expires_at, memory.expiry_from_policy)
