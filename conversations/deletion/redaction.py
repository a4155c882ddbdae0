"""Keeping words from bots and models, while the log stays as it was said."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from uuid import UUID

from django.db.models import Q, QuerySet

from conversations import scheduling
from conversations.log import index_messages
from conversations.models import Message, Redaction, Session
from conversations.reading import LOOK_BACK
from conversations.retired import ANSWER_MESSAGES
from conversations.rewording import reworded
from conversations.turns import Body, text_of, tokens_of
from language.redactor import REMOVED, Redactor, clauses_of, without
from language.words import stems_of
from memory.models import Citation
from search import index


def redact_log(
    messages: QuerySet[Message], redactor: Redactor, cited: Collection[UUID]
) -> set[UUID]:
    """Take a statement out of a locked customer's messages. Returns those that had it."""
    redacted: dict[Message, Body | None] = {}
    previous, answer = None, False
    for message in messages.select_related("redaction").order_by("session", "position").iterator():
        if (body := message.visible_body) is None:
            continue
        if previous and (
            previous.session_id != message.session_id or previous.role != message.role == "user"
        ):
            answer = False
        # The bot's answer tends to echo the customer, in words of its own.
        is_answer = answer and message.role != "user"
        rest = reworded(body, partial(redactor.redact, cited=message.id in cited, answer=is_answer))
        if rest != body:
            redacted[message] = rest
        answer = answer or (message.role == "user" and (rest != body or message.id in cited))
        previous = message

    show_only(redacted)
    mark_trimmed(redacted)
    for citation in Citation.objects.filter(message__in=redacted):  # One quote, two memories.
        citation.quote = redactor.redact(citation.quote, cited=citation.message_id in cited)
        citation.save(update_fields=["quote"])
    return {message.id for message in redacted}


def cut_words(messages: QuerySet[Message], words: Mapping[UUID, Sequence[str]]) -> set[UUID]:
    """Take exactly these words out of each message, and what a redaction has left of them."""
    redacted: dict[Message, Body | None] = {}
    for message in messages.filter(id__in=words).select_related("redaction"):
        if body := message.visible_body:
            redacted[message] = reworded(body, partial(_cut, words[message.id]))
    show_only(redacted)
    mark_trimmed(redacted)
    return {message.id for message in redacted}


def redact_late_answer(session: Session, after: int) -> None:
    """The bot may answer a request to forget, and repeat the words, after it has been obeyed."""
    earlier = session.messages.filter(role="user", position__lte=after).order_by("-position")
    said = list(earlier.select_related("redaction")[:LOOK_BACK])
    gone = [
        [c for c in clauses_of(text_of(each.body)) if c not in text_of(each.visible_body)]
        for each in said
        if each.visible_body
    ]
    if gone and gone[0]:
        answer = Q(position__range=(after + 1, after + ANSWER_MESSAGES)) & ~Q(role="user")
        turns = session.messages.filter(Q(id=said[0].id) | answer)
        redact_log(turns, Redactor(chain(*gone)), {said[0].id})


def _cut(words: Sequence[str], text: str) -> str:
    for each in words:
        text = text.replace(each, REMOVED)
    return without(text, {clause for each in words for clause in clauses_of(each)}.__contains__)


def mark_trimmed(messages: Iterable[Message]) -> None:
    Session.objects.filter(id__in={message.session_id for message in messages}).update(trimmed=True)


def show_only(bodies: Mapping[Message, Body | None]) -> None:
    """Let bots and models see these bodies in place of the messages' own. None hides a message."""
    Redaction.objects.bulk_create(
        [
            Redaction(message=message, body=body, tokens=tokens_of(body) if body else 0)
            for message, body in bodies.items()
        ],
        update_conflicts=True,
        update_fields=["body", "tokens"],
        unique_fields=["message"],
    )
    index.remove([message.id for message in bodies])
    index_messages(
        (message, body) for message, body in bodies.items() if body and stems_of(text_of(body))
    )
    rewind_past(bodies)
    sessions = Session.objects.filter(id__in={message.session_id for message in bodies})
    sessions.update(compared_through=0)  # Their later words were noted on the old entries.


def rewind_past(messages: Iterable[Message]) -> None:
    """Have every summary that covers one of these messages written again."""
    first = {m.session_id: m.position for m in sorted(messages, key=lambda m: -m.position)}
    for session in Session.objects.filter(id__in=first):
        if first[session.id] <= session.summary_owed_through:
            scheduling.rewind(session)
