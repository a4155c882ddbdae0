"""Guessing which of a customer's later messages take up what they said before.

This is how "We moved to York" comes to be told with "Ship it to Leeds", though only the second is
like the query. The weights are a logistic regression's, fitted and then tuned on model-written
support chats and changes of mind.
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
from language.tokens import count_tokens

BIAS = -1.1
MEANING, WITH_REPLY, SHARED_WORDS = 4.2, 13.8, 1.1
# Each weighs a trait of the earlier message, and of the later one.
TRAITS = {
    "rival": (-6.5, -5.7),  # How close its closest is. Most take up one thing, if any.
    "crowd": (-5.7, -4.7),  # Words that are close to much else prove little by closeness.
    "length": (-1.5, 2.0),
    "asks": (-1.4, -1.2),
    "announces": (-1.2, 0.5),
    # How likely it is to be each of these kinds of statement.
    "other": (-1.5, -1.1),
    "plan": (0, -5.1),
    "preference": (0.8, 0),
    "update": (0, 0.7),
}
LONG = 30  # Tokens. More add nothing.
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
    traits = _traits(said, closeness)
    earlier, later = (
        sum(weights[side] * traits[name][side] for name, weights in TRAITS.items())
        for side in (0, 1)
    )
    alike = MEANING * own @ own.T + WITH_REPLY * closeness + SHARED_WORDS * _shared_words(said)
    odds = np.triu(np.exp(BIAS + alike + earlier + later), 1)
    idle = np.array([each.kinds["other"] for each in said])
    takes_back = np.diag([_takes_back(*pair) for pair in pairwise(said)], 1)
    at_once = AT_ONCE * takes_back * np.minimum((1 - idle) / TELLING, 1)[:, None]
    return np.maximum(odds / (1 + odds), at_once)


def _traits(said: Sequence[Said], closeness: np.ndarray) -> dict[str, tuple[np.ndarray, ...]]:
    """Each as a column for the earlier messages, and as a row for the later ones."""
    others = np.pad(
        closeness - np.eye(len(said)), ((0, 0), (0, CROWD)), constant_values=USUAL_CROWD
    )
    values = {
        "crowd": np.sort(others)[:, -CROWD:].mean(axis=1),
        "length": np.log1p([min(count_tokens(each.text[: 10 * LONG]), LONG) for each in said]),
        "asks": np.array([is_question(each.text) for each in said]),
        "announces": np.array([_announces_change(each.text) for each in said]),
        **{kind: np.array([each.kinds[kind] for each in said]) for kind in said[0].kinds},
    }
    onward = np.where(np.tri(len(said), dtype=bool), -1, closeness)
    rival = onward.max(axis=1, keepdims=True), onward.max(axis=0, keepdims=True)
    return {name: (each[:, None], each[None]) for name, each in values.items()} | {"rival": rival}


def apart_from_manner(vectors: Sequence[np.ndarray | None], few: int = FEW) -> np.ndarray:
    """To an embedder, all that one speaker types is alike. Less their average, it is the matter."""
    known = [each for each in vectors if each is not None]
    if not known:
        return np.zeros((len(vectors), 1))
    average = np.sum(known, axis=0) / (len(known) + few)
    return _unit(np.array([0 * average if each is None else each - average for each in vectors]))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


def _shared_words(said: Sequence[Said]) -> np.ndarray:
    """For each pair, by the rarities of the keywords that both have."""
    words = [set(keywords(f"{each.text} {each.reply}")) for each in said]
    holders: dict[str, list[int]] = {}
    for number, each in enumerate(words):
        for word in each:
            holders.setdefault(word, []).append(number)
    shared, total = np.zeros((len(said), len(said))), len(said) + FEW
    for word, numbers in holders.items():
        if len(numbers) > 1:
            rarity = np.log(total / len(numbers)) / np.log(total)
            # A Chinese word is several keywords: its characters, and their pairs.
            shared[np.ix_(numbers, numbers)] += rarity if len(word) > 2 else rarity / 2
    return np.sqrt(shared)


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
