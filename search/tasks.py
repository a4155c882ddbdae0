from contextlib import suppress

from django.conf import settings
from django.db.models import Q, QuerySet

from search import milvus
from search.milvus import VectorsUnavailable
from search.models import Collection
from search.vectors import compaction, outbox, rebuild, sync, writer
from tenants.background import KINDS, enqueue, register, tenant_task
from tenants.locks import try_lock


@tenant_task
def write_vectors() -> None:
    if (again := writer.take_turn()) is None:
        return
    if again:
        enqueue(outbox.TASK)  # At the back of the queue, behind the other tenants.
    for kind in ("comparisons", "later words"):  # They wait for new vectors.
        KINDS[kind].sweep()


@tenant_task
def flush_vectors() -> None:
    with suppress(VectorsUnavailable):  # The next sweep asks again.
        writer.tidy()


@tenant_task
def compact_vectors() -> None:
    with try_lock(sync.LOCK) as taken, suppress(VectorsUnavailable):
        if taken:
            compaction.request_due()


def sweep() -> None:
    found = rebuild.collections()
    for collection in found:
        # The setting has caught up with `jide reindex`, and rules again from now on.
        if collection.pinned_against and collection.model == settings.EMBEDDING_MODEL:
            Collection.objects.filter(id=collection.id).update(pinned_against="")
    if writer.has_work(found):
        enqueue(outbox.TASK)
    elif any(collection.unflushed for collection in found):
        enqueue("search.tasks.flush_vectors")
    if any(collection.compactions_owed for collection in found) and compaction.due().exists():
        enqueue(compaction.TASK)


def _in_need() -> QuerySet[Collection]:
    """Those that a sweep should not leave for their turn."""
    suspect = Q(checked_at=None)
    if started_at := milvus.started_at():
        suspect |= Q(checked_at__lt=started_at)
    outdated = ~Q(model=settings.EMBEDDING_MODEL) & ~Q(pinned_against=settings.EMBEDDING_MODEL)
    return Collection.objects.filter(suspect | outdated | Q(walk_left__gt=0) | Q(unflushed__gt=0))


register(
    "vectors",
    sweep=sweep,
    backlog=writer.backlog,
    retry=outbox.retry_failed,
    due=[outbox.due, _in_need],
)
