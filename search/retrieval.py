"""A search from start to end: ask Milvus and the keyword index at once, then rank what they find."""

from collections.abc import Callable

import numpy as np
from django.utils import timezone

from search import vectors
from search.candidates import Candidates, indexed_plans
from search.embedding import embedder
from search.keywords import names_another
from search.matching import Words, match
from search.query import Found, Hit, Query
from search.ranking import ROW, Evidence, rank
from search.tokens import CLIPPED, clip

__all__ = ["Found", "Hit", "Query", "find", "start", "warm_up"]

QUERY_TOKENS = 200
POOL = 50


def find(query: Query) -> Found:
    return start(query)()


def start(query: Query) -> Callable[[], Found]:
    """Begin embedding and searching Milvus in a thread. The result finishes the search."""
    text = clip(query.text, QUERY_TOKENS).removesuffix(CLIPPED)
    at = query.as_of or timezone.now()
    candidates = Candidates(query, at)
    pool = max(POOL, 2 * query.limit)
    nearest = vectors.nearest(
        text,
        end_user_id=query.end_user_id,
        sources=query.sources,
        limit=pool,
        entry_ids=candidates.all_ids() if query.is_filtered else None,
        alive_at=at,
    )

    @indexed_plans()
    def finish() -> Found:
        words = Words.of(text)
        sizes, rows = candidates.latest()
        matches = match(words, candidates.postings(words.terms), sizes)
        try:
            cosines, degraded = nearest(), False
        except vectors.VectorsUnavailable:
            cosines, degraded = {}, True
        best = matches.ids[np.argsort(-matches.keywords - 9 * matches.identifier)[:pool]]
        older = np.setdiff1d(np.union1d(best, np.fromiter(cosines, np.int64)), rows["id"])
        rows = np.concatenate([rows, candidates.with_neighbours(older)], dtype=ROW)
        ids = rows["id"].tolist()

        def spread(values: dict[int, float]) -> np.ndarray:
            return np.array([values.get(i, 0.0) for i in ids])

        found = matches.ids.tolist()
        evidence = Evidence(
            rows,
            spread(cosines),
            spread(dict(zip(found, matches.keywords, strict=True))),
            spread(dict(zip(found, matches.identifier, strict=True))),
            spread(dict(zip(found, matches.speaker, strict=True))),
        )
        order, signals = rank(evidence)
        order = order[: query.limit]
        pieces = candidates.pieces(rows["id"][order])
        hits = []
        for row in order:
            if piece := pieces.get(ids[row]):
                parts = {name: float(part[row]) for name, part in signals.items()}
                score = sum(parts.values())
                relevant = bool(words.plain) and score > 0.25
                relevant = relevant and not names_another(piece.text, words.identifiers)
                hits.append(Hit(piece.source, piece.item_id, piece.text, score, relevant, parts))
        return Found(hits, degraded)

    return finish


def warm_up() -> None:
    """Load now what the first search would otherwise wait for."""
    embedder().queries([clip("warm up", QUERY_TOKENS)])
