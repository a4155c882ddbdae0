from uuid import UUID

from memory import usage
from tenants.background import tenant_task


@tenant_task
def record_recalls(*memory_ids: str) -> None:
    usage.record_recalls(map(UUID, memory_ids))
