"""One pure function ranks memories, messages and documents. docs/ranking.md gives the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

DAY = 86_400

# What is added up. The unit is the similarity of a typical question to its answer.
BASE = 1.0  # Even an unrelated entry has this, so that the factors can order such entries too.
NEIGHBOUR = 0.45  # The share of a turn's match that it lends to the turns within REACH,
ANSWER = 1.0  # to the next turn if it asks a question,
SESSION = 0.6  # and to every turn of its session.
REACH = 2
RERANK = 4.0

# What the sum is multiplied by.
BREVITY = 0.2
IMPERSONAL = 0.95
OTHER_SPEAKER = 0.75
IN_PERIOD = 1.0
IMPORTANCE = 0.1
DECAY = 0.05
# People tell of a day's events in the days after it, and seldom before.
DAYS_AFTER, DAYS_BEFORE = 5, 1.5

HALF_SCORE = 3.0  # The total that scores 0.5: a typical answer that shares no word.
RELEVANT_MEANING = 0.62
RELEVANT_KEYWORDS = 0.75
SHORT_TURN = 6  # Keywords.

# `item` and `thread` are hashes of ids; times are Unix seconds.
ROW = np.dtype(
    [
        ("id", "i8"),
        ("item", "i8"),
        ("thread", "i8"),
        ("position", "i4"),
        ("length", "i4"),
        ("created", "f8"),
        ("touched", "f8"),  # NaN for what never decays.
        ("importance", "f8"),
        ("asks", "?"),
        ("personal", "?"),
        ("is_message", "?"),
    ]
)


@dataclass(frozen=True)
class Evidence:
    """The candidate entries, and for each of them what the query's two searches found."""

    rows: np.ndarray
    # 0 for unrelated text and 1 for a typical answer. NaN if not among the nearest vectors.
    similarity: np.ndarray
    # About 1 for holding a query's one keyword, if no other entry does.
    keywords: np.ndarray
    # For each identifier in the query: 2 for holding it, 1 for holding one that ends with it.
    identifier: np.ndarray
    # Whether the query names who said it.
    speaker: np.ndarray
    now: float
    periods: Sequence[tuple[float, float]] = ()
    half_life_days: float | None = None
    # A cross-encoder's opinion, from 0 to 1.
    reranked: np.ndarray | None = None


@dataclass(frozen=True)
class Ranking:
    """One entry for each item, best first. An entry's signals add up to its score."""

    ids: np.ndarray
    scores: np.ndarray
    relevant: np.ndarray
    signals: dict[str, np.ndarray]


def rank(evidence: Evidence) -> Ranking:
    # Whatever the vector search left out is no nearer than the last that it returned.
    floor = np.nan_to_num(np.fmin.reduce(evidence.similarity, initial=np.nan))
    similarity = np.fmax(evidence.similarity, floor)
    match = np.maximum(similarity - max(floor, 0), 0) + evidence.keywords
    best = _best_pieces(evidence.rows, match, evidence.identifier)
    rows, match = evidence.rows[best], match[best]
    lent, lender = _from_neighbours(rows, match)

    signals = {
        "base": np.full(len(rows), BASE),
        "meaning": np.maximum(similarity[best], -0.9 * BASE),
        "keywords": evidence.keywords[best],
        "neighbours": lent,
        "session": SESSION * _best_in_session(rows, match),
    }
    total = np.sum(list(signals.values()), axis=0)

    def add(name: str, amount: np.ndarray) -> None:
        signals[name] = signals.get(name, 0) + amount
        total[:] += amount

    def multiply(name: str, factor: np.ndarray) -> None:
        add(name, total * (factor - 1))

    multiply("substance", _substance(rows))
    # A turn stays behind the better match that it borrows from.
    add("neighbours", np.minimum(0.99 * total[lender] - total, 0) * (match < match[lender]))
    multiply("speaker", _speaker(rows, evidence.speaker[best]))
    multiply("date", 1 + IN_PERIOD * _nearness(rows["created"], evidence.periods))
    multiply("importance", 1 + IMPORTANCE * (rows["importance"] - 0.5))
    multiply("decay", 1 - DECAY * _faded(rows["touched"], evidence.now, evidence.half_life_days))
    if evidence.reranked is not None:
        add("rerank", RERANK * evidence.reranked[best])
    # Each step of this outweighs all the rest, since order numbers look alike to a model.
    add("identifier", evidence.identifier[best] * (total.max(initial=0) + 1))

    relevant = _bears_on_query(evidence, similarity)[best]
    relevant |= relevant[lender] & _answers(rows, lender)
    order = np.lexsort((-rows["id"], -rows["created"], -total))
    scale = total / (total**2 + HALF_SCORE**2)
    return Ranking(
        ids=rows["id"][order],
        scores=(total * scale)[order],
        relevant=relevant[order],
        signals={name: (part * scale)[order] for name, part in signals.items()},
    )


