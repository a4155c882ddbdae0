import uuid
from datetime import datetime

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memory.models.origin import Traced
from memory.models.status import Status, status_now
from tenants.models import EndUser, SameTenant, TenantModel

MAX_CONTENT = 20_000


class MemoryType(models.TextChoices):
    PREFERENCE = "preference", _("Preference")
    CONSTRAINT = "constraint", _("Constraint")
    FACT = "fact", _("Fact")
    EVENT = "event", _("Event")
    TASK = "task", _("Task")
    INTENT = "intent", _("Intent")
    TOOL_EXPERIENCE = "tool_experience", _("Tool experience")


class Speaker(models.TextChoices):
    CUSTOMER = "customer", _("The customer")
    BOT = "bot", _("The bot")  # A promise that it made in a chat.
    RECORD = "record", _("The tenant")  # Written on purpose: by API, tool, admin or import.


class Memory(Traced):
    """One lasting statement about a customer or, with no customer, for the whole tenant."""

    end_user = models.ForeignKey(
        EndUser,
        models.CASCADE,
        null=True,
        related_name="memories",
        verbose_name=_("customer"),
        db_index=False,
    )
    content = models.TextField(_("content"), max_length=MAX_CONTENT)
    fingerprint = models.UUIDField(editable=False)  # The same for two spellings of one statement.
    type = models.CharField(_("type"), max_length=16, choices=MemoryType, default=MemoryType.FACT)
    subject = models.CharField(_("subject"), max_length=255, blank=True)
    importance = models.FloatField(_("importance"), default=0.5)
    metadata = models.JSONField(_("metadata"), default=dict, blank=True)
    speaker = models.CharField(_("said by"), max_length=8, choices=Speaker, default=Speaker.RECORD)
    actor = models.CharField(_("written by"), max_length=200, editable=False)

    pinned = models.BooleanField(_("pinned"), default=False)  # It is in every context.
    # It was written to replace the memories of its subject, as it will those of an id linked later.
    replacing = models.BooleanField(default=False, db_default=False, editable=False)

    status = models.CharField(_("status"), max_length=16, choices=Status, default=Status.ACTIVE)
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    # Whether `expires_at` came from the tenant's lifetime for this type, and so follows the policy.
    expiry_from_policy = models.BooleanField(default=False, editable=False)
    # Times of saying, not of arrival: first said, last repeated, and when it ceased to be active.
    valid_from = models.DateTimeField(_("true from"))
    last_said_at = models.DateTimeField(_("last said"))
    valid_until = models.DateTimeField(_("true until"), null=True, editable=False)
    superseded_by = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="supersedes", editable=False
    )
    # Shared by a memory and all its past versions.
    lineage = models.UUIDField(default=uuid.uuid4, db_index=True, editable=False)
    # False while a search for memories that contradict this one is owed.
    compared = models.BooleanField(default=False, editable=False)
    # The memories that a model had before it as it wrote this one, and found no change in.
    read_beside = ArrayField(models.UUIDField(), default=list, editable=False)

    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)
    last_accessed_at = models.DateTimeField(_("last recalled"), null=True, editable=False)
    times_said = models.PositiveIntegerField(_("times said"), default=1, editable=False)
    times_recalled = models.PositiveIntegerField(_("times recalled"), default=0, editable=False)
    times_used = models.PositiveIntegerField(_("times used"), default=0, editable=False)
    times_wrong = models.PositiveIntegerField(_("times wrong"), default=0, editable=False)

    class Meta:
        verbose_name = _("memory")
        verbose_name_plural = _("memories")
        constraints = [
            SameTenant("end_user"),
            SameTenant("superseded_by"),
            models.UniqueConstraint(
                fields=["end_user", "fingerprint", "tenant", "subject"],
                condition=Q(status="active"),
                nulls_distinct=False,
                name="one_active_memory_a_statement",
            ),
            models.CheckConstraint(condition=Q(importance__range=(0, 1)), name="importance_0_to_1"),
            models.CheckConstraint(
                condition=~Q(status="active") | Q(valid_until=None, superseded_by=None),
                name="active_memory_has_not_ended",
            ),
        ]
        indexes = [
            models.Index(fields=["tenant", "-created_at"], name="memory_by_time"),
            models.Index(fields=["tenant", "type", "-created_at"], name="memory_by_type_and_time"),
            models.Index(
                fields=["tenant", "status", "-created_at"],
                condition=~Q(status="active"),
                name="memory_retired_by_time",
            ),
            models.Index(fields=["end_user", "type"], name="memory_by_type"),
            # A repeat is looked for among past versions too, which the unique constraint omits.
            models.Index(fields=["end_user", "fingerprint"], name="memory_by_statement"),
            models.Index(
                fields=["tenant", "type"], condition=Q(end_user=None), name="memory_shared"
            ),
            models.Index(
                fields=["tenant", "end_user"], condition=Q(pinned=True), name="memory_pinned"
            ),
            models.Index(fields=["tenant"], condition=Q(compared=False), name="memory_to_compare"),
            models.Index(
                fields=["tenant", "expires_at"],
                condition=Q(status="active"),
                name="memory_by_expiry",
            ),
        ]

    @property
    def recency(self) -> tuple[datetime, datetime]:
        """A key that puts memories in the order of saying."""
        return self.last_said_at, self.created_at

    @property
    def current_status(self) -> str:
        return status_now(self.status, self.expires_at)


