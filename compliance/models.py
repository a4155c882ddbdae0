import json
from collections.abc import Iterable

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memory.models.origin import Traced
from tenants.models import EndUser, Regime, SameTenant, TenantModel

MAX_REASON = 2000


class Stage(models.TextChoices):
    PENDING = "pending", _("Pending")
    HELD = "held", _("Approved, under a legal hold")
    ERASING = "erasing", _("Erasing")  # The rows are gone; the vectors and the receipt are owed.
    COMPLETED = "completed", _("Completed")
    REJECTED = "rejected", _("Rejected")


WAITING = (Stage.PENDING, Stage.HELD)
UNFINISHED = (*WAITING, Stage.ERASING)


class PersonRecord(TenantModel):
    """A record that outlives the person it is about. Erasure blanks the fields in `IDENTIFYING`."""

    IDENTIFYING: tuple[str, ...] = ("user_id", "reason")
    IN_LEDGER: tuple[str, ...] = ("person_hash",)

    user_id = models.CharField(_("customer id"), max_length=255, blank=True)
    person_hash = models.CharField(max_length=64, db_index=True, editable=False)
    end_user_id = models.UUIDField(null=True, editable=False)  # As the audit trail knows them.
    # Once they are erased: for the hash of each id that was linked, its key in the audit trail.
    linked = models.JSONField(default=dict, db_default={}, editable=False)
    reason = models.TextField(_("reason"), max_length=MAX_REASON, blank=True)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        abstract = True

    @property
    def facts(self) -> dict[str, object]:
        """Its state as the ledger has it: without the id, or anything that staff wrote."""
        return {name: getattr(self, name) for name in self.IN_LEDGER}


class DeletionRequest(PersonRecord):
    """A person's wish to be erased. `reason` says why it was rejected, if it was."""

    IDENTIFYING = (*PersonRecord.IDENTIFYING, "extension_reason")
    IN_LEDGER = (
        *(*PersonRecord.IN_LEDGER, "status", "regime", "received_at", "due_at"),
        *("extended_at", "decided_by", "decided_at"),
    )

    status = models.CharField(_("status"), max_length=16, choices=Stage, default=Stage.PENDING)
    known = models.BooleanField(_("customer was known"), default=True)
    regime = models.CharField(_("regime"), max_length=8, choices=Regime)
    received_at = models.DateTimeField(_("received"))
    due_at = models.DateTimeField(_("due"))
    extension_reason = models.TextField(_("why extended"), max_length=MAX_REASON, blank=True)
    extended_at = models.DateTimeField(_("extended"), null=True)
    filed_by = models.CharField(_("filed by"), max_length=200)
    decided_by = models.CharField(_("decided by"), max_length=200, blank=True)
    decided_at = models.DateTimeField(_("decided"), null=True)

    erased_at = models.DateTimeField(_("erased"), null=True)
    counts = models.JSONField(default=dict)
    error = models.CharField(_("waiting for"), max_length=500, blank=True)
    completed_at = models.DateTimeField(_("completed"), null=True)
    receipt = models.JSONField(_("receipt"), null=True)

    class Meta:
        verbose_name = _("deletion request")
        verbose_name_plural = _("deletion requests")
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "person_hash"],
                condition=Q(status__in=WAITING),
                name="one_waiting_request_a_person",
            ),
            models.CheckConstraint(
                condition=Q(status__in=WAITING) | Q(user_id=""),
                name="only_waiting_requests_name_anyone",
            ),
        ]
        indexes = [
            models.Index(fields=["tenant", "status", "due_at"], name="request_by_status"),
            models.Index(fields=["tenant", "-completed_at"], name="request_by_completion"),
            GinIndex(fields=["linked"], name="request_by_linked_id"),
        ]

    @property
    def overdue(self) -> bool:
        return self.status in UNFINISHED and self.due_at < timezone.now()

    @staticmethod
    def overdue_now() -> Q:
        return Q(status__in=UNFINISHED, due_at__lt=timezone.now())


class LegalHold(PersonRecord):
    """One matter for which a person's data must be kept. They are held while any is in force."""

    IN_LEDGER = (*PersonRecord.IN_LEDGER, "released_by", "released_at")

    placed_by = models.CharField(_("placed by"), max_length=200)
    released_by = models.CharField(_("released by"), max_length=200, blank=True)
    released_at = models.DateTimeField(_("released"), null=True)

    class Meta:
        verbose_name = _("legal hold")
        verbose_name_plural = _("legal holds")
        indexes = [GinIndex(fields=["linked"], name="hold_by_linked_id")]


class PolicyChange(TenantModel):
    """That a change of the retention policy has yet to reach what is already stored."""

    types = ArrayField(models.CharField(max_length=16))  # Those whose lifetime changed.


class Import(TenantModel):
    """What an import stored, so that it can be undone. It holds our own ids, and no text."""

    kind = models.CharField(max_length=16)
    actor = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)
    count = models.PositiveIntegerField(default=0)
    ids = ArrayField(models.UUIDField(), default=list)  # Of the row that each line became.
    # For the id of each older row that it changed, the dates and counts that this had before.
    earlier_values = models.JSONField(default=dict)

    def keep_values(self, row: TenantModel, names: Iterable[str]) -> None:
        values = {name: getattr(row, name) for name in names}
        self.earlier_values[str(row.id)] = json.loads(json.dumps(values, default=str))


class ImportTrace(Traced):
    """A hash of a customer's imported words, by which they are known once they are deleted."""

    class Kind(models.TextChoices):
        MEMORY = "memory"
        TRIPLE = "triple"
        CLAUSE = "clause"  # One that was hidden in a message when its import was undone.

    end_user = models.ForeignKey(EndUser, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=16, choices=Kind)
    fingerprint = models.UUIDField(db_index=True)
    said_at = models.DateTimeField(null=True, db_index=True)  # Of a clause's message.
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [SameTenant("end_user")]
