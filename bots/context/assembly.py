"""Reading a context's parts, and packing them into its budget."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from uuid import UUID

from django.utils import timezone

from bots.context.notes import Note, Section, cost, fill, summary_note, write
from bots.context.recall import Recalled, needs_turns, start_recall
from bots.context.request import ContextRequest
from bots.context.selection import Selection, Statement
from bots.context.verbatim import Step, latest_steps, steps_of, tokens_in
from bots.records import MemoryRecord
from conversations.log import read_turns
from conversations.summary import Summary, condense
from conversations.turns import Body, Turn, tokens_of
from memory.usage import note_recalled
from search.tokens import CLIPPED, clip
from tenants.masking import mask
from tenants.scope import select

# Shares of the budget, for when not everything fits. What one part leaves goes to the summary.
STANDING_SHARE = 0.35
VERBATIM_SHARE = 0.2  # More than this would be mere truncation.
RECALL_SHARE = 0.25
QUERY_TOKENS = 200
FRESH_TURNS = 4

_PLACE = """
    SELECT person.id, session.id, session.summary,
        coalesce(session.summarized_through, 0), coalesce(session.extracted_through, 0)
    FROM tenants_enduser person LEFT JOIN conversations_session session
        ON session.end_user_id = person.id AND session.external_id = %(session_id)s
    WHERE person.tenant_id = %(tenant)s AND person.external_id = %(user_id)s AND NOT person.on_hold
