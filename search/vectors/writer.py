"""A tenant's one writer to Milvus: what it does next, and how much it has left to do."""

import logging
import time
from collections.abc import Iterator

from django.conf import settings
from django.db.models import Max

from search.embedding import EmbeddingUnavailable, embedder
from search.milvus import CollectionBroken, VectorsUnavailable
from search.models import Collection
from search.vectors import outbox, rebuild, sync
from tenants.background import Backlog
from tenants.locks import try_lock

logger = logging.getLogger(__name__)

BATCH = 64
TURN_SECONDS = 1.0
# A batch costs as much as five rows. So while rows come as fast as it writes, the writer waits.
GATHER_SECONDS = 0.1


def take_turn() -> bool | None:
    """Work for a short while. True if the task should come again soon, None if another is at it."""
    deadline = time.monotonic() + TURN_SECONDS
    with try_lock(sync.LOCK) as taken:
        if not taken:
            return None
        try:
            while step():
                if time.monotonic() > deadline:
                    return True
                if 0 < outbox.count_due(BATCH) < BATCH:
                    time.sleep(GATHER_SECONDS)
        except VectorsUnavailable as error:
            logger.warning("Vectors wait for a later sweep. %s", str(error))
            return False
    # The task for a row that came just before we let go would have found the lock taken.
    return bool(outbox.count_due(1))


def step() -> bool:
    """Do a bounded piece of what is owed, holding the lock. False if there was nothing."""
    try:
        found = rebuild.collections()
        # Both, so that neither an import nor a rebuild starves the other.
        return _plan(found) or any([_write_batch(found), _is_walking(found) and _walk()])
    except CollectionBroken:
        rebuild.ask_for_check()
        raise
    except EmbeddingUnavailable as error:
        raise VectorsUnavailable(str(error)) from error


def tidy() -> None:
    """Flush the last few rows of a tenant that has gone quiet."""
    with try_lock(sync.LOCK) as taken:
        for collection in rebuild.collections() if taken else []:
            sync.flush(collection)


def catch_up() -> Iterator[int]:
    """Finish any rebuild and all that is due now, yielding how much is left before each step."""
    last = outbox.due().aggregate(id=Max("id"))["id"] or 0
    while left := _upkeep() + outbox.due().filter(id__lte=last).count():
        yield left
        with sync.writer_lock():  # For one step, so that an erasure need not wait for the end.
            step()


def backlog() -> Backlog:
    return Backlog(outbox.waiting().count() + _upkeep(), outbox.failures())


def has_work(found: list[Collection]) -> bool:
    return (
        any(each.walk_left or rebuild.is_due_a_check(each) for each in found)
        or _model_changed(found)
        or outbox.due().exists()
    )


def _upkeep() -> int:
    found = rebuild.collections()
    return sum(each.walk_left + rebuild.is_suspect(each) for each in found) + _model_changed(found)


def _model_changed(found: list[Collection]) -> bool:
    return bool(found) and found[-1].model != rebuild.wanted_model(found[-1])


def _plan(found: list[Collection]) -> bool:
    """Begin a rebuild or a check if one is called for."""
    if not found:
        if owed := outbox.due().exists():
            rebuild.begin(settings.EMBEDDING_MODEL)
        return owed
    newest = found[-1]
    if _model_changed(found):
        rebuild.begin(rebuild.wanted_model(newest))
        return True
    for collection in found:
        if not _has_its_model(collection, needed=collection is newest):
            rebuild.replace(collection)
            return True
        if rebuild.is_due_a_check(collection):
            rebuild.start_check(collection)
            return True
    if worn := newest.live and rebuild.is_worn(newest):
        rebuild.renew(newest)
    return worn


def _has_its_model(collection: Collection, *, needed: bool) -> bool:
    try:
        return embedder(collection.model).identity == collection.identity
    except EmbeddingUnavailable:
        if needed:
            raise
        return False


def _write_batch(found: list[Collection]) -> bool:
    rows = outbox.next_batch(BATCH)
    if not (rows and found):
        return bool(rows)  # They came just now, and the next step makes their collection.
    entry_ids = list({row.entry_id for row in rows})
    refused: set[int] = set()
    for collection in found:
        try:
            refused |= sync.write(collection, entry_ids, donor=found[0], more=len(rows) == BATCH)
        except EmbeddingUnavailable:
            if collection.model != found[-1].model:
                # A model that is on its way out must not hold up the one that replaces it.
                rebuild.replace(collection)
                continue
            outbox.postpone(rows, may_fail=False)
            raise
    outbox.postpone([row for row in rows if row.entry_id in refused], may_fail=True)
    outbox.strike_off(row for row in rows if row.entry_id not in refused)
    return True


def _is_walking(found: list[Collection]) -> bool:
    return bool(found and found[-1].walk_left)


def _walk() -> bool:
    found = rebuild.collections()  # Anew, since a batch may have replaced one.
    if not _is_walking(found):
        return False
    if found[-1].live:
        rebuild.check_page(found[-1])
    else:
        rebuild.fill_page(found[-1], found[0] if found[0].live else None)
    return True
