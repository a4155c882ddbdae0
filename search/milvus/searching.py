"""Finding the rows nearest to a vector."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import ceil, sqrt

import numpy as np
from django.conf import settings

from language.caching import BriefCache
from search.milvus.collections import METRIC
from search.milvus.connection import CollectionBroken, call
from search.milvus.data import among, chunks, fetch
from search.milvus.rows import SHARED, Cells, Row, cells_of, microseconds, partition, spare
from search.models import Collection, Source

MAX_HITS = 16_384
# A server refuses an ef below the limit, and near it misses one in eight of a large owner's best.
EF_A_HIT = 8
# So many times the root of a corpus's number of cells hold about 97% of its nearest 40 rows.
PROBES = 3
USUAL_HITS = 40
WIDENING = 8

Cosines = dict[int, float]  # For each row's id, best first.


def search(
    collection: Collection,
    vectors: Sequence[np.ndarray],
    *,
    owner: str,
    sources: Iterable[str],
    limit: int,
    ids: Iterable[int] | None = None,
    alive_at: datetime | None = None,
) -> list[Cosines]:
    """For each vector, the nearest rows of `owner` or of the whole tenant."""
    sources = {Source(source).value for source in sources}
    if sources <= {Source.DOCUMENTS}:  # A customer has none.
        owner = SHARED
    scope = _Scope(collection, {owner, SHARED}, sources, alive_at)
    if ids is None:
        return _nearest(scope, vectors, limit)
    allowed = set(map(int, ids))
    if not scope.sorted_corpora():
        return _nearest(scope, vectors, limit, among("id", allowed))
    return [_nearest_allowed(scope, vector, limit, allowed) for vector in vectors]


@dataclass(frozen=True)
class _Corpus:
    """One source of one owner, sorted into cells."""

    cells: list[str]
    centres: np.ndarray

    def cells_near(self, vectors: Sequence[np.ndarray], limit: int) -> set[str]:
        count = ceil(PROBES * sqrt(len(self.cells) * max(1, limit / USUAL_HITS) ** 0.5))
        nearest = np.argsort(-np.inner(vectors, self.centres))[:, :count]
        return {self.cells[number] for number in nearest.flat}


@dataclass(frozen=True)
class _Scope:
    """The rows that a search may find."""

    collection: Collection
    owners: set[str]
    sources: set[str]
    alive_at: datetime | None

    def holds(self, row: Row) -> bool:
        alive = self.alive_at is None or row.expires_at > microseconds(self.alive_at)
        return alive and row.owner in self.owners and row.source in self.sources

    def conditions(self) -> Iterator[str]:
        """Lite works out each for each segment, so it is spared what its partitions say."""
        if not self.collection.on_lite:
            yield from (among("owner", self.owners), among("source", self.sources))
        elif self.owners != {SHARED}:
            yield among("owner", self.owners)
            for source in {Source.MEMORIES, Source.MESSAGES} - self.sources:
                yield f'source != "{source}"'
        if self.alive_at is not None:
            yield f"expires_at > {microseconds(self.alive_at)}"

    def homes(self) -> set[str]:
        return {
            partition(self.collection, owner, source)
            for owner in self.owners
            for source in self.sources
        }

    def sorted_corpora(self) -> list[_Corpus]:
        return [
            corpus
            for home in self.homes()
            if (cells := cells_of(self.collection, home))
            for (owner, source), corpus in _corpora(self.collection, cells).items()
            if owner in self.owners and source in self.sources
        ]

    def partitions(self, vectors: Sequence[np.ndarray], limit: int) -> list[str]:
        names = self.homes()
        if self.collection.on_lite:  # It passes over the names of partitions that do not exist.
            names |= set(map(spare, names))
        near = (corpus.cells_near(vectors, limit) for corpus in self.sorted_corpora())
        return list(names.union(*near))


@BriefCache  # Cells never change: a new sorting makes new ones.
def _corpora(collection: Collection, cells: Cells) -> dict[tuple[str, str], _Corpus]:
    centres = fetch(collection, cells.centre_ids, vectors=True)
    if len(centres) < cells.number:
        raise CollectionBroken("Milvus has lost the centres of some cells.")
    groups = defaultdict(list)
    for centre in centres.values():
        groups[centre.owner, centre.source].append(centre)
    return {
        key: _Corpus(
            [cells.partition_around(centre.id) for centre in group],
            np.array([centre.vector for centre in group], np.float32),
        )
        for key, group in groups.items()
    }


def _nearest(
    scope: _Scope, vectors: Sequence[np.ndarray], limit: int, *conditions: str
) -> list[Cosines]:
    limit = min(limit, MAX_HITS)
    ef = max(settings.MILVUS_HNSW_EF, min(EF_A_HIT * limit, MAX_HITS))
    return [
        dict(zip(hits.ids, hits.distances, strict=True))
        for chunk in chunks(scope.collection, vectors)
        for hits in call(
            "search",
            scope.collection.name,
            [vector.tolist() for vector in chunk],  # pymilvus packs an array far more slowly.
            filter=" and ".join([*scope.conditions(), *conditions]),
            limit=limit,
            partition_names=scope.partitions(chunk, limit),
            output_fields=["id"],
            anns_field="vector",
            search_params={"metric_type": METRIC, "params": {"ef": ef}},
            consistency_level=settings.MILVUS_CONSISTENCY,
        )
    ]


def _nearest_allowed(scope: _Scope, vector: np.ndarray, limit: int, allowed: set[int]) -> Cosines:
    """Lite would go through a list of ids once for each cell, so it is given none.

    If many rows are allowed, a wider search holds enough of them. Few are quicker to read whole.
    """
    width = limit * WIDENING
    while width < min(len(allowed), MAX_HITS):
        [found] = _nearest(scope, [vector], width)
        if len(kept := [hit for hit in found.items() if hit[0] in allowed]) >= limit:
            return dict(kept[:limit])
        width *= WIDENING
    cosines = [
        (row.id, float(vector @ np.asarray(row.vector)))
        for chunk in chunks(scope.collection, list(allowed))
        for row in fetch(scope.collection, chunk, vectors=True).values()
        if scope.holds(row)
    ]
    return dict(sorted(cosines, key=lambda hit: -hit[1])[:limit])
