"""Fitting a context's parts into its budget, in the order of their claim on it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from uuid import UUID

from conversations.summary.structure import Summary
from conversations.summary.without_model import condense
from conversations.turns import MESSAGE_OVERHEAD, Body, tokens_of
from language.tokens import count_tokens
from recall.context.verbatim import Step, latest_steps, tokens_in
from recall.lines import quoted_rows
from recall.notes import DATE_TOKENS, PROFILE, Notes, Section, Wanted, lines_in
from recall.sequels import Known

# Shares of the budget, for when not everything fits.
STANDING_SHARE = 0.35
PROFILE_SHARE = 0.3  # Of all but the standing part.
VERBATIM_SHARE = 0.15  # More than this would be mere truncation.
RECALL_SHARE = 0.25  # What a long conversation leaves to the past.
SHORTEST_EXCHANGE = 60  # Tokens. Below this, the last exchange does not give way to the past.
STRONG = 0.2  # The least value for which a long conversation is condensed.
ANSWERED = 0.5  # What the claims of all that was found add up to, when it holds one answer.
SHORTEST_LINE = 4
SLACK = 2  # Tokens for a summary's quotation marks and line breaks.


@dataclass(frozen=True)
class Material:
    """All that a context could be made of. Each list has the most needed first."""

    known: Known = field(default_factory=Known)
    relevant: Collection[UUID] = ()  # Those that the search found to bear on the query.
    pinned: Sequence[Wanted] = ()
    standing: Sequence[Wanted] = ()
    corrections: Sequence[Wanted] = ()  # Of what was said in this conversation.
    profile: Sequence[Wanted] = ()
    found: Sequence[Wanted] = ()  # What bears on the query, or may.

    @property
    def strong(self) -> list[Wanted]:
        return [each for each in self.found if each.value >= STRONG]

    @cached_property
    def by_claim(self) -> list[Wanted]:
        """The better the search has answered, the less a line that it did not find is needed."""
        doubt = min(1, ANSWERED / max(sum(each.value for each in self.found), 1e-9)) ** 2
        unfound = (e._replace(value=e.value * doubt) for e in (*self.standing, *self.profile))
        return sorted([*self.found, *unfound], key=lambda each: -each.value)

    @cached_property
    def profile_tokens(self) -> int:
        return sum(line.tokens + DATE_TOKENS for line, _ in lines_in(self.profile))


@dataclass(frozen=True)
class Context:
    messages: list[Body]
    tokens: int
    summary: Summary
    notes: Notes
    degraded: bool = False

    @property
    def profile(self) -> str:
        """The start of the notes, which changes seldom."""
        return self.notes.write(PROFILE)

    @property
    def shares(self) -> dict[str, int]:
        """About how many tokens each part takes."""
        shares = {section.name.lower(): 0 for section in Section}
        for note in self.notes:
            shares[note.section.name.lower()] += note.tokens
        return shares | {"turns": sum(map(tokens_of, self.messages[bool(self.notes.groups) :]))}


def pack(summary: Summary, steps: list[Step], material: Material, budget: int) -> Context:
    """The history whole if that leaves the past its share, and condensed if it does not."""
    past = int(budget * RECALL_SHARE) + _profile_first(material, budget)
    if (room := budget - tokens_in(steps)) >= 0:
        notes = _first_claims(material, steps, budget, budget)
        if not summary or _add_summary(notes, summary, room):
            if notes.tokens + past > room:
                _fill(notes, material, budget, notes.tokens + past, strong_only=True)
            if notes.tokens <= room:
                return _finish(notes, material, steps, summary, budget)

    verbatim = _verbatim(summary, steps, material, budget)
    room = budget - tokens_in(verbatim)
    notes = _first_claims(material, verbatim, budget, room)
    _fill(notes, material, budget, min(room, notes.tokens + past), strong_only=True)
    summary = _add_condensed(notes, summary, steps, verbatim, room)
    return _finish(notes, material, verbatim, summary, budget)


def _first_claims(material: Material, verbatim: list[Step], budget: int, room: int) -> Notes:
    notes = Notes(material.known, {turn.id for step in verbatim for turn in step.whole_turns})
    _add(notes, [*material.pinned, *material.corrections], room)
    share, standing = notes.tokens + budget * STANDING_SHARE, material.standing
    # In a small budget the first two may take up to two thirds.
    _add(notes, standing[:2], min(room, max(share, budget * 2 / 3)))
    _add(notes, standing[2:], min(room, share))
    return notes


def _fill(
    notes: Notes, material: Material, budget: int, limit: int, *, strong_only: bool = False
) -> None:
    """The profile goes first if it keeps to its share. If not, what bears on the query wins."""
    if _profile_first(material, budget):
        _add(notes, material.profile, limit)
    _add(notes, material.strong, limit)
    if not strong_only:
        _add(notes, material.by_claim, limit)


def _profile_first(material: Material, budget: int) -> int:
    """About what the profile takes, or 0 if that is more than its share."""
    return material.profile_tokens if material.profile_tokens <= budget * PROFILE_SHARE else 0


def _add(notes: Notes, wanted: Iterable[Wanted], limit: float) -> None:
    for each in wanted:
        if notes.tokens + SHORTEST_LINE > limit:
            return
        notes.add(each.section, each.lines, limit, each.result, each.least_chance)


def _verbatim(summary: Summary, steps: list[Step], material: Material, budget: int) -> list[Step]:
    """The last exchange may be huge. It leaves room for the rules and a little of the past."""
    verbatim = latest_steps(steps, usual=int(budget * VERBATIM_SHARE), most=budget)
    most = budget - _first_claims(material, verbatim, budget, budget).tokens
    if summary or len(verbatim) < len(steps) or material.strong:
        most = max(min(most, SHORTEST_EXCHANGE), most * 2 // 3)
    return verbatim if tokens_in(verbatim) <= most else latest_steps(steps, usual=0, most=most)


def _add_condensed(
    notes: Notes, summary: Summary, steps: list[Step], verbatim: list[Step], room: int
) -> Summary:
    """The summary and the turns before the verbatim ones, in the room that the notes leave."""
    whole = {turn.id for step in verbatim for turn in step.whole_turns}
    gap = [
        replace(turn, outdated={**turn.outdated, **dict.fromkeys(told, "")})
        if (told := notes.quotes_from(turn.id))
        else turn
        for step in steps
        for turn in step.turns
        if turn.id not in whole
    ]
    notes.recount()
    budget = room - notes.tokens - notes.cost_of(Section.SUMMARY) - SLACK
    summary = condense(summary, gap, budget)
    # Quoting adds a few tokens, which only the result can tell.
    while summary and not _add_summary(notes, summary, room):
        budget -= max(SLACK, count_tokens(_written(summary)) - budget - SLACK)
        summary = condense(summary, (), budget)
    return summary


def _add_summary(notes: Notes, summary: Summary, room: int) -> bool:
    notes.recount()  # The summary is one line, so a token too many would cost all of it.
    return notes.add(Section.SUMMARY, [_written(summary)], room)


def _written(summary: Summary) -> str:
    # One string costs fewer tokens than a quoted line each, and the summary lives on its budget.
    return quoted_rows(summary.render())


def _finish(
    notes: Notes, material: Material, steps: list[Step], summary: Summary, budget: int
) -> Context:
    room = budget - tokens_in(steps)
    _fill(notes, material, budget, room)
    text, tokens = notes.within(room - MESSAGE_OVERHEAD)
    turns = [message for step in steps for message in step.messages]
    if not any(note.section is Section.SUMMARY for note in notes):
        summary = Summary()
    if not text:
        return Context(turns, tokens_in(steps), summary, notes)
    message = {"role": "system", "content": text}
    return Context([message, *turns], MESSAGE_OVERHEAD + tokens + tokens_in(steps), summary, notes)
