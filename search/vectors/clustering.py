"""Grouping vectors that are alike, by k-means."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

# Each cell that a search names costs Milvus Lite as much as some 300 rows.
ROWS_A_CLUSTER = 400
MAX_CLUSTERS = 256
SAMPLES_A_CLUSTER = 64
ROUNDS = 10


def clusters(vectors: Sequence[ArrayLike]) -> list[list[int]]:
    """The positions of the vectors in each cluster. None is empty."""
    if not vectors:
        return []
    count = min(len(vectors) // ROWS_A_CLUSTER + 1, MAX_CLUSTERS)
    chosen = np.random.default_rng(0).permutation(len(vectors))[: count * SAMPLES_A_CLUSTER]
    sample = np.array([vectors[position] for position in chosen])
    centres = sample[:count]
    for _ in range(ROUNDS):
        nearest = np.inner(sample, centres).argmax(axis=1)
        centres = np.array([sample[nearest == each].sum(axis=0) for each in np.unique(nearest)])
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)

    members = defaultdict(list)
    for position, vector in enumerate(vectors):
        members[np.inner(centres, vector).argmax()].append(position)
    return list(members.values())