def _bears_on_query(evidence: Evidence, similarity: np.ndarray) -> np.ndarray:
    rows, keywords = evidence.rows, evidence.keywords
    # To an embedder, "OK then" is rather like any short query.
    shortness = np.minimum(np.log((rows["length"] + 1) / SHORT_TURN), 0) * rows["is_message"]
    by_meaning = similarity + keywords / 4 + shortness / 2 >= RELEVANT_MEANING
    keywords_only = np.isnan(evidence.similarity).all()
    by_keywords = keywords >= RELEVANT_KEYWORDS / (2 if keywords_only else 1)
    return by_meaning | by_keywords | (evidence.identifier > 0)


def _answers(rows: np.ndarray, lender: np.ndarray) -> np.ndarray:
    return rows["asks"][lender] & (rows["position"][lender] == rows["position"] - 1)


def _best_pieces(rows: np.ndarray, match: np.ndarray, identifier: np.ndarray) -> np.ndarray:
    order = np.lexsort((rows["id"], -match, -identifier))
    return order[np.unique(rows["item"][order], return_index=True)[1]]


def _from_neighbours(rows: np.ndarray, match: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The most that any one neighbour lends each row, and which row that is."""
    place = rows["thread"] + rows["position"]
    by_place = np.argsort(place)
    places = place[by_place]
    # A memory or chunk stands for its own context, or messages would bury it under theirs.
    lent, lender = np.where(rows["is_message"], 0, NEIGHBOUR * match), np.arange(len(rows))
    for distance in (*range(1, REACH + 1), *range(-REACH, 0)):
        other = by_place[np.searchsorted(places, place - distance) % max(len(rows), 1)]
        share = np.where(rows["asks"][other], ANSWER, NEIGHBOUR) if distance == 1 else NEIGHBOUR
        offer = share * match[other] * (rows["is_message"] & (place[other] == place - distance))
        lent, lender = np.maximum(lent, offer), np.where(offer > lent, other, lender)
    return lent, lender


def _best_in_session(rows: np.ndarray, match: np.ndarray) -> np.ndarray:
    sessions, session = np.unique(rows["thread"], return_inverse=True)
    best = np.zeros(len(sessions))
    np.maximum.at(best, session, match)
    return np.where(rows["is_message"], best[session], match)


def _substance(rows: np.ndarray) -> np.ndarray:
    """Less for a turn that is shorter than usual, or in which nobody speaks of themselves."""
    messages = rows["is_message"]
    usual = rows["length"][messages].mean() if messages.any() else 0
    fullness = np.minimum((rows["length"] + 3) / (usual + 3), 1) ** BREVITY
    return np.where(messages, fullness * np.where(rows["personal"], 1, IMPERSONAL), 1)


def _speaker(rows: np.ndarray, named: np.ndarray) -> np.ndarray:
    return np.where(rows["is_message"] & ~named & named.any(), OTHER_SPEAKER, 1)


def _nearness(times: np.ndarray, periods: Sequence[tuple[float, float]]) -> np.ndarray:
    """1 within any of the periods, and halving with the distance from the nearest."""
    halvings = np.full(len(times), np.inf)
    for start, end in periods:
        outside = np.maximum((start - times) / DAYS_BEFORE, (times - end) / DAYS_AFTER) / DAY
        halvings = np.minimum(halvings, np.maximum(outside, 0))
    return np.exp2(-halvings)


def _faded(touched: np.ndarray, now: float, half_life_days: float | None) -> np.ndarray:
    idle_days = np.fmax(now - touched, 0) / DAY
    return 1 - np.exp2(-idle_days / (half_life_days or np.inf))
