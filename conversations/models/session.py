from uuid import UUID

from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tenants.models import EndUser, SameTenant, TenantModel
from tenants.scope import current_tenant

UNCOMPARED = ~Q(compared_through=F("extraction_owed_through"))


class Session(TenantModel):
    """One conversation. Its messages are numbered from 1, and watermarks say what work is owed."""

    end_user = models.ForeignKey(
        EndUser, models.CASCADE, related_name="sessions", verbose_name=_("customer"), db_index=False
    )
    external_id = models.CharField(_("session id"), max_length=255)
    # If empty, the tenant's applies.
    window_tokens = models.PositiveIntegerField(_("window (tokens)"), null=True)
    created_at = models.DateTimeField(_("started"), default=timezone.now)
    last_message_at = models.DateTimeField(_("last message"), default=timezone.now)  # Its arrival.
    closed_at = models.DateTimeField(_("closed"), null=True)  # A new message opens it again.
    last_position = models.PositiveIntegerField(_("messages"), default=0)
    # Set once retention or a deletion takes words from it, which a resent history must not undo.
    trimmed = models.BooleanField(default=False)

    summary = models.JSONField(_("summary"), default=dict)
    # Under a model's summary: the one that there would be without a model.
    own_words = models.JSONField(default=dict)

    # For each kind of work: the last message done, the last one owed, and the tokens after that.
    summarized_through = models.PositiveIntegerField(default=0)
    summary_owed_through = models.PositiveIntegerField(default=0)
    unsummarized_tokens = models.PositiveBigIntegerField(default=0)
    extracted_through = models.PositiveIntegerField(default=0)
    extraction_owed_through = models.PositiveIntegerField(default=0)
    unread_tokens = models.PositiveBigIntegerField(default=0)
    # The last message that was compared with the customer's earlier ones. Owed with extraction.
    compared_through = models.PositiveIntegerField(default=0)

    # When a worker should next try, if anything is owed, and why the last try failed.
    due_at = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.CharField(_("last error"), max_length=500, blank=True)

    opened_as: UUID | None = None  # Not stored: the `LinkedId` that new messages come under.

    class Meta:
        verbose_name = _("session")
        verbose_name_plural = _("sessions")
        constraints = [
            SameTenant("end_user"),
            models.UniqueConstraint(fields=["end_user", "external_id"], name="one_session_an_id"),
        ]
        indexes = [
            models.Index(fields=["tenant", "-last_message_at"], name="session_by_activity"),
            models.Index(
                fields=["tenant", "due_at"], condition=Q(due_at__isnull=False), name="session_due"
            ),
            models.Index(
                fields=["tenant", "last_message_at"],
                condition=Q(unread_tokens__gt=0),
                name="session_unread",
            ),
            models.Index(fields=["tenant"], condition=UNCOMPARED, name="session_uncompared"),
        ]

    @property
    def window(self) -> int:
        return self.window_tokens or current_tenant().window_tokens


class FailedBatch(TenantModel):
    """Messages that the model failed on. The watermark passes them, so that later ones go on."""

    class Work(models.TextChoices):
        EXTRACTION = "extraction", _("Extraction")
        SUMMARY = "summary", _("Summary")

    session = models.ForeignKey(Session, models.CASCADE, related_name="failed_batches")
    work = models.CharField(_("work"), max_length=16, choices=Work)
    after = models.PositiveIntegerField(_("after message"))
    through = models.PositiveIntegerField(_("through message"))
    error = models.CharField(_("error"), max_length=500)  # Our words, never the model server's.
    created_at = models.DateTimeField(_("failed"), auto_now_add=True)
    requeued = models.BooleanField(_("to be run again"), default=False)

    class Meta:
        verbose_name = _("failed batch")
        verbose_name_plural = _("failed batches")
        constraints = [SameTenant("session")]
