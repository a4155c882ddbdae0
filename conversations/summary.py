"""A session's summary, and how one is made or shrunk without a language model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby
from typing import Any

from conversations.choosing import choose, may_disagree
from conversations.excerpts import Excerpt, excerpts
from conversations.turns import Turn
from memory.contradiction import overrides
from search.tokens import count_tokens

HEADINGS = {
    "goal": "Goal:",
    "constraints": "Constraints:",
    "decisions": "Decisions:",
    "progress": "So far:",
    "follow_ups": "Follow-ups:",
}
HEADING_TOKENS = 2  # Of the one heading that any summary has.


@dataclass(frozen=True)
class Summary:
    """Lines under five headings. Within each, later lines were said later."""

    goal: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()
    progress: tuple[str, ...] = ()
    follow_ups: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return any(self.to_json().values())

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Summary":
        return cls(**{section: tuple(stored.get(section, ())) for section in HEADINGS})

    def to_json(self) -> dict[str, list[str]]:
        return {section: list(getattr(self, section)) for section in HEADINGS}

    def render(self) -> str:
        sections = self.to_json().items()
        return "\n".join(
            line for section, lines in sections if lines for line in (HEADINGS[section], *lines)
        )


def condense(summary: Summary, turns: Sequence[Turn], budget: int) -> Summary:
    """Fold turns into a summary whose rendering takes at most `budget` tokens."""
    if budget <= 0:
        return Summary()
    if not turns and count_tokens(summary.render()) <= budget:
        return summary
    candidates = excerpts(summary.to_json(), turns)
    chosen = choose(candidates, budget - HEADING_TOKENS)
    _gather_changes_of_rules([each for each in candidates if each in chosen])
    # Tokens merge across joins and the headings vary, so the choice rested on an estimate.
    while count_tokens((result := _assemble(candidates, set(chosen))).render()) > budget:
        chosen.pop()
    return result


def _gather_changes_of_rules(in_order: list[Excerpt]) -> None:
    """Put what contradicts a constraint beside it, since only within a section does order show."""
    rules = {each for each in in_order if each.urgency}
    for earlier, later in combinations(in_order, 2) if rules else ():
        straddles = (earlier in rules) != (later in rules)
        if straddles and may_disagree(later, earlier) and overrides(later.text, earlier.text):
            earlier.section = later.section = "constraints"


def _assemble(candidates: list[Excerpt], chosen: set[Excerpt]) -> Summary:
    sections: dict[str, list[str]] = {}
    in_order = (each for each in candidates if each in chosen)
    for (section, _), line in groupby(in_order, lambda each: (each.section, each.line)):
        texts = [each.text for each in line]
        sections.setdefault(section, []).append((", " if texts[0].isascii() else "，").join(texts))
    return Summary.from_json(sections)
