"""Guessing which of a customer's later messages take up what they said before.

This is how "We moved to York" comes to be told with "Ship it to Leeds", though only the second is
like the query. The weights are a logistic regression's, fitted and then tuned on model-written
changes of mind.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from uuid import UUID

import numpy as np

from language.classifier import Scores
from language.figures import WHEN
from language.folding import fold
from language.grammar import CHANGE, HESITATION, is_negative, is_question
from language.keywords import keywords
from language.references import names_another, references
from language.words import content_words, has_digit

BIAS = -0.7
MEANING, WITH_REPLY, SHARED_WORDS = 5.0, 11.0, 1.0
SAME_FIGURE = 1.5  # For a sum or a number that few other exchanges have.
# Each is for the earlier and for the later message.
CROWDED = -13.0, -7.0  # Words that are close to much else prove little by closeness.
IDLE = -4.5, -3.5  # Chatter needs no correction, and makes none.
ASKS = -1.5, -1.0
# These are for the later message alone.
ANNOUNCED, ERRAND, LENGTH = 0.8, -3.5, 1.2
LONG = 20  # Words. More add nothing.
AT_ONCE = 0.9  # The chance, for second thoughts in the very next message,
TELLING = 1 / 3  # if the one before is at least so likely to be more than chatter.
CROWD, USUAL_CROWD = 6, 0.2  # How many of the closest are meant, and how close they usually are.

REPLY = 0.7  # The bot's reply often names the matter that the customer left unsaid.
FEW = 2  # Among so few, the average says little of a customer's manner.
NEAR = 6  # Messages. These are on one matter anyway, so only an outright change counts.
NEXT = 2  # Messages, with the reply between.
MOST, LEAST = 2, 0.03


@dataclass(frozen=True)
class Said:
    """A customer's message with the reply to it, or a memory that was written on purpose."""

    id: UUID
    text: str
    vector: np.ndarray
    kinds: Scores  # How likely it is to be each kind of statement.
    reply: str = ""
    reply_vector: np.ndarray | None = None
    session_id: UUID | None = None  # A memory has none, and follows nothing.
    position: int = 0


def later_words(said: Sequence[Said]) -> list[dict[str, float]]:
    """For each of these, oldest first: the later ones that may be on its matter, and how likely."""
    chances = _chances(said)
    found = []
    for earlier, row in zip(said, chances, strict=True):
        codes = references(earlier.text)
        likely = (n for n in np.argsort(-row)[: 4 * MOST] if row[n] >= LEAST)
        kept = [n for n in likely if _may_follow(said[n], earlier, codes)][:MOST]
        found.append({str(said[n].id): round(float(row[n]), 2) for n in kept})
    return found


def _chances(said: Sequence[Said]) -> np.ndarray:
    """A row for each earlier one, and a column for each later one."""
    own = apart_from_manner([each.vector for each in said])
    replies = apart_from_manner([each.reply_vector for each in said])
    both = _unit(own + REPLY * replies)
    closeness = both @ both.T
    others = np.pad(
        closeness - np.eye(len(said)), ((0, 0), (0, CROWD)), constant_values=USUAL_CROWD
    )
    crowd = np.sort(others)[:, -CROWD:].mean(axis=1)
    shared, same_figure = _shared_words(said)
    idle = np.array([each.kinds["other"] for each in said])
    asks = np.array([is_question(each.text) for each in said])
    earlier, later = np.array([CROWDED, IDLE, ASKS]).T @ np.array([crowd, idle, asks])
    odds = np.exp(
        BIAS
        + MEANING * own @ own.T
        + WITH_REPLY * closeness
        + SHARED_WORDS * np.sqrt(shared)
        + SAME_FIGURE * same_figure
        + earlier[:, None]
        + later
        + np.array([_as_a_change(each) for each in said])
    )
    # A message that plainly takes up one thing is less likely to take up another.
    odds = np.triu(odds, 1)
    odds /= np.sqrt(np.maximum(odds.max(axis=0), 1))
    takes_back = np.diag([_takes_back(*pair) for pair in pairwise(said)], 1)
    at_once = AT_ONCE * takes_back * np.minimum((1 - idle) / TELLING, 1)[:, None]
    return np.maximum(odds / (1 + odds), at_once)


def _as_a_change(later: Said) -> float:
    return (
        ANNOUNCED * _announces_change(later.text)
        + ERRAND * later.kinds["plan"]
        + LENGTH * np.log1p(min(len(content_words(later.text)), LONG))
    )


def apart_from_manner(vectors: Sequence[np.ndarray | None], few: int = FEW) -> np.ndarray:
    """To an embedder, all that one speaker types is alike. Less their average, it is the matter."""
    known = [each for each in vectors if each is not None]
    if not known:
        return np.zeros((len(vectors), 1))
    average = np.sum(known, axis=0) / (len(known) + few)
    return _unit(np.array([0 * average if each is None else each - average for each in vectors]))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


def _shared_words(said: Sequence[Said]) -> tuple[np.ndarray, np.ndarray]:
    """For each pair: the rarities of the keywords that both have, and whether one is a figure."""
    words = [set(keywords(f"{each.text} {each.reply}")) for each in said]
    holders: dict[str, list[int]] = {}
    for number, each in enumerate(words):
        for word in each:
            holders.setdefault(word, []).append(number)
    shared, total = np.zeros((len(said), len(said))), len(said) + FEW
    same_figure = np.zeros_like(shared)
    for word, numbers in holders.items():
        if 1 < len(numbers) <= 3 and len(word) > 2 and has_digit(word):
            same_figure[np.ix_(numbers, numbers)] = 1
        if len(numbers) > 1:
            rarity = np.log(total / len(numbers)) / np.log(total)
            # A Chinese word is several keywords: its characters, and their pairs.
            shared[np.ix_(numbers, numbers)] += rarity if len(word) > 2 else rarity / 2
    return shared, same_figure


def _takes_back(earlier: Said, later: Said) -> bool:
    """As "Wait, Thursday?" does, said straight after "Tuesday, please"."""
    if earlier.session_id != later.session_id or later.position - earlier.position > NEXT:
        return False
    before, after = fold(earlier.text), fold(later.text)
    if CHANGE.search(after) or HESITATION.search(after):
        return True
    denies = _shares_a_word(earlier, later) and is_negative(after) and not is_negative(before)
    another_day = bool(WHEN.search(before) and WHEN.search(after))
    return (denies or another_day) and not names_another(after, references(before))


def _shares_a_word(earlier: Said, later: Said) -> bool:
    return not set(keywords(earlier.text)).isdisjoint(keywords(later.text))


def _announces_change(text: str) -> bool:
    return bool(CHANGE.search(fold(text)))


def _may_follow(later: Said, earlier: Said, codes: set[str]) -> bool:
    if not later.session_id or later.text == earlier.text:
        return False
    if _takes_back(earlier, later):
        return True
    is_near = later.session_id == earlier.session_id and later.position - earlier.position <= NEAR
    denies = is_near and is_negative(later.text) and _shares_a_word(earlier, later)
    if is_near and not (denies or _announces_change(later.text)):
        return False
    # Another order is another matter, but a new phone number is a change.
    return not names_another(later.text, codes) or _announces_change(later.text)
