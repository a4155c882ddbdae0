"""Turns as a model is shown them, in parts that it can take."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from semantic_text_splitter import TextSplitter

from conversations import llm
from conversations.llm.errors import ModelError, Remedy
from conversations.rewording import marked
from conversations.turns import SPEAKERS, Turn
from language.statements import own_words
from language.tokens import clip, count_tokens

TOOL_RESULT_TOKENS = 300
TURN_OVERHEAD = 16  # The JSON around a turn's text.
SMALLEST_PART = 100
HALVINGS = 3


@dataclass(frozen=True)
class Failure:
    turns: Sequence[Turn]
    reason: str


def shown(turn: Turn) -> dict[str, str]:
    return {"from": SPEAKERS[turn.role], "text": marked(turn.text, turn.outdated)}


def dated(turns: Sequence[Turn]) -> list[dict[str, str]]:
    """The turns, with the date on the first of each day."""
    days = [f"{turn.created_at:%Y-%m-%d %a}" for turn in turns]
    return [
        ({"date": day} if day != before else {}) | shown(turn)
        for turn, day, before in zip(turns, days, [None, *days], strict=False)
    ]


def parts(turns: Sequence[Turn], budget: int) -> list[list[Turn]]:
    """Group turns within the budget. One that is too long for that is split among several parts."""
    groups: list[list[Turn]] = []
    used = budget
    for piece in _pieces(turns, budget - TURN_OVERHEAD):
        if used + _cost(piece) > budget:
            groups.append([])
            used = 0
        groups[-1].append(piece)
        used += _cost(piece)
    return groups


def read_in_parts(turns: Sequence[Turn], read: Callable[[list[Turn]], None]) -> list[Failure]:
    """Call `read` on each part in order, and return the parts that even halving did not save.

    Errors that a smaller request would not cure are raised.
    """

    def attempt(part: list[Turn], halvings: int) -> list[Failure]:
        try:
            read(part)
        except ModelError as error:
            if error.remedy is not Remedy.SHRINK:
                raise
            if not halvings or len(halves := _halves(part)) < 2:
                return [Failure(part, str(error))]
            return [failure for half in halves for failure in attempt(half, halvings - 1)]
        return []

    safe = list(map(_presentable, turns))
    return [failure for part in parts(safe, llm.room()) for failure in attempt(part, HALVINGS)]


def _presentable(turn: Turn) -> Turn:
    text = clip(turn.text, TOOL_RESULT_TOKENS) if turn.role == "tool" else own_words(turn.text)
    return replace(turn, text=text)


def _halves(part: list[Turn]) -> list[list[Turn]]:
    if middle := len(part) // 2:
        return [part[:middle], part[middle:]]
    return parts(part, max(SMALLEST_PART, _cost(part[0]) * 3 // 5))


def _pieces(turns: Sequence[Turn], budget: int) -> Iterator[Turn]:
    # The overlap keeps whole a statement that straddles a cut.
    splitter = TextSplitter.from_callback(count_tokens, budget, overlap=min(50, budget // 10))
    for turn in turns:
        yield from (replace(turn, text=piece) for piece in splitter.chunks(turn.text))


def _cost(turn: Turn) -> int:
    return count_tokens(turn.text) + TURN_OVERHEAD
