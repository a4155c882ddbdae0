"""A session's summary, and how one is made or shrunk without a language model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from conversations.spoken import spoken
from conversations.turns import Turn
from memory.cues import is_requirement
from memory.words import content_words, exact_terms
from search.tokens import count_tokens

HEADINGS = {
    "goal": "Goal:",
    "constraints": "Constraints:",
    "decisions": "Decisions:",
    "progress": "So far:",
    "follow_ups": "Follow-ups:",
}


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
    lines = [(s, line) for s, ls in summary.to_json().items() for line in ls]
    lines += [
        ("constraints" if is_requirement(s) else "progress", s)
        for t, s in spoken(turns)
        if t.role == "user" and content_words(s)
    ]
    kept = sorted(
        range(len(lines)),
        key=lambda i: (lines[i][0] != "constraints", -len(exact_terms(lines[i][1]))),
    )[: budget // 4]
    while True:
        result = Summary(
            **{s: tuple(lines[i][1] for i in sorted(kept) if lines[i][0] == s) for s in HEADINGS}
        )
        if not kept or count_tokens(result.render()) <= budget:
            return result
        kept.pop()
