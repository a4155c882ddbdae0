"""Text in its place on a page, measured with the page turned so that its text is upright."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(eq=False, slots=True)
class Box:
    text: str
    left: float
    bottom: float
    right: float
    top: float
    spaced: bool = False  # Whether a space comes before it.
    words: Sequence["Box"] = ()  # Kept only where it may have to be split.

    @property
    def height(self) -> float:
        return self.top - self.bottom or 1

    @property
    def length(self) -> float:
        """In heights of its own type."""
        return (self.right - self.left) / self.height

    def is_level_with(self, other: "Box") -> bool:
        shared = min(self.top, other.top) - max(self.bottom, other.bottom)
        return shared > 0.6 * min(self.height, other.height)


def around(boxes: Sequence[Box], text: str = "") -> Box:
    """From the first to the last, and as high as the middle one, since a bullet may be any size."""
    middle = boxes[len(boxes) // 2]
    return Box(text, boxes[0].left, middle.bottom, max(boxes[0].right, boxes[-1].right), middle.top)


class Direction(NamedTuple):
    """The direction in which a page's text runs: one of these is 0, and the other 1 or -1."""

    across: int = 1
    up: int = 0

    def box(self, text: str, left: float, bottom: float, right: float, top: float) -> Box:
        if self.across == 1:
            return Box(text, left, bottom, right, top)
        xs = sorted(x * self.across + y * self.up for x, y in ((left, bottom), (right, top)))
        ys = sorted(y * self.across - x * self.up for x, y in ((left, bottom), (right, top)))
        return Box(text, xs[0], ys[0], xs[1], ys[1])