"""


class Place(NamedTuple):
    """Where the bot is. A stranger, or someone under a legal hold, has neither id."""

    end_user_id: UUID | None = None
    session_id: UUID | None = None
    summary: dict[str, list[str]] | None = None
    summarized_through: int = 0
    extracted_through: int = 0


@dataclass(frozen=True)
class Context:
    messages: list[Body]
    tokens: int
    summary: Summary
    notes: list[Note]
    degraded: bool

    @property
    def memories(self) -> list[MemoryRecord]:
        return list({memory.id: memory for note in self.notes for memory in note.memories}.values())

    @property
    def conflicts(self) -> list[Sequence[MemoryRecord]]:
        groups = [n.memories for n in self.notes if n.section is Section.CONFLICTS and n.memories]
        return sorted(groups, key=lambda group: group[0].recency, reverse=True)

    @property
    def shares(self) -> dict[str, int]:
        """The tokens of each part. `framing` is the headings and the preface."""
        shares = {section.name.lower(): 0 for section in Section}
        for note in self.notes:
            shares[note.section.name.lower()] += note.tokens
        shares["turns"] = sum(map(tokens_of, self.messages[bool(self.notes) :]))
        return shares | {"framing": max(0, self.tokens - sum(shares.values()))}


def build_context(asked: ContextRequest, *, leave_trace: bool = True) -> Context:
    """Without `leave_trace`, the memories shown do not count as recalled."""
    found = select(Place, _PLACE, user_id=asked.user_id, session_id=asked.session_id)
    place = found[0] if found else Place()
    query = _short(mask(asked.query or ""))
    recall = None if needs_turns(asked) else start_recall(asked, place.end_user_id, query, ())

    # The summary and its watermark were read together, so each turn is in it or among these.
    turns: list[Turn] = []
    if place.session_id:
        turns = read_turns(place.session_id, place.summarized_through, asked.through)
    spoken = [turn for turn in turns if turn.role == "user" and turn.text]
    fresh = [(t.created_at, _short(t.text)) for t in spoken if t.position > place.extracted_through]
    if query and not (spoken and query == _short(spoken[-1].text)):
        fresh.append((timezone.now(), query))
    query = query or (_short(spoken[-1].text) if spoken else "")
    recall = recall or start_recall(asked, place.end_user_id, query, turns)

    summary, steps = Summary.from_json(place.summary or {}), steps_of(turns)
    context = pack(asked, query, summary, steps, recall(), fresh[-FRESH_TURNS:])
    if leave_trace:
        note_recalled([memory.id for memory in context.memories])
    return context


def pack(
    asked: ContextRequest,
    query: str,
    summary: Summary,
    steps: list[Step],
    recalled: Recalled,
    fresh: Sequence[Statement],
) -> Context:
    """Fit everything into `max_tokens`: whole if there is room, and condensed if there is not."""
    budget = asked.max_tokens

    def choose(verbatim: list[Step]) -> tuple[list[Note], list[Note]]:
        visible = {turn.id for step in verbatim for turn in step.turns}
        selection = Selection(
            recalled, query=query, fresh=fresh, visible=visible, limit=asked.limit
        )
        return selection.standing(), selection.relevant()

    def reserve(standing: list[Note], relevant: list[Note]) -> list[Note]:
        notes = fill([], standing, _standing_room(standing, budget))
        return fill(notes, relevant, cost(notes) + int(budget * RECALL_SHARE))

    past = [summary_note(summary)] if summary else []
    room = budget - tokens_in(steps)
    if cost(past) <= room:
        standing, relevant = choose(steps)
        if cost(notes := reserve(standing, relevant) + past) <= room:
            return _finish(fill(notes, standing + relevant, room), steps, summary, recalled, budget)

    # The last exchange may be huge. It leaves room for the constraints and a little of the past.
    standing, _ = choose([])
    most = budget - cost(fill([], standing, _standing_room(standing, budget)))
    if summary or len(steps) > 2 or recalled.results:
        most = max(min(most, 60), most * 2 // 3)
    verbatim = latest_steps(steps, usual=int(budget * VERBATIM_SHARE), most=most)
    room = budget - tokens_in(verbatim)
    standing, relevant = choose(verbatim)
    notes = fill([], reserve(standing, relevant), room)
    summary = _condensed(summary, steps, verbatim, notes, room)
    notes += [summary_note(summary)] if summary else []
    return _finish(fill(notes, standing + relevant, room), verbatim, summary, recalled, budget)


def _standing_room(standing: list[Note], budget: int) -> int:
    """Their share, or in a small budget up to two thirds, so that the first always goes in."""
    return max(int(budget * STANDING_SHARE), min(cost(standing[:2]), budget * 2 // 3))


def _condensed(
    summary: Summary, steps: list[Step], verbatim: list[Step], notes: list[Note], room: int
) -> Summary:
    """The summary and the turns before the verbatim ones, in the room that the notes leave."""
    shown = defaultdict(list)
    for message_id, words in (quote for note in notes for quote in note.quotes):
        shown[message_id].append(words)
    whole = {
        step.turns[0].id for step in verbatim if step.tokens == sum(t.tokens for t in step.turns)
    }
    gap = [
        replace(turn, outdated=(*turn.outdated, *shown[turn.id])) if turn.id in shown else turn
        for step in steps
        if step.turns[0].id not in whole
        for turn in step.turns
    ]
    budget = room - cost([*notes, summary_note(Summary())])
    summary = condense(summary, gap, max(0, budget))
    # Quoting adds a few tokens, which only the result can tell.
    while summary and (excess := cost([*notes, summary_note(summary)]) - room) > 0:
        budget -= excess
        summary = condense(summary, (), max(0, budget))
    return summary


def _finish(
    notes: list[Note], steps: list[Step], summary: Summary, recalled: Recalled, budget: int
) -> Context:
    turns = [message for step in steps for message in step.messages]
    while notes:
        message = {"role": "system", "content": write(notes)}
        # Tokens can merge differently across lines, so the budget is checked on the real text.
        if (tokens := tokens_of(message) + tokens_in(steps)) <= budget:
            return Context([message, *turns], tokens, summary, notes, recalled.degraded)
        notes = notes[:-1]
    return Context(turns, tokens_in(steps), Summary(), [], recalled.degraded)


def _short(text: str) -> str:
    return clip(text, QUERY_TOKENS).removesuffix(CLIPPED)
