from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

MAX_DAYS = 36_500


def _period(label: Any, default: int | None = None, *, most: int = MAX_DAYS) -> Any:
    """A length of time, where empty means never."""
    validators = [MinValueValidator(1), MaxValueValidator(most)]
    return models.PositiveIntegerField(
        label, null=True, blank=True, default=default, validators=validators
    )


class RetentionPolicy(models.Model):
    """How long a tenant remembers. Expiry and archiving can be undone; only purges destroy.

    These are columns of the tenant, so that ranking and writing read them at no cost.
    Standing constraints have no lifetime: they hold until the customer lifts them.
    """

    preference_days = _period(_("preferences last (days)"))
    fact_days = _period(_("facts last (days)"))
    event_days = _period(_("events last (days)"))
    tool_experience_days = _period(_("tool experience lasts (days)"))
    task_days = _period(_("tasks last (days)"), 90)
    intent_minutes = _period(_("intents last (minutes)"), 30, most=MAX_DAYS * 24 * 60)

    half_life_days = _period(_("decay half-life (days)"), 90)
    archive_idle_days = _period(_("archive when idle for (days)"))
    archive_below_importance = models.FloatField(
        _("archive only below importance"),
        default=0.5,
        validators=[MinValueValidator(0), MaxValueValidator(1)],
    )

    purge_archived_days = _period(_("purge archived memories after (days)"))
    purge_versions_days = _period(_("purge old and expired versions after (days)"))
    purge_transcripts_days = _period(_("purge transcripts after (days)"))

    class Meta:
        abstract = True
