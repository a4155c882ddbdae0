from uuid import UUID

from memory import usage
from memory.conflicts.detection import compare_some, uncompared
from memory.lifecycle import owe_comparison
from tenants.background import Backlog, register, tenant_task
from tenants.locks import try_lock


@tenant_task
def compare() -> None:
    with try_lock("compare memories") as free:
        more = free and compare_some()
    if more:
        owe_comparison()  # At the back of the queue, behind the other tenants.


@tenant_task
def record_recalls(*memory_ids: str) -> None:
    usage.record_recalls(map(UUID, memory_ids))


def sweep() -> None:
    if uncompared().exists():
        owe_comparison()


register("comparisons", sweep=sweep, backlog=lambda: Backlog(pending=uncompared().count()))
