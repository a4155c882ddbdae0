"""Keeping a deleted memory's words from bots and models, while the log stays as it was said."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from uuid import UUID

from conversations import work
from conversations.log import index_messages
from conversations.models import Message, Redaction, Session
from conversations.turns import Body, text_of, tokens_of
from memory.cues import is_negative
from memory.words import content_words, fold
from search import index
from search.keywords import keywords
from tenants.text import map_strings

REMOVED = "[removed]"
# How much of a statement's words a clause elsewhere must have, to count as saying it again.
SAME_STATEMENT = 0.7
# How many messages after the customer's words may be the bot's answer, which tends to echo them.
ECHO_TURNS = 3

_CLAUSE = re.compile(r"(?:[^,.;!?，。；！？\n]|(?<=\w)[,.](?=[0-9A-Za-z]))+")
_WHO = re.compile(r"\b(?:customer|user)\b|客户|用户|顾客", re.IGNORECASE)


def _words(text: str) -> frozenset[str]:
    return frozenset(keywords(" ".join(content_words(_WHO.sub(" ", text)))))


@dataclass(frozen=True)
class Redactor:
    statements: list[tuple[frozenset[str], bool]]  # The words of each, and whether it is negative.
    quotes: list[str]
    spared: list[str]  # What other memories rest on.

    @classmethod
    def of(cls, contents: Iterable[str], quotes: list[str], spared: Iterable[str]) -> "Redactor":
        statements = [(_words(text), is_negative(text)) for text in {*contents, *quotes}]
        quotes = [fold(quote) for quote in quotes]
        others = {fold(quote) for quote in spared}.difference(quotes)
        return cls([each for each in statements if each[0]], quotes, list(others))

    def redact(self, text: str, *, source: bool = False, echo: bool = False) -> str:
        """`source` if the memory came from this text, and `echo` if it answers that one."""

        def replace(clause: re.Match[str]) -> str:
            said = clause[0].strip()
            gone = self._states(said, source=source, echo=echo)
            return clause[0].replace(said, REMOVED) if gone else clause[0]

        return _CLAUSE.sub(replace, text) if source or self._may_state(text) else text

    def _may_state(self, text: str) -> bool:
        words = _words(text)
        return any(words & statement for statement, _ in self.statements)

    def _states(self, clause: str, *, source: bool, echo: bool) -> bool:
        folded, words = fold(clause), _words(clause)
        if not words or clause == REMOVED:
            return False
        if source and any(folded in quote or quote in folded for quote in self.quotes):
            return True
        if not (source or echo) and any(folded in quote for quote in self.spared):
            return False
        for statement, negative in self.statements:
            shared = words & statement
            # One Chinese character in common is chance; one word is not.
            if echo and sum(2 if word.isascii() else 1 for word in shared) >= min(
                2, len(statement)
            ):
                return True
            agrees = source or negative == is_negative(clause)
            if agrees and len(shared) >= SAME_STATEMENT * len(statement):
                return True
        return False


def redact_log(end_user_id: UUID, redactor: Redactor, sources: set[UUID]) -> int:
    """Take a statement out of all of a locked customer's messages. Returns how many had it."""
    log = Message.objects.filter(end_user_id=end_user_id).select_related("redaction")
    redacted: dict[Message, Body | None] = {}
    source = None
    for message in log.order_by("session", "position").iterator():
        if (body := message.visible_body) is None:
            continue
        source = message if message.id in sources else source
        echo = bool(
            source
            and message.role != "user"
            and message.session_id == source.session_id
            and 0 < message.position - source.position <= ECHO_TURNS
        )
        rest = _redact_body(body, redactor, source=message is source, echo=echo)
        if rest != body:
            redacted[message] = rest
    show_only(redacted)
    Session.objects.filter(id__in={message.session_id for message in redacted}).update(trimmed=True)
    return len(redacted)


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
        (message, body)
        for message, body in bodies.items()
        if body and _words(text_of(body).replace(REMOVED, ""))
    )
    for session in Session.objects.filter(id__in={message.session_id for message in bodies}):
        first = min(m.position for m in bodies if m.session_id == session.id)
        if first <= session.summarize_until:
            work.rewind(session)


def _redact_body(body: Body, redactor: Redactor, *, source: bool, echo: bool) -> Body:
    def redact(text: str) -> str:
        return redactor.redact(text, source=source, echo=echo)

    rest = dict(body)
    if isinstance(content := body.get("content"), str):
        rest["content"] = redact(content)
    elif content:
        rest["content"] = [
            part | {"text": redact(part["text"])} if part["type"] == "text" else part
            for part in content
        ]
    if calls := body.get("tool_calls"):
        # Arguments are JSON in a string, which would not parse with a clause cut out.
        rest["tool_calls"] = map_strings(
            lambda text: "{}" if text.startswith("{") and redact(text) != text else text, calls
        )
    if rest != body:
        rest.pop("reasoning_content", None)
    return rest
