"""Searching by meaning."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from django.conf import settings
from django.db.models import QuerySet

from search import milvus
from search.embedding import EmbeddingUnavailable, calibration, embedder
from search.milvus import CollectionBroken, VectorsUnavailable
from search.milvus.rows import owner_key
from search.models import Collection, Entry
from search.vectors.rebuild import ask_for_check
from tenants.scope import select

# Long enough for a process's first search, which loads the model.
PATIENCE = 5

_pool = ThreadPoolExecutor(32, thread_name_prefix="nearest")


class Nearest(NamedTuple):
    cosines: dict[int, float]  # For each entry's id, best first.
    model: str = ""  # Whose cosines they are.
    vector: np.ndarray | None = None  # The query's.


def nearest(
    text: str,
    *,
    end_user_id: UUID | None,
    sources: Iterable[str],
    limit: int,
    entry_ids: Iterable[int] | None = None,
    alive_at: datetime | None = None,
) -> Callable[[], Nearest]:
    """Begin a search of a customer's entries and the tenant's own, in another thread.

    The callable waits for its result, and raises `VectorsUnavailable`.
    """
    ids = None if entry_ids is None else list(entry_ids)
    where = {
        "owner": owner_key(end_user_id),
        "sources": list(sources),
        "limit": limit,
        "ids": ids,
        "alive_at": alive_at,
    }
    if ids == [] or not where["sources"] or not text.strip():
        return lambda: Nearest({})
    collection = _best_collection()
    future = _pool.submit(_search, collection, text, where)

    def wait() -> Nearest:
        try:
            return future.result(settings.MILVUS_SEARCH_TIMEOUT + PATIENCE)
        except TimeoutError:
            future.cancel()
            raise VectorsUnavailable("The search by vector took too long.") from None
        except CollectionBroken:
            successor = _best_collection()
            if successor != collection:  # A rebuild switched while we were embedding.
                return _search(successor, text, where)
            ask_for_check()
            raise

    return wait


def vectors_of(item_ids: Iterable[UUID]) -> tuple[dict[UUID, np.ndarray], str]:
    """Those of these items that have one, and whose they are. Raises `VectorsUnavailable`."""
    collection = _live_collection()
    return _vectors(collection, Entry.objects.filter(item_id__in=item_ids)), collection.model


def closest_to(
    item_ids: Iterable[UUID], *, end_user_id: UUID | None, source: str, limit: int
) -> dict[UUID, dict[UUID, float]]:
    """For each of these embedded items, the owner's others that are nearest, and how similar.

    Raises `VectorsUnavailable`.
    """
    collection = _live_collection()
    owned = Entry.objects.filter(end_user=end_user_id, source=source)
    vectors = _vectors(collection, owned.filter(item_id__in=item_ids))
    found = milvus.search(
        collection,
        [*vectors.values()],
        owner=owner_key(end_user_id),
        sources=[source],
        limit=limit + 1,
    )
    items = dict(owned.filter(id__in=set().union(*found)).values_list("id", "item_id"))
    closest = {}
    for item, cosines in zip(vectors, found, strict=True):
        near = zip(
            cosines, calibration.similarities(cosines.values(), collection.model), strict=True
        )
        closest[item] = {items[id]: float(each) for id, each in near if items.get(id, item) != item}
    return closest


def _vectors(collection: Collection, entries: QuerySet[Entry]) -> dict[UUID, np.ndarray]:
    """An item's first piece stands for it."""
    firsts = dict(entries.order_by("-id").values_list("item_id", "id"))
    rows = milvus.fetch(collection, list(firsts.values()), vectors=True)
    return {item: np.array(rows[id].vector) for item, id in firsts.items() if id in rows}


def _live_collection() -> Collection:
    collection = _best_collection()
    if not (collection and collection.live):
        raise VectorsUnavailable("The vector index is being built.")
    return collection


def _best_collection() -> Collection | None:
    """The live one or, if that was lost, the one being filled."""
    found = select(
        Collection,
        "SELECT id, tenant_id, live, model, identity, partitions, cells FROM search_collection "
        "WHERE tenant_id = %(tenant)s ORDER BY live DESC",
    )
    for successor in found[1:]:
        _load_ahead(successor.model)
    return found[0] if found else None


@cache
def _load_ahead(model: str) -> None:
    """Load the next model while its collection fills, so that no search waits at the switch."""
    _pool.submit(calibration.levels, embedder(model))


def _search(collection: Collection | None, text: str, where: dict[str, Any]) -> Nearest:
    if collection is None:
        milvus.is_lite()  # Nothing is embedded yet. If that is because Milvus is away, say so.
        return Nearest({})
    if not collection.live:
        raise VectorsUnavailable("The vector index is being rebuilt.")
    try:
        model = embedder(collection.model)
        if model.identity != collection.identity:
            raise CollectionBroken("The embedding model no longer gives the same vectors.")
        [vector] = model.queries([text])
    except EmbeddingUnavailable as error:
        raise VectorsUnavailable(str(error)) from error
    [cosines] = milvus.search(collection, [vector], **where)
    return Nearest(cosines, collection.model, vector)
