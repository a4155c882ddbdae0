"""What differs between two wordings of a memory."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import takewhile

MOST_COMPARED = 500  # Words. The time to compare grows with their square, or worse.


def difference(old: str, new: str) -> list[tuple[str, str]]:
    """Runs of text, each marked "same", "removed" or "added": by word, or Chinese character."""
    before, after = (re.findall(r"[A-Za-z0-9À-ž]+|.", text, re.DOTALL) for text in (old, new))
    head = _common_start(before, after)
    tail = _common_start(before[head:][::-1], after[head:][::-1])
    runs = [
        ("same", before[:head]),
        *_compare(before[head : len(before) - tail], after[head : len(after) - tail]),
        ("same", before[len(before) - tail :]),
    ]
    return [(kind, "".join(words)) for kind, words in runs if words]


def _common_start(before: list[str], after: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, before, after)))


def _compare(before: list[str], after: list[str]) -> Iterator[tuple[str, list[str]]]:
    if max(len(before), len(after)) > MOST_COMPARED:
        yield from (("removed", before), ("added", after))
        return
    matcher = SequenceMatcher(str.isspace, before, after)  # Or a new phrase is cut at each space.
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        yield "same" if kind == "equal" else "removed", before[start:end]
        if kind != "equal":
            yield "added", after[new_start:new_end]
