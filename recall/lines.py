"""One thing that somebody said, as the bot is told it.

Whatever anyone wrote is a JSON string within one line. So a customer's words cannot start a line
or a section, and there is no closing tag for them to forge.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from json.encoder import encode_basestring
from typing import TypedDict
from uuid import UUID

from django.utils.functional import cached_property

from conversations.reading import on_speakers_clock
from conversations.retired import fate
from conversations.turns import SPEAKERS, Turn
from language.caching import BriefCache
from language.short_answers import question_answered
from language.statements import is_bare
from language.tokens import clip, count_tokens
from language.words import content_words
from memory.models import Speaker
from memory.records import MemoryRecord
from memory.wording import Wording

LINE_TOKENS = 400
# How likely later words must be to be on a line's matter, for them to come with it. A line that the
# bot is likely to act on takes them on a slighter chance.
LIKELY, POSSIBLY, AT_ALL = 0.5, 0.25, 0.1
_PLAIN_NAME = re.compile(r"\w{1,30}")
_tokens_in = BriefCache(count_tokens)  # Much the same lines are weighed at every turn of a chat.


class _Speaker(TypedDict):
    role: str
    name: str


@dataclass(eq=False)
class Line:
    when: datetime
    role: str
    text: str
    name: str = ""  # What follows the role: a name, or that this is a promise.
    about: str = ""  # The question that it answers, or its subject.
    days: str = ""  # What its "tomorrow" and the like meant.
    mark: str = ""  # That it is outdated.
    place: tuple[str, int] = ("", 0)  # Its session, and its position there.
    message_id: UUID | None = None  # If it is words of a message.
    memory: MemoryRecord | None = None
    states: Sequence[UUID] = ()  # The memories that it says.
    rivals: Sequence[UUID] = ()  # The memories that correct it, or seem to contradict it.
    later: Mapping[str, float] = field(default_factory=dict)  # Messages that may change it.

    @property
    def speaker(self) -> str:
        return self.role + self.name

    @cached_property
    def lead(self) -> str:
        """Who speaks. Lines of one day that have this in common are written as one."""
        return f"{self.speaker}, on {quoted(self.about)}:" if self.about else f"{self.speaker}:"

    @cached_property
    def words(self) -> str:
        days = f" ({quoted(self.days)[1:-1]})" if self.days else ""
        return f" {quoted(self.text)}{days}{self.mark}"

    @cached_property
    def tokens(self) -> int:
        return _tokens_in(self.words)


def in_order(lines: Iterable[Line]) -> list[Line]:
    """Oldest first. Some clients give whole seconds, so within one a chat keeps its own order."""
    began: dict[tuple[datetime, str], datetime] = {}

    def order(line: Line) -> tuple[datetime, tuple[str, int]]:
        second = line.when.replace(microsecond=0)
        return began.setdefault((second, line.place[0]), line.when), line.place

    return sorted(sorted(lines, key=lambda line: line.when), key=order)


def quoted(text: str) -> str:
    return encode_basestring(" ".join(clip(text, LINE_TOKENS).split()))


def quoted_rows(text: str) -> str:
    """With its line breaks as escapes, since a table or a list depends on them."""
    rows = (" ".join(row.split()) for row in text.splitlines())
    return encode_basestring("\n".join(filter(None, rows)))


def line_of_memory(memory: MemoryRecord, excerpt: str = "") -> Line:
    origin = memory.origin or {}
    source = memory.sources[0] if memory.sources else {"quote": "", "session_id": "", "id": ""}
    wording = (
        Wording.of(memory.content, source["quote"]) if memory.speaker != Speaker.RECORD else None
    )
    mark = fate(memory.status, memory.type, memory.expires_at, memory.expiry_from_policy)
    needs_subject = memory.subject.lower() not in memory.content.lower() and is_bare(memory.content)
    return Line(
        when=on_speakers_clock(memory.last_said_at, origin.get("utc_offset")),
        **_speaker_of(memory, origin.get("name"), is_quoted=bool(wording)),
        text=wording.quote if wording else excerpt or memory.content,
        about=(wording and wording.question) or (memory.subject if needs_subject else ""),
        days=wording.days if wording else "",
        mark=mark,
        place=(source["session_id"], origin.get("position", 0)),
        message_id=UUID(source["id"]) if wording else None,
        memory=memory,
        states=[memory.id],
        rivals=[*filter(None, [memory.current_version]), *memory.rivals],
        later=memory.followed_by,
    )


def lines_of_turn(turn: Turn, text: str) -> list[Line]:
    """These words of a turn. Outdated ones get a line of their own, so that the mark is theirs."""
    pieces = [text]
    if marked := [words for words in turn.outdated if words in text]:
        pieces = re.split("({})".format("|".join(map(re.escape, marked))), text)
    question = question_answered(turn.text, turn.asked)
    return [
        Line(
            when=turn.created_at,
            **_named(SPEAKERS[turn.role], turn.body.get("name")),
            text=piece.strip(" ,，").lstrip(".。 ") if marked else piece,
            about=question,
            mark=turn.outdated.get(piece, ""),
            place=(turn.session_id, turn.position),
            message_id=turn.id,
            states=[id for id, quote in turn.quotes.items() if quote in piece],
            rivals=[*turn.corrections, *turn.contested],
            later=turn.followed_by,
        )
        for piece in pieces
        if not marked or piece in marked or content_words(piece)
    ]


def _speaker_of(memory: MemoryRecord, name: str | None, *, is_quoted: bool) -> _Speaker:
    if memory.speaker == Speaker.RECORD:
        return {"role": "on record" if memory.end_user_id else "company", "name": ""}
    if memory.speaker == Speaker.CUSTOMER:
        return _named("customer", name) if is_quoted else {"role": "paraphrased", "name": ""}
    speaker = _named("bot", name)
    speaker["name"] += " promised" if is_quoted else " promised, paraphrased"
    return speaker


def _named(role: str, name: str | None) -> _Speaker:
    """A message of the company's that has a name is an agent's."""
    if not name or role == "tool":
        return {"role": role, "name": ""}
    name = name if _PLAIN_NAME.fullmatch(name) else quoted(name[:60])
    return {"role": "agent" if role == "bot" else role, "name": f" {name}"}
