"""A cross-encoder's second opinion on a few search results."""

from collections.abc import Sequence

from django.conf import settings

from search.embedding import local
from search.embedding.once import once

_load = once(local.load)


def rerank_scores(query: str, texts: Sequence[str]) -> list[float]:
    """How well each text answers the query: the model's logits, so higher is better.

    The first call downloads the model, and raises EmbeddingUnavailable if it cannot be had.
    """
    if not texts:
        return []
    return _load("reranker", settings.RERANK_MODEL).scores(query, texts).tolist()
