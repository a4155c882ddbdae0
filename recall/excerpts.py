"""Which sentences of a message are worth telling."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from conversations.boilerplate import stock_among
from conversations.turns import Turn
from language.caching import BriefCache
from language.figures import WHEN
from language.folding import fold
from language.grammar import is_question
from language.keywords import keywords
from language.pieces import PIECE_TOKENS
from language.statements import own_words, sentences
from language.tokens import clip
from language.words import content_words, has_digit
from search.embedding.kinds import by_words

GAP = "…"
OPENING = 2000  # Characters of a bot's message in which stock sentences are looked for.
# Tokens. Up to these, a message is told whole: its last few words are often its point.
SHORT, SHORT_SEQUEL = 40, 60
TELLING = 0.3
FIGURE = 0.6  # The least worth of a statement with a number in it.
FULL = 4  # Words. A sentence with fewer is worth less.
ECHO = 0.4  # The share of a bot's words that makes them the customer's, said back.


@dataclass(frozen=True, eq=False, slots=True)
class Sentence:
    text: str
    keywords: frozenset[str]
    asks: bool
    has_figure: bool
    worth: float  # How likely it is to say something of the speaker's life or affairs.
    wish: float  # How likely it is to be a lasting rule or preference, or a change of one,
    errand: float  # and to be only what they were about that day.


class Excerpt(NamedTuple):
    text: str = ""
    worth: float = 0
    asks: bool = False  # Whether it does nothing else.
    wish: float = 0
    errand: float = 0


def of_person(turn: Turn, text: str, wanted: frozenset[str], stock: Collection[str]) -> Excerpt:
    """What tells something or shares a word with the query, and at least the best sentence."""
    said = _sentences(text)
    worth = {
        each: (1 + each.worth) / 2 if turn.quotes and _is_remembered(each, turn) else each.worth
        for each in said
        if each.keywords and each.text.strip() not in stock
    }
    best = max(worth, key=lambda each: (not each.asks, len(each.keywords)), default=None)
    kept = [
        each
        for each in worth
        if each is best
        or (turn.tokens <= SHORT and (not each.asks or each.has_figure))
        or worth[each] > TELLING
        or (each.keywords & wanted and len(each.keywords) > 1 and not each.asks)
    ]
    if not kept:
        return Excerpt()
    asks = all(each.asks for each in kept)
    wish, errand = max(each.wish for each in kept), min(each.errand for each in kept)
    return Excerpt(_joined(said, kept), max(map(worth.__getitem__, kept)), asks, wish, errand)


def of_sequel(turn: Turn) -> str:
    """A change can be put as a question, and in any sentence of a short message."""
    if turn.tokens > SHORT_SEQUEL:
        return of_person(turn, clip(turn.text, PIECE_TOKENS), frozenset(), ()).text
    said = _sentences(turn.text)
    kept = [each for each in said if each.keywords]
    return _joined(said, kept) if kept else ""


def of_bot(
    turn: Turn, text: str, wanted: frozenset[str], stock: Collection[str], heard: str
) -> Excerpt:
    """What it promised or answered. `heard` is what the customer had just said."""
    said, theirs = _sentences(text), {w for each in _sentences(heard) for w in each.keywords}
    kept = [
        each
        for each in said
        if each.text.strip() not in stock
        and not each.asks
        and (
            _is_remembered(each, turn)
            or (each.keywords & wanted and len(each.keywords & theirs) < ECHO * len(each.keywords))
            or (each.keywords & wanted and each.has_figure and not has_digit(heard))
        )
    ]
    return (
        Excerpt(_joined(said, kept), FIGURE * any(each.has_figure for each in kept))
        if kept
        else Excerpt()
    )


def stock_in(turns: Sequence[Turn]) -> set[str]:
    """What the bot says to everyone, or to this customer in chat after chat."""
    said = {
        (each.text.strip(), turn.session_id)
        for turn in turns
        if turn.role == "assistant"
        for each in _sentences(turn.text[:OPENING])
    }
    chats = Counter(sentence for sentence, _ in said)
    return stock_among(chats) | {sentence for sentence, count in chats.items() if count > 1}


def _is_remembered(sentence: Sentence, turn: Turn) -> bool:
    return any(quote in sentence.text for quote in turn.quotes.values())


def _joined(said: Sequence[Sentence], kept: Sequence[Sentence]) -> str:
    """With a mark where something between them is left out."""
    if len(kept) == len(said):
        return "".join(each.text for each in said).strip()
    stretch = said[said.index(kept[0]) : said.index(kept[-1]) + 1]
    runs = groupby(stretch, kept.__contains__)
    return "".join(
        "".join(each.text for each in run) if is_kept else f" {GAP}" for is_kept, run in runs
    ).strip()


@BriefCache  # A chat asks for context at every turn, and much the same past bears on each.
def _sentences(text: str) -> list[Sentence]:
    return list(map(_sentence, sentences(own_words(text))))


def _sentence(text: str) -> Sentence:
    words, asks, has_figure = content_words(text), is_question(text), has_digit(text)
    kinds = by_words("statements", text)
    worth = max(
        1 - kinds["other"] - kinds["plan"] - kinds["demand"], FIGURE * (has_figure and not asks)
    )
    has_figure = has_figure or (asks and bool(WHEN.search(fold(text))))  # "Thursday, then?"
    found = frozenset(keywords(text) if words else ())
    worth *= min(1, len(words) / FULL + has_figure)
    wish = kinds["rule"] + kinds["preference"] + kinds["update"]
    return Sentence(text, found, asks, has_figure, worth, wish, kinds["plan"])
