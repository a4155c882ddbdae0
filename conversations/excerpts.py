"""The clauses that a summary could be made of, and what each would tell its reader."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from conversations.spoken import LONGEST_TURN, is_outdated, spoken
from conversations.turns import Turn
from memory.cues import CHANGE, is_negative, is_question, is_requirement
from memory.statements import clauses
from memory.words import content_words, exact_terms, fold
from search.rarity import rarity
from search.tokens import count_tokens

BOT = "Bot: "
# Characters of the latest turns that are read in full. Older ones are read for rules alone.
CLOSE_READING = 40_000
SKIMMED = 300  # Characters of each older turn.

# What each thing in a clause is worth, beside 1 for a pair of Chinese characters.
CHARACTER, RARE_WORD, EXACT_TERM = 0.6, 1.5, 4.0
# What a clause's worth is multiplied by.
QUESTION, PROMISE, CORRECTION, HEADLINE = 0.8, 0.5, 1.5, 2.0

_ASKING = re.compile(
    r"^(?:(?:and|also|then|please|(?:can|could|would|will) you|help me(?: to)?"
    r"|i(?:'d like| would like| want| need) (?:you )?to|i(?: am|'m)(?= looking)) )+"
    r"|^(?:那么?(?=[我你请帮给])|请你?(?=[帮给推告])|麻烦你|[帮给]我|我(?=想))+",
    re.IGNORECASE,
)
_ENDING = re.compile(r"(?:,? please|, thanks|[啊呀呗哦])?[.。!！:：]{0,6}$")


@dataclass(slots=True, eq=False)
class Excerpt:
    section: str
    line: int  # Clauses of one sentence share a line.
    text: str
    tokens: int
    words: frozenset[str]  # Their first letters, which is stemming enough.
    news: dict[str, float]  # What it mentions, and the worth of each to one who has not read it.
    weight: float
    corrects: bool
    urgency: int  # 2 for a negative requirement, 1 for any other, else 0.


def excerpts(stored: Mapping[str, Sequence[str]], turns: Sequence[Turn]) -> list[Excerpt]:
    """Those of a stored summary and then those of the turns, in the order of saying."""
    lines = [*_stored_lines(stored), *_spoken_lines(turns)]
    return [
        _excerpt(section, line, text, words)
        for line, (section, texts) in enumerate(lines)
        for text in texts
        if (words := content_words(text))
    ]


def _stored_lines(stored: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, list[str]]]:
    for section, lines in stored.items():
        for line in lines:
            yield section, clauses(line) if section == "progress" else [line]


def _spoken_lines(turns: Sequence[Turn]) -> Iterator[tuple[str, list[str]]]:
    for turn, statement in spoken(_worth_reading(turns)):
        statement = " ".join(statement.split())
        if turn.role == "assistant":
            section, parts = "follow_ups", [statement]
        elif is_requirement(statement):
            section, parts = "constraints", [statement]
        else:
            section, parts = "progress", clauses(statement)
        yield section, [_shortened(part, turn) for part in parts if not is_outdated(part, turn)]


def _worth_reading(turns: Sequence[Turn]) -> list[Turn]:
    """The latest turns, and the first rules before them: the work is bounded however many."""
    talk = [turn for turn in turns if turn.role != "tool"]
    latest = list(_within_reach(reversed(talk)))[::-1]
    older = (turn for turn in talk[: len(talk) - len(latest)] if turn.role == "user")
    rules = (turn for turn in older if is_requirement(turn.text[:SKIMMED]))
    return [*_within_reach(rules), *latest]


def _within_reach(turns: Iterable[Turn]) -> Iterator[Turn]:
    left = CLOSE_READING
    for turn in turns:
        if (left := left - min(len(turn.text), LONGEST_TURN)) < 0:
            return
        yield turn


def _shortened(clause: str, turn: Turn) -> str:
    clause = _ENDING.sub("", clause, count=1)
    if turn.role == "assistant":
        return BOT + clause
    clause = _ASKING.sub("", clause)
    # A customer must not be able to write the bot's promises.
    return f"Customer: {clause}" if re.match(r"\W*bot\W*:", fold(clause)) else clause


def _excerpt(section: str, line: int, text: str, words: list[str]) -> Excerpt:
    news = {word: CHARACTER if len(word) == 1 else RARE_WORD * rarity(word) for word in words}
    if not text.isascii():
        news |= {one + other: 1.0 for one, other in pairwise(words) if one + other in text}
    news |= {f"={term}": EXACT_TERM + count_tokens(term) for term in exact_terms(text)}
    corrects = bool(CHANGE.search(fold(text)))
    if text.startswith(BOT):
        weight = PROMISE
    elif section != "progress":
        weight = HEADLINE
    else:
        weight = CORRECTION if corrects else QUESTION if is_question(text) else 1.0
    return Excerpt(
        section=section,
        line=line,
        text=text,
        tokens=count_tokens(text) + 1,
        words=frozenset(word[:4] for word in words if word.isalpha()),
        news=news,
        weight=weight,
        corrects=corrects,
        urgency=1 + is_negative(text) if section == "constraints" else 0,
    )
