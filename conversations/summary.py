"""A session's summary, and how one is made or shrunk without a language model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, product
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
    lines = excerpts(summary.to_json(), turns)
    candidates = [each for line in lines for each in line]
    line_of = [number for number, line in enumerate(lines) for _ in line]
    chosen = choose(candidates, budget - HEADING_TOKENS)
    section_of = _sections({place: candidates[place] for place in sorted(chosen)})

    def assemble() -> Summary:
        sections: dict[str, list[str]] = {}
        for (section, _), line in groupby(sorted(chosen), lambda at: (section_of[at], line_of[at])):
            texts = [candidates[place].text for place in line]
            sections.setdefault(section, []).append(_joined(texts))
        return Summary.from_json(sections)

    # Tokens merge across joins and the headings vary, so the choice rested on an estimate.
    while count_tokens((result := assemble()).render()) > budget:
        chosen.pop()
    return result


def _sections(chosen: dict[int, Excerpt]) -> dict[int, str]:
    """What contradicts a constraint goes beside it, since only within a section does order show."""
    sections = {place: excerpt.section for place, excerpt in chosen.items()}
    rules = [place for place, excerpt in chosen.items() if excerpt.urgency]
    for rule, other in product(rules, chosen.keys() - rules):
        earlier, later = chosen[min(rule, other)], chosen[max(rule, other)]
        if may_disagree(later, earlier) and overrides(later.text, earlier.text):
            sections[other] = "constraints"
    return sections


def _joined(clauses: list[str]) -> str:
    return (", " if clauses[0].isascii() else "，").join(clauses)
