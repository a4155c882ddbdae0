"""A search: ask Milvus and the keyword index at once, then rank what they find."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime

import numpy as np
from django.utils import timezone

from language.dates import periods
from language.references import names_another
from language.tokens import head
from search import milvus
from search.candidates import Candidates, Piece, indexed_plans
from search.embedding import EmbeddingUnavailable, calibration, embedder
from search.embedding.kinds import fitted
from search.embedding.rerank import rerank_scores
from search.matching import Words, match
from search.models.entry import labelled
from search.query import Found, Hit, Query
from search.ranking.evidence import Evidence, by_row
from search.ranking.rank import Ranking, rank
from search.vectors import lookup
from tenants.scope import current_tenant

__all__ = ["Found", "Hit", "Query", "find", "start", "warm_up"]

logger = logging.getLogger(__name__)

QUERY_TOKENS = 256
# The candidates that each of the two searches contributes. Milvus Lite takes longer for each, and
# four times as many recall no more.
POOL = 40
RERANKED = 30


def find(query: Query) -> Found:
    return start(query)()


def start(query: Query) -> Callable[[], Found]:
    """Begin embedding and searching Milvus in another thread. The result finishes the search."""
    query = replace(query, text=head(query.text, QUERY_TOKENS))
    at = query.as_of or timezone.now()
    candidates = Candidates(query, at)
    nearest = lookup.nearest(
        query.text,
        end_user_id=query.end_user_id,
        sources=query.sources,
        limit=_pool_size(query),
        entry_ids=candidates.all_ids() if query.is_filtered else None,
        alive_at=at,
    )
    return lambda: _finish(query, at, candidates, nearest)


def warm_up() -> None:
    """Load and connect now what the first search would otherwise wait for."""
    Words.of(head("订单 A7731", QUERY_TOKENS))
    try:
        calibration.levels(embedder())
        fitted("queries", embedder())
        fitted("statements", None)
        milvus.is_lite()
    except (EmbeddingUnavailable, milvus.VectorsUnavailable) as error:
        logger.warning("Searches will use keywords alone for now: %s", error)


def _finish(
    query: Query, at: datetime, candidates: Candidates, nearest: Callable[[], lookup.Nearest]
) -> Found:
    tenant = current_tenant()
    with indexed_plans():
        # First all that needs no vector, while the other thread works.
        size, rows = candidates.latest()
        dates = periods(query.text, at.astimezone(tenant.zone))
        words = Words.of(query.text, [date.span for date in dates])
        matches = match(words, candidates.postings(words.terms(size)), size)
        strongest = matches.strongest(_pool_size(query))
        rows = _extended(rows, strongest, candidates)
        try:
            cosines, model, vector = nearest()
            similarities, degraded = calibration.similarities(cosines.values(), model), False
        except (EmbeddingUnavailable, milvus.VectorsUnavailable):
            cosines, model, vector, similarities, degraded = {}, "", None, np.empty(0), True

        near = np.fromiter(cosines, np.int64)
        rows = _extended(rows, near, candidates)
        evidence = Evidence(
            rows=rows,
            similarity=by_row(rows, near, similarities, missing=np.nan),
            keywords=by_row(rows, matches.ids, matches.keywords),
            identifier=by_row(rows, matches.ids, matches.identifier),
            speaker=by_row(rows, matches.ids, matches.speaker).astype(bool),
            now=at.timestamp(),
            periods=[(date.start.timestamp(), date.end.timestamp()) for date in dates],
            half_life_days=tenant.half_life_days,
        )
        ranking = rank(evidence)
        shown = max(query.limit, RERANKED * query.rerank)
        before = ranking.previous[:shown].tolist() if words.identifiers else []
        # Read last, so that nothing deleted during the search is returned.
        pieces = candidates.pieces({*ranking.ids[:shown].tolist(), *before})

    if query.rerank:
        pool = [pieces[entry] for entry in ranking.ids[:RERANKED].tolist() if entry in pieces]
        try:
            ranking = rank(replace(evidence, reranked=_opinions(query.text, rows, pool)))
        except EmbeddingUnavailable:
            degraded = True
    return Found(list(_hits(ranking, query.limit, pieces, words)), degraded, model, vector)


def _pool_size(query: Query) -> int:
    return max(POOL, query.limit)


def _extended(rows: np.ndarray, ids: np.ndarray, candidates: Candidates) -> np.ndarray:
    """The rows, and those of these entries that are too old to be among them."""
    older = set(ids.tolist()).difference(rows["id"].tolist())
    return np.concatenate([rows, candidates.with_neighbours(older)]) if older else rows


def _opinions(text: str, rows: np.ndarray, pool: list[Piece]) -> np.ndarray:
    logits = np.array(rerank_scores(text, [labelled(piece.label, piece.text) for piece in pool]))
    ids = np.array([piece.id for piece in pool])
    # Gentler than the logistic function, which would flatten all but the surest answers to 0.
    return by_row(rows, ids, (1 + np.tanh(logits / 8)) / 2)


def _hits(ranking: Ranking, limit: int, pieces: dict[int, Piece], words: Words) -> Iterator[Hit]:
    columns = ranking.ids, ranking.previous, ranking.scores, ranking.relevant
    rows = zip(*(c[:limit].tolist() for c in (*columns, *ranking.signals.values())), strict=True)
    for entry_id, previous, score, relevant, *signals in rows:
        if piece := pieces.get(entry_id):
            if relevant and words.identifiers:
                relevant = not _is_about_another(piece, pieces.get(previous, piece), words)
            by_name = dict(zip(ranking.signals, signals, strict=True))
            yield Hit(piece.source, piece.item_id, piece.text, score, relevant, by_name)


def _is_about_another(piece: Piece, before: Piece, words: Words) -> bool:
    """Whether it names an order like the one asked for, or replies to a turn that does."""
    texts = (piece.text, f"{before.text} {piece.text}")
    return any(names_another(text, words.identifiers) for text in texts)
