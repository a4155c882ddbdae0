"""A memory in the speaker's own words, with what they need in order to stand alone."""

import re
from typing import NamedTuple, Self

_FORM = re.compile(r"(?:(?P<question>.+) — )?\0(?: \((?P<days>.*\d{4}-\d\d-\d\d)\))?")

_DAYS = re.compile(r" \([^()]+ = \d{4}-[^()]+\)$")


class Wording(NamedTuple):
    quote: str
    question: str = ""  # That it answers.
    days: str = ""  # That its "tomorrow" and the like meant.

    def __str__(self) -> str:
        before = f"{self.question} — " if self.question else ""
        return before + self.quote + (f" ({self.days})" if self.days else "")

    @classmethod
    def of(cls, content: str, quote: str) -> Self | None:
        """The parts of a memory's content. None if it is no quotation of these words."""
        if content == quote:
            return cls(quote)
        parts = _FORM.fullmatch("\0".join(content.rsplit(quote, 1))) if quote else None
        return cls(quote, parts["question"] or "", parts["days"] or "") if parts else None


def without_days(content: str) -> str:
    """Two statements do not differ in a figure because each had a "yesterday"."""
    return _DAYS.sub("", content)
