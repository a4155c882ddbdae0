import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tenants.models import AuditEvent, SameTenant, TenantModel
from tenants.sealing import unseal

# Each is the audit trail's action of that name, but for the last.
EVENTS = [
    *("memory.created", "memory.revised", "memory.superseded", "memory.completed"),
    *("memory.expired", "memory.archived", "memory.restored", "memory.deleted", "memory.purged"),
    *("words.forgotten", "session.deleted", "import.undone"),  # These take memories with them.
    *("person.linked", "person.unlinked", "link.undone"),  # These merge and move them.
    *("conflict.flagged", "conflict.settled", "conflict.dismissed"),
    *("deletion.filed", "deletion.approved", "deletion.rejected", "deletion.extended"),
    "erasure.completed",
]


class Webhook(TenantModel):
    url = models.TextField(_("address"))
    events = ArrayField(models.CharField(max_length=64), verbose_name=_("events"))
    sealed_secret = models.TextField(editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    # A receiver that fails is left alone for a while, however much it is owed.
    failures = models.PositiveIntegerField(default=0)  # In a row.
    resting_until = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("webhook")
        verbose_name_plural = _("webhooks")

    @property
    def secret(self) -> str | None:
        return unseal(self.sealed_secret, for_address=self.url)


class Delivery(TenantModel):
    """One event for one webhook. Like the audit trail, it holds only ids that Jide issued."""

    class Status(models.TextChoices):
        PENDING = "pending", _("Pending")
        DELIVERED = "delivered", _("Delivered")
        FAILED = "failed", _("Failed")

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    event = models.CharField(_("event"), max_length=64)
    object_id = models.UUIDField(_("object"))
    end_user_id = models.UUIDField(null=True)
    created_at = models.DateTimeField(_("time"))

    status = models.CharField(_("status"), max_length=16, choices=Status, db_default="pending")
    owed_since = models.DateTimeField(db_default=Now())
    due_at = models.DateTimeField(db_default=Now())
    attempts = models.PositiveIntegerField(_("attempts"), db_default=0)
    # Our words, never the receiver's.
    error = models.CharField(_("last error"), max_length=500, blank=True, db_default="")

    class Meta:
        verbose_name = _("delivery")
        verbose_name_plural = _("deliveries")
        constraints = [SameTenant("webhook")]
        indexes = [
            models.Index(fields=["tenant", "-created_at"], name="delivery_by_time"),
            models.Index(fields=["webhook", "-created_at"], name="delivery_by_webhook"),
            models.Index(
                fields=["webhook", "due_at", "created_at"],
                condition=Q(status="pending"),
                name="delivery_due",
            ),
            models.Index(fields=["tenant"], condition=Q(status="failed"), name="delivery_failed"),
        ]


class Announced(AuditEvent):
    """Every change writes the audit trail, so a trigger there owes the deliveries.

    They are then in the change's transaction, one row or a whole import, for no further query.
    A delivery's id follows from its event's, so one that a restore brings back has the same id.
    """

    class Meta:
        proxy = True
        triggers = [
            pgtrigger.Trigger(
                name="owe_deliveries",
                level=pgtrigger.Statement,
                when=pgtrigger.After,
                operation=pgtrigger.Insert,
                referencing=pgtrigger.Referencing(new="happened"),
                # Without the lock, deleting a webhook meanwhile would fail the change's commit.
                func="""
                    INSERT INTO webhooks_delivery
                        (id, tenant_id, webhook_id, event, object_id, end_user_id, created_at)
                    SELECT
                        left(encode(sha256(uuid_send(h.id) || uuid_send(w.id)), 'hex'), 32)::uuid,
                        w.tenant_id, w.id, event, h.object_id, h.end_user_id, h.created_at
                    FROM happened h
                    CROSS JOIN replace(h.action, 'deletion.completed', 'erasure.completed') event
                    JOIN webhooks_webhook w ON w.tenant_id = h.tenant_id AND event = ANY(w.events)
                    WHERE current_setting('jide.webhooks_muted', true) IS DISTINCT FROM 'on'
                    FOR KEY SHARE OF w;
                    RETURN NULL;
                """,
            )
        ]
