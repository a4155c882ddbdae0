from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models

from tenants.models import TenantModel


def name_prefix(tenant_id: UUID) -> str:
    return f"jide_{tenant_id.hex}_"


class Collection(TenantModel):
    """A Milvus collection: the live one that searches use, or one being filled to replace it."""

    live = models.BooleanField(default=False)
    model = models.TextField()
    identity = models.TextField()
    # After `jide reindex --model`: the setting that the choice stands against until it changes.
    pinned_against = models.TextField(blank=True)
    # How many partitions share the customers on Milvus Lite. Zero on a server, which needs none.
    partitions = models.PositiveIntegerField()
    # On Lite, for each partition that has been sorted: the fields of its `Cells`.
    cells = models.JSONField(default=dict)

    # Running counts, which only tell when upkeep is worth it.
    written = models.PositiveBigIntegerField(default=0)
    surveyed = models.PositiveBigIntegerField(default=0)  # `written`, when sizes were last read.
    deleted = models.PositiveBigIntegerField(default=0)
    unflushed = models.PositiveIntegerField(default=0)
    # The partitions on Lite whose files may still hold deleted vectors.
    unpurged = ArrayField(models.TextField(), default=list)
    # On a server: how many more compactions to ask for, and how the last request went.
    compactions_owed = models.PositiveSmallIntegerField(default=0)
    compacted_at = models.DateTimeField(null=True)
    compaction_refused = models.BooleanField(default=False)

    # A walk over the tenant's entries fills a new collection, or checks the live one. It has got
    # as far as this entry of this owner.
    walk_owner = models.UUIDField(null=True)
    walk_entry = models.BigIntegerField(default=0)
    walk_left = models.PositiveBigIntegerField(default=0)
    # When the last walk began. Emptied by whoever finds something wrong, to ask for a check.
    checked_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "live"], name="one_live_and_one_filling")
        ]

    @property
    def name(self) -> str:
        return name_prefix(self.tenant_id) + self.id.hex[:12]

    @property
    def on_lite(self) -> bool:
        return self.partitions > 0

    def change(self, **fields: object) -> None:
        """Save only these fields, since a search may empty `checked_at` at any moment."""
        for field, value in fields.items():
            setattr(self, field, value)
        self.save(update_fields=fields)
