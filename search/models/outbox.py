from django.db import models
from django.utils import timezone

from tenants.models import TenantModel


class OutboxRow(TenantModel):
    """That Milvus may differ from Postgres about one entry. The writer looks up how."""

    id = models.BigAutoField(primary_key=True)  # type: ignore[assignment]
    # Not a foreign key: a deleted entry is owed the removal of its vector.
    entry_id = models.BigIntegerField(db_index=True)
    # Part of a large write, which waits for the turns of live conversations.
    bulk = models.BooleanField(default=False)
    attempts = models.PositiveIntegerField(default=0)
    # Empty once it has failed for good.
    due_at = models.DateTimeField(null=True, default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["tenant", "bulk", "id"], name="outbox_in_turn")]
