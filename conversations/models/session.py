from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tenants.models import EndUser, SameTenant, TenantModel


class Session(TenantModel):
    """One conversation. Its messages are numbered from 1, and watermarks say how far work has got."""

    end_user = models.ForeignKey(
        EndUser, models.CASCADE, related_name="sessions", verbose_name=_("customer")
    )
    external_id = models.CharField(_("session id"), max_length=255)
    window_tokens = models.PositiveIntegerField(
        _("window (tokens)"), null=True
    )  # Else the tenant's.
    created_at = models.DateTimeField(_("started"), default=timezone.now)
    last_message_at = models.DateTimeField(_("last message"), default=timezone.now)  # Its arrival.
    closed_at = models.DateTimeField(_("closed"), null=True)  # A new message opens it again.
    last_position = models.PositiveIntegerField(_("messages"), default=0)
    # Set once retention or a deletion has taken words from it, which a resent history must not undo.
    trimmed = models.BooleanField(default=False)

    summary = models.JSONField(_("summary"), default=dict)
    summarized_through = models.PositiveIntegerField(default=0)
    extracted_through = models.PositiveIntegerField(default=0)

    class Meta:
        verbose_name = _("session")
        verbose_name_plural = _("sessions")
        constraints = [
            SameTenant("end_user"),
            models.UniqueConstraint(fields=["end_user", "external_id"], name="one_session_an_id"),
        ]
        indexes = [models.Index(fields=["tenant", "-last_message_at"], name="session_by_activity")]
