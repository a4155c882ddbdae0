"""A cross-encoder's second opinion on a few search results."""

import threading
from collections.abc import Sequence
from functools import cache

from django.conf import settings

from search.embedding import local

_load = cache(local.load)
_loading = threading.Lock()


def rerank_scores(query: str, texts: Sequence[str]) -> list[float]:
    """How well each text answers the query: the model's logits, so higher is better.

    The first call downloads the model, and raises EmbeddingUnavailable if it cannot be had.
    """
    if not texts:
        return []
    with _loading:
        model = _load("reranker", settings.RERANK_MODEL)
    return model.scores(query, texts).tolist()
