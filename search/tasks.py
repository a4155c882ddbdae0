from contextlib import suppress

from django.conf import settings

from search import outbox, writer
from search.milvus import VectorsUnavailable
from search.models import Collection
from tenants.background import nudge, register, tenant_task


@tenant_task
def write_vectors() -> None:
    if writer.take_turn():
        nudge(outbox.TASK)  # At the back of the queue, behind the other tenants.


@tenant_task
def flush_vectors() -> None:
    with suppress(VectorsUnavailable):  # The next sweep asks again.
        writer.tidy()


def sweep() -> None:
    # The setting has caught up with `jide reindex --model`, and rules again from now on.
    Collection.objects.filter(model=settings.EMBEDDING_MODEL).exclude(overrides="").update(
        overrides=""
    )
    if writer.has_work():
        nudge(outbox.TASK)
    elif Collection.objects.filter(unflushed__gt=0).exists():
        nudge("search.tasks.flush_vectors")


register("vectors", sweep=sweep, backlog=writer.backlog, retry=outbox.retry_failed)
