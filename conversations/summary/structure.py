"""What a summary is made of."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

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
