"""Who may act for a tenant: programs hold keys, and people hold memberships."""

import uuid

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from tenants.models.base import TenantModel


class Role(models.TextChoices):
    BOT = "bot", _("Bot")
    ADMIN = "admin", _("Tenant admin")
    COMPLIANCE = "compliance", _("Compliance")
    VIEWER = "viewer", _("Viewer")


class Key(models.Model):
    name = models.CharField(_("name"), max_length=100, blank=True)
    prefix = models.CharField(_("key begins"), max_length=16, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    revoked_at = models.DateTimeField(_("revoked"), null=True, editable=False)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.prefix}…"

    @property
    def label(self) -> str:
        return f"{self.name} {self}".strip()


class ApiKey(Key, TenantModel):
    ROLES = (Role.BOT, Role.ADMIN, Role.COMPLIANCE)

    role = models.CharField(_("role"), max_length=16, choices=[(r.value, r.label) for r in ROLES])

    class Meta:
        verbose_name = _("API key")
        verbose_name_plural = _("API keys")
        # The audit trail and `jide revoke_key` name a key by how it begins.
        constraints = [
            models.UniqueConstraint(fields=["tenant", "prefix"], name="one_key_a_prefix")
        ]


class OperatorKey(Key):
    """Manages tenants and their keys, and opens none of a tenant's own routes."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_by = models.CharField(max_length=200, editable=False)
    revoked_by = models.CharField(max_length=200, blank=True, editable=False)

    class Meta:
        verbose_name = _("operator key")
        verbose_name_plural = _("operator keys")
        constraints = [models.UniqueConstraint(fields=["prefix"], name="one_operator_key_a_prefix")]


class RateWindow(models.Model):
    """How many requests a key, or a tenant with a limit, has made this second in all processes.

    The table is unlogged, so that counting never waits for the disk.
    """

    key_id = models.UUIDField(primary_key=True)  # Or the tenant's id.
    second = models.BigIntegerField()
    requests = models.IntegerField()


class Membership(TenantModel):
    ROLES = (Role.ADMIN, Role.COMPLIANCE, Role.VIEWER)

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("account")
    )
    role = models.CharField(_("role"), max_length=16, choices=[(r.value, r.label) for r in ROLES])
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name = _("member")
        verbose_name_plural = _("members")
        constraints = [models.UniqueConstraint(fields=["tenant", "user"], name="one_role_a_tenant")]
