"""Making Milvus agree with Postgres about some entries. The caller holds the writer's lock."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from django.db import transaction

from search import milvus
from search.embedding import EmbeddingUnavailable, embedder
from search.milvus.rows import Row
from search.models import Collection, Entry
from tenants import prepared
from tenants.holds import HELD
from tenants.locks import lock_for_transaction, try_lock
from tenants.scope import select_values

LOCK = "vectors"
# Lite converts each unflushed row anew for every search, but a flush makes searches wait.
MAX_UNFLUSHED = 32
MAX_UNFLUSHED_IN_BULK = 192  # A flush costs more than writing a batch.
# Nobody searches a collection while it fills, and each flush visits all of its partitions.
MAX_UNFLUSHED_WHILE_FILLING = 1024

_HELD = """
    SELECT id FROM tenants_enduser
    WHERE tenant_id = %(tenant)s AND id = ANY(%(owners)s::uuid[]) AND on_hold
"""


@contextmanager
def writer_lock() -> Iterator[None]:
    """Wait to become the tenant's writer."""
    with ExitStack() as held:
        # Queue for the lock in a transaction, then keep it beyond, so that each step can commit.
        with transaction.atomic():
            lock_for_transaction(LOCK)
            held.enter_context(try_lock(LOCK))
        yield


def write(
    collection: Collection,
    entry_ids: Sequence[int],
    *,
    donor: Collection | None = None,
    more: bool = False,
) -> set[int]:
    """Write or delete these entries' rows. Returns the entries that the model refused.

    A vector is embedded only if `donor`, or else the collection itself, does not have it already.
    `more` says that another write follows at once.
    """
    if donor is None or donor.identity != collection.identity:
        donor = collection
    found = prepared.load(Entry, "id = ANY(%(ids)s::bigint[])", defer="terms", ids=list(entry_ids))
    entries = {entry.id: entry for entry in found}
    rows = [Row.of(entry) for entry in entries.values()]
    known = milvus.fetch(donor, list(entries), vectors=True, latest=False)
    # An id names other text only after Postgres was restored from a backup.
    outdated = [row.id for row in rows if row.id in known and known[row.id].digest != row.digest]
    vectors = {id: row.vector for id, row in known.items() if id not in outdated}

    # No model may see what a legal hold covers. Its release owes these entries again.
    held = select_values(_HELD, owners=list({e.end_user_id for e in found if e.end_user_id}))
    skipped = {*vectors, *(entry.id for entry in found if entry.end_user_id in held)}
    passages = {id: entry.passage() for id, entry in entries.items() if id not in skipped}
    embedded = _embed(collection.model, list(dict.fromkeys(passages.values())))
    vectors |= {id: embedded[passage] for id, passage in passages.items() if passage in embedded}

    gone = [*(set(entry_ids) - entries.keys()), *outdated]
    ready = [row for row in rows if row.id in vectors]
    for row in ready:
        row.vector = vectors[row.id]
    milvus.delete(collection, gone)
    milvus.put(collection, ready)
    _note(collection, written=len(ready), deleted=len(gone), more=more)
    return passages.keys() - vectors.keys()


def differing(collection: Collection, entry_ids: Sequence[int]) -> set[int]:
    """Those of these entries whose rows are missing or wrong."""
    stored = milvus.fetch(collection, entry_ids)
    entries = Entry.objects.defer("terms").filter(id__in=entry_ids).exclude(HELD)
    return {entry.id for entry in entries if stored.get(entry.id) != Row.of(entry)}


def flush(collection: Collection) -> None:
    if collection.unflushed:
        milvus.flush(collection)
        collection.change(unflushed=0)


def _note(collection: Collection, *, written: int, deleted: int, more: bool) -> None:
    if not collection.on_lite:
        return
    collection.change(
        written=collection.written + written,
        deleted=collection.deleted + deleted,
        unflushed=collection.unflushed + written + deleted,
    )
    most = MAX_UNFLUSHED_IN_BULK if more else MAX_UNFLUSHED
    if collection.unflushed >= (most if collection.live else MAX_UNFLUSHED_WHILE_FILLING):
        flush(collection)


def _embed(model: str, passages: list[str]) -> dict[str, Sequence[float]]:
    """Leaves out any passage that the model refuses, so that it holds up no other."""
    if not passages:
        return {}
    try:
        return dict(zip(passages, embedder(model).passages(passages).tolist(), strict=True))
    except EmbeddingUnavailable:
        embedder(model).passages(["Hello"])  # Raises if the fault is the model's, not a passage's.
    if len(passages) == 1:
        return {}
    half = len(passages) // 2
    return _embed(model, passages[:half]) | _embed(model, passages[half:])
