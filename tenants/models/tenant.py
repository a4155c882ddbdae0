import secrets
import uuid
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from tenants.models.policy import RetentionPolicy

MIN_WINDOW, MAX_WINDOW = 200, 1_000_000
MIN_CONTEXT, DEFAULT_CONTEXT, MAX_CONTEXT = 4000, 16_000, 10_000_000


@cache  # Finding them opens several hundred files.
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime"})  # That one differs by server.


def validate_time_zone(name: str) -> None:
    if name not in time_zones():
        raise ValidationError(_("Give a time zone by its IANA name, such as Asia/Shanghai."))


class Regime(models.TextChoices):
    GDPR = "gdpr", "GDPR"
    PIPL = "pipl", "PIPL"
    CCPA = "ccpa", "CCPA"
    CUSTOM = "custom", _("Custom")


class Tenant(RetentionPolicy):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(_("name"), max_length=100, unique=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    time_zone = models.CharField(
        _("time zone"), max_length=64, default="UTC", validators=[validate_time_zone]
    )

    window_tokens = models.PositiveIntegerField(
        _("session window (tokens)"),
        default=8000,
        validators=[MinValueValidator(MIN_WINDOW), MaxValueValidator(MAX_WINDOW)],
    )
    always_remember = models.TextField(_("what to remember"), max_length=2000, blank=True)
    never_remember = models.TextField(_("what never to remember"), max_length=2000, blank=True)
    mask_cards_and_ids = models.BooleanField(_("mask card and ID numbers"), default=True)
    mask_contacts = models.BooleanField(_("mask phones and e-mail addresses"), default=False)

    require_second_factor = models.BooleanField(_("require a second factor"), default=False)
    requests_per_second = models.PositiveIntegerField(
        _("requests a second"), null=True, blank=True, validators=[MinValueValidator(1)]
    )

    regime = models.CharField(_("usual regime"), max_length=8, choices=Regime, default=Regime.GDPR)
    auto_approve_deletions = models.BooleanField(_("approve deletions at once"), default=False)
    # Keys the hashes that stand for erased people. It is kept with the data and not derived from
    # SECRET_KEY, so that receipts can still be found after that secret is rotated.
    hash_key = models.CharField(max_length=64, default=secrets.token_hex, editable=False)

    # Its own language model, if it has one. Every request loads these with its key, at no cost.
    model_base_url = models.TextField(blank=True, editable=False)
    model_name = models.CharField(max_length=255, blank=True, editable=False)
    model_key = models.TextField(blank=True, editable=False)  # Sealed.
    model_context_tokens = models.PositiveIntegerField(default=DEFAULT_CONTEXT, editable=False)
    # The operator's limit, on whichever model the tenant uses. Empty means none.
    monthly_tokens = models.PositiveBigIntegerField(
        _("model tokens a month"), null=True, blank=True
    )

    class Meta:
        verbose_name = _("tenant")
        verbose_name_plural = _("tenants")

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def has_own_model(self) -> bool:
        return bool(self.model_base_url)

    @property
    def has_model(self) -> bool:
        return self.has_own_model or settings.LLM_MODEL != "none"
