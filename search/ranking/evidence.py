"""What is known of a search's candidates, as arrays with one element for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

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


def by_row(rows: np.ndarray, ids: np.ndarray, values: np.ndarray, missing: float = 0) -> np.ndarray:
    """Values that are given for some `ids`, in the order of `rows`."""
    if not len(ids):
        return np.full(len(rows), missing, float)
    order = np.argsort(ids)
    found = order[np.searchsorted(ids, rows["id"], sorter=order) % len(ids)]
    return np.where(ids[found] == rows["id"], values[found], missing)
