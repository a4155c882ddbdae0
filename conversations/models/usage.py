from datetime import UTC, datetime

from django.db import models
from django.utils.translation import gettext_lazy as _

from tenants.models import TenantModel

# When work is due that waits for the tenant to be allowed its model again, however long that takes.
PARKED = datetime(9000, 1, 1, tzinfo=UTC)


class ModelUsage(TenantModel):
    """A tenant's calls to the language model in one day. It holds no content and no customer."""

    day = models.DateField(_("day"))
    purpose = models.CharField(_("purpose"), max_length=32)
    model = models.CharField(_("model"), max_length=255)
    calls = models.PositiveIntegerField(_("calls"), default=0)
    prompt_tokens = models.PositiveBigIntegerField(_("prompt tokens"), default=0)
    completion_tokens = models.PositiveBigIntegerField(_("completion tokens"), default=0)

    class Meta:
        verbose_name = _("model usage")
        verbose_name_plural = _("model usage")
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "day", "purpose", "model"], name="one_usage_row_a_day"
            )
        ]
