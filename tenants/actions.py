"""Making tenants, and deciding who may act for them."""

import copy
import hashlib
import secrets
from typing import Any

from django.db import IntegrityError, transaction

from tenants import audit, ledger
from tenants.audit import Actor
from tenants.models import ApiKey, Tenant
from tenants.models.access import Key
from tenants.models.policy import RetentionPolicy
from tenants.scope import current_tenant

SHOWN = 8  # Characters of a key's random part: enough to tell keys apart.
PREFIX_LENGTH = len("jide_") + SHOWN
LIMITS = ["requests_per_second", "monthly_tokens"]  # Only the operator changes these.
# The settings whose older values would store, destroy, open or spend what it was decided not to.
GUARDS = [
    *LIMITS,
    *("mask_cards_and_ids", "mask_contacts", "auto_approve_deletions", "require_second_factor"),
    *(field.name for field in RetentionPolicy._meta.fields),
]


@transaction.atomic
def create_tenant(name: str, *, actor: Actor, **settings: Any) -> Tenant:
    tenant = Tenant(name=name, **settings)
    tenant.full_clean()
    try:
        with transaction.atomic():
            tenant.save()
    except IntegrityError:  # Another request may have taken the name meanwhile.
        tenant.validate_unique()
        raise
    audit.record("tenant.created", tenant, actor=actor)
    return tenant


@transaction.atomic
def change_settings(*, actor: Actor, **changes: Any) -> Tenant:
    tenant = current_tenant()
    before = copy.copy(tenant)
    for name, value in changes.items():
        setattr(tenant, name, value)
    tenant.full_clean()
    tenant.save(update_fields=changes)
    guards = {name: getattr(tenant, name) for name in GUARDS if name in changes}
    changed = audit.changes(before, tenant, changes)
    ledger.record("tenant.changed", tenant, actor=actor, facts=guards, **changed)
    return tenant


@transaction.atomic
def create_key(role: str, *, name: str = "", actor: Actor) -> tuple[ApiKey, str]:
    key = ApiKey(role=role, name=name)
    secret = issue(key, "jide_")
    audit.record("key.created", key, actor=actor, role=role)
    return key, secret


@transaction.atomic
def revoke_key(key: ApiKey, *, actor: Actor) -> None:
    if key.revoked_at is None:
        key.revoked_at = ledger.now()
        key.save(update_fields=["revoked_at"])
        ledger.record("key.revoked", key, actor=actor)


def issue(key: Key, start: str) -> str:
    """Save a new key. Its secret is returned this once; only a digest is kept."""
    secret = start + secrets.token_urlsafe(32)
    key.prefix, key.digest = secret[: len(start) + SHOWN], digest(secret)
    key.clean_fields(exclude=["revoked_at"])
    key.save()
    return secret


def digest(secret: str) -> str:
    # A key is 256 random bits, so a slow password hash would add nothing but delay.
    return hashlib.sha256(secret.encode()).hexdigest()
