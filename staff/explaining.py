"""Why a context holds what it does, and not more.

A reason for leaving something out is found by asking again with one thing changed, so that it
cannot drift from what recall really does.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple
from uuid import UUID

from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from conversations.models import Session
from conversations.reading import Reader
from conversations.turns import Turn, text_of
from language.words import stems_of
from memory.models import Memory, Status
from memory.records import MemoryRecord
from recall.context import Context, ContextRequest, build_context
from recall.lines import Line, line_of_memory, lines_of_turn
from recall.notes import PROFILE, Note, Section
from recall.results import Result
from recall.search import Search, search
from search.models import Source
from tenants.models import EndUser

FOUND, LATEST_MEMORIES, UNSEARCHED = 15, 500, 10
BOUNDLESS = 200_000  # Tokens.
LEAST_SIGNAL = 0.005  # Less would be shown as zero.

_RETIRED = {
    Status.SUPERSEDED: _("A later version has replaced it."),
    Status.EXPIRED: _("It has expired."),
    Status.ARCHIVED: _("It is archived."),
    Status.COMPLETED: _("The task is done."),
}
_STILL_QUOTED = _("The bot still gets these words, as part of a conversation.")


class Item(NamedTuple):
    """A line, a passage of a document, or else plain text."""

    shown: Line | dict[str, Any] | str
    why: StrOrPromise = ""
    result: Result | None = None

    @property
    def signals(self) -> list[tuple[str, float]]:
        """They add up to the score."""
        parts = self.result.hit.signals.items() if self.result else ()
        return [(f"signal.{name}", part) for name, part in parts if abs(part) >= LEAST_SIGNAL]


def chosen(context: Context) -> dict[str, list[Item]]:
    """The notes under their headings, as the bot has them, but for the summary."""
    notes = {note.line: note for note in context.notes}
    return {
        section.name.lower(): [_item(notes[line]) for line in lines]
        for section, lines in context.notes.parts().items()
        if lines and section is not Section.SUMMARY
    }


def latest_turns(context: Context, session: Session | None) -> list[Line]:
    """The turns that the bot gets as messages, found again in their conversation."""
    if session is None:
        return []
    reader, is_open = Reader(session.end_user_id), session.closed_at is None
    earlier = reversed(reader.turns(session.id, session.summarized_through, is_open=is_open))
    lines: list[Line] = []
    for body in reversed(context.messages[bool(context.notes.groups) :]):
        turn = next((turn for turn in earlier if turn.role == body["role"]), None)
        if turn and turn.text:
            is_whole = text_of(body) == text_of(turn.body)
            lines[:0] = lines_of_turn(turn, turn.text if is_whole else text_of(body))
    return lines


def left_out(asked: ContextRequest, context: Context, turns: list[Line]) -> Iterator[Item]:
    """What a search of everything finds and the bot is not told, and then what no search may."""
    roomy = replace(asked, max_tokens=BOUNDLESS)
    changes = [(_("There was no room for it in the budget."), roomy)]
    if Source.DOCUMENTS not in asked.sources:
        changes.append((_("Documents were not searched."), replace(roomy, sources=Source.values)))
    otherwise = [(why, _told(build_context(each, leave_trace=False))) for why, each in changes]
    told = _told(context) | {line.message_id for line in turns if line.message_id}
    wanted = Search(asked.query or "", asked.user_id, Source.values, FOUND)
    for result in search(wanted, leave_trace=False).results:
        ids = _ids(result)
        if told.isdisjoint(ids):
            reasons = (why for why, then in otherwise if not then.isdisjoint(ids))
            yield Item(_line_of(result), next(reasons, _why_never(result)), result)
            told |= ids


def not_searched(
    customer: EndUser | None, question: str, told: Iterable[object]
) -> list[tuple[Memory, StrOrPromise]]:
    """The customer's memories that share words with the question, but are kept from search."""
    if customer is None or customer.on_hold:
        return []
    reader, words = Reader(customer.id), stems_of(question)
    quoted = [line.text for line in told if isinstance(line, Line) and line.message_id]
    found: list[tuple[Memory, StrOrPromise]] = []
    for memory in customer.memories.order_by("-last_said_at")[:LATEST_MEMORIES]:
        why = _RETIRED.get(Status(memory.current_status))
        if not why and not reader.may_tell(memory):
            why = _("It is on the list of what never to remember.")
        if why and words & stems_of(f"{memory.subject} {memory.content}"):
            if any(memory.content in text for text in quoted):
                why = format_lazy("{} {}", why, _STILL_QUOTED)
            found.append((memory, why))
    return found[:UNSEARCHED]


def _item(note: Note) -> Item:
    shown: Any = note.line
    if isinstance(shown, str):
        shown = note.result.item if note.result else json.loads(shown)
    return Item(shown, _why_chosen(note), note.result)


def _why_chosen(note: Note) -> StrOrPromise:
    if note.result:
        return ""  # Its score says why.
    if note.section in PROFILE:
        return _("Part of the profile, which is told whatever the question.")
    if note.section is Section.PATHS:
        return _("It links things that the question names.")
    return _("It comes with another line, which it may change or contradict.")


def _why_never(result: Result) -> StrOrPromise:
    if not result.hit.relevant:
        return _("It has too little to do with the question.")
    return _("It adds nothing to what was chosen, or better matches took its place.")


def _told(context: Context) -> set[UUID]:
    ids = set[UUID]()
    for note in context.notes:
        ids.update([note.result.hit.item_id] if note.result else ())
        if isinstance(note.line, Line):
            ids.update(filter(None, [note.line.message_id, *note.line.states]))
    return ids


def _ids(result: Result) -> set[UUID]:
    """A memory and the message that it quotes say one thing."""
    line = _line_of(result)
    quoted = [line.message_id] if isinstance(line, Line) and line.message_id else []
    return {result.hit.item_id, *quoted}


def _line_of(result: Result) -> Line | dict[str, Any]:
    if isinstance(result.item, MemoryRecord):
        return line_of_memory(result.item, result.excerpt)
    if isinstance(result.item, Turn):
        lines = lines_of_turn(result.item, result.excerpt)
        return next((line for line in lines if line.mark), lines[0])
    return result.item