class Citation(TenantModel):
    """The words of a message that a memory came from."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="citations", db_index=False)
    message = models.ForeignKey("conversations.Message", models.CASCADE, related_name="citations")
    quote = models.TextField(_("quote"))
    # The memory began here but has been corrected, so its fate is no longer that of these words.
    corrected = models.BooleanField(default=False)

    class Meta:
        constraints = [
            SameTenant("memory"),
            SameTenant("message"),
            models.UniqueConstraint(fields=["memory", "message"], name="one_citation_a_message"),
        ]


class Conflict(TenantModel):
    """Two memories that seem to contradict each other. It matters while both are active.

    Which one leads is not stored: it is the one that was said last.
    """

    end_user = models.ForeignKey(EndUser, models.CASCADE, null=True, related_name="+")
    first = models.ForeignKey(Memory, models.CASCADE, related_name="+", db_index=False)
    second = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(_("noticed"), auto_now_add=True)
    # Someone, or the model, decided that both hold. The row stays so as not to be flagged again.
    dismissed = models.BooleanField(default=False)
    # The model's turn at settling it: owed from `due_at`, and failed once only `error` is left.
    due_at = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.CharField(max_length=500, blank=True)

    class Meta:
        verbose_name = _("conflict")
        verbose_name_plural = _("conflicts")
        constraints = [
            SameTenant("end_user"),
            SameTenant("first"),
            SameTenant("second"),
            models.UniqueConstraint(fields=["first", "second"], name="one_conflict_a_pair"),
            models.CheckConstraint(
                condition=Q(first__lt=models.F("second")), name="pair_in_id_order"
            ),
        ]
        indexes = [
            models.Index(
                fields=["tenant", "-created_at"],
                condition=Q(dismissed=False),
                name="conflict_open_by_time",
            ),
            models.Index(
                fields=["tenant", "due_at"], condition=Q(due_at__isnull=False), name="conflict_due"
            ),
            models.Index(fields=["tenant"], condition=~Q(error=""), name="conflict_failed"),
        ]

    def in_order(self) -> list[Memory]:
        """The memory that was said earlier, and then the one that leads."""
        return sorted((self.first, self.second), key=lambda memory: memory.recency)

    @staticmethod
    def open_now() -> Q:
        return Status.ACTIVE.now("first__") & Status.ACTIVE.now("second__") & Q(dismissed=False)
