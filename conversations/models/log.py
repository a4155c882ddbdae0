"""What was said."""

from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from conversations.models.session import Session
from tenants.models import EndUser, SameTenant, TenantModel, append_only


class Message(TenantModel):
    """One message as it was posted, after masking. It is never rewritten."""

    ROLES = ("system", "developer", "user", "assistant", "tool")

    end_user = models.ForeignKey(EndUser, models.CASCADE, related_name="+")
    session = models.ForeignKey(Session, models.CASCADE, related_name="messages", db_index=False)
    position = models.PositiveIntegerField()
    external_id = models.CharField(max_length=255, null=True)  # noqa: DJ001 (many may have none)
    role = models.CharField(_("role"), max_length=16)
    body = models.JSONField()  # In OpenAI's chat format.
    tokens = models.PositiveIntegerField()  # What it takes of a context's budget.
    metadata = models.JSONField(_("metadata"), default=dict)
    created_at = models.DateTimeField(_("said"))
    # Seconds east of UTC that the caller gave with the time. Empty means the tenant's zone.
    utc_offset = models.IntegerField(null=True)
    received_at = models.DateTimeField(_("received"), default=timezone.now)
    came_under = models.UUIDField(null=True)  # See `LinkedId`.

    class Meta:
        verbose_name = _("message")
        verbose_name_plural = _("messages")
        constraints = [
            SameTenant("end_user"),
            SameTenant("session"),
            models.UniqueConstraint(fields=["session", "position"], name="one_message_a_position"),
            models.UniqueConstraint(
                # Two sessions that a link has made one may each have used the id.
                fields=["session", "external_id", "came_under"],
                condition=models.Q(external_id__isnull=False),
                nulls_distinct=False,
                name="one_message_an_id",
            ),
        ]
        indexes = [models.Index(fields=["tenant", "created_at"], name="message_by_time")]
        # An import may bring what was said earlier, and a link makes two customers one.
        triggers = append_only("position", "session", "end_user", "came_under")

    @property
    def visible_body(self) -> dict[str, Any] | None:
        """What bots and models may see of it."""
        return getattr(self, "redaction", self).body


class Redaction(TenantModel):
    """What bots and models may still see of a message: the log itself stays as it was said.

    A message is redacted when it states a deleted memory, or when a chat's turn is retracted.
    """

    message = models.OneToOneField(Message, models.CASCADE, related_name="redaction")
    body = models.JSONField(null=True)  # None hides the whole message.
    tokens = models.PositiveIntegerField(default=0)
    # The clauses behind purged memories. Bots are not told them, but the transcript keeps them.
    purged = models.JSONField(default=list)

    class Meta:
        constraints = [SameTenant("message")]
