"""One pure function ranks memories, messages and documents. docs/ranking.md gives the reasons."""

from dataclasses import dataclass

import numpy as np

from search.ranking import signals
from search.ranking.evidence import Evidence

# In units of the similarity of a typical question to its answer.
BASE = 1.0  # Even an unrelated entry has this, so that the factors can order such entries too.
LEFT_OUT = 0.2  # How far below the last of the nearest vectors the rest are taken to be.
RERANK = 3.0
HALF_SCORE = 3.0  # The total that scores 0.5: about a typical answer that shares no word.
RELEVANT_MEANING = 0.62
RELEVANT_KEYWORDS = 0.75

SHORT_TURN = 6  # Keywords.


@dataclass(frozen=True)
class Ranking:
    """One entry for each item, best first. An entry's signals add up to its score."""

    ids: np.ndarray
    scores: np.ndarray
    relevant: np.ndarray
    signals: dict[str, np.ndarray]
    # The entry of the turn before, or its own id if there is none.
    previous: np.ndarray


def rank(evidence: Evidence) -> Ranking:
    floor = _floor(evidence.similarity)
    similarity = np.fmax(evidence.similarity, floor)
    match = np.maximum(similarity - max(floor, 0), 0) + evidence.keywords
    best = _best_pieces(evidence.rows, match, evidence.identifier)
    rows, match = evidence.rows[best], match[best]
    neighbours = signals.neighbours(rows)
    lent, lender = signals.from_neighbours(rows, match, neighbours)

    total = np.zeros(len(rows))
    trace: dict[str, np.ndarray] = {}

    def add(name: str, amount: np.ndarray) -> None:
        trace[name] = trace.get(name, 0) + amount
        total[:] += amount

    def multiply(name: str, factor: np.ndarray) -> None:
        add(name, total * (factor - 1))

    add("base", np.full(len(rows), BASE))
    add("meaning", np.maximum(similarity[best], -0.9 * BASE))
    add("keywords", evidence.keywords[best])
    add("neighbours", lent)
    add("session", signals.from_session(rows, match))
    multiply("substance", signals.substance(rows))
    # A turn stays behind the better match that it borrows from.
    add("neighbours", np.minimum(0.99 * total[lender] - total, 0) * (match < match[lender]))
    multiply("speaker", signals.speaker(rows, evidence.speaker[best]))
    multiply("date", signals.date(rows, evidence.periods))
    multiply("importance", signals.importance(rows))
    multiply("decay", signals.decay(rows, evidence.now, evidence.half_life_days))
    if evidence.reranked is not None:
        add("rerank", RERANK * evidence.reranked[best])
    # Each step of this outweighs all the rest, since order numbers look alike to a model.
    add("identifier", evidence.identifier[best] * (total.max(initial=0) + 1))

    previous = neighbours[0]
    relevant = _bears_on_query(evidence, similarity)[best]
    relevant |= (relevant & rows["asks"])[previous]
    order = np.lexsort((-rows["id"], -rows["created"], -total))
    scale = total / (total**2 + HALF_SCORE**2)
    return Ranking(
        ids=rows["id"][order],
        scores=(total * scale)[order],
        relevant=relevant[order],
        signals={name: (part * scale)[order] for name, part in trace.items()},
        previous=rows["id"][previous][order],
    )


def _floor(similarity: np.ndarray) -> float:
    """The least similarity of any entry, which those that have none are taken to have."""
    known = similarity[~np.isnan(similarity)]
    if not len(known):
        return 0
    return known.min() - (LEFT_OUT if len(known) < len(similarity) else 0)


def _bears_on_query(evidence: Evidence, similarity: np.ndarray) -> np.ndarray:
    rows, keywords = evidence.rows, evidence.keywords
    # To an embedder, "OK then" is rather like any short query.
    shortness = np.minimum(np.log((rows["length"] + 1) / SHORT_TURN), 0) * rows["is_message"]
    by_meaning = similarity + keywords / 4 + shortness / 2 >= RELEVANT_MEANING
    keywords_only = np.isnan(evidence.similarity).all()
    by_keywords = keywords >= RELEVANT_KEYWORDS / (2 if keywords_only else 1)
    return by_meaning | by_keywords | (evidence.identifier > 0)


def _best_pieces(rows: np.ndarray, match: np.ndarray, identifier: np.ndarray) -> np.ndarray:
    order = np.lexsort((rows["id"], -match, -identifier))
    return order[np.unique(rows["item"][order], return_index=True)[1]]
