"""What the readers produce."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

HEADING_LENGTH = 200


@dataclass(frozen=True)
class Section:
    """A stretch of text that no chunk crosses."""

    headings: tuple[str, ...]
    text: str
    pages: list[tuple[int, int]] = field(default_factory=list)  # Offset in the text, and page.

    def page_at(self, offset: int) -> int | None:
        passed = bisect_right(self.pages, offset, key=lambda start: start[0])
        return self.pages[passed - 1][1] if passed else None


class Passage(NamedTuple):
    content: str
    section: str
    page: int | None


class Reading(NamedTuple):
    passages: list[Passage]
    scanned_pages: list[int]


class Outline:
    """The headings in force, as a reader moves down a document."""

    def __init__(self) -> None:
        self._by_level: dict[int, str] = {}

    def enter(self, level: int, heading: str) -> None:
        self._by_level = {above: text for above, text in self._by_level.items() if above < level}
        self._by_level[level] = " ".join(heading.split())[:HEADING_LENGTH]

    @property
    def headings(self) -> tuple[str, ...]:
        return tuple(filter(None, self._by_level.values()))


def under_headings(opening: str, parts: Iterable[tuple[int, str, str]]) -> list[Section]:
    """Sections from the text before any heading, and each heading's level, words and text."""
    outline, sections, above = Outline(), [Section((), opening)], 0
    for level, heading, text in parts:
        if level > above and not sections[-1].text.strip():
            sections.pop()  # A heading with only subheadings lives on in their names.
        outline.enter(level, heading)
        sections.append(Section(outline.headings, text))
        above = level
    # A heading with nothing under it, such as "Closed on Sundays", is itself what is said.
    return [
        Section(section.headings, section.text.strip() or "".join(section.headings[-1:]))
        for section in sections
    ]
