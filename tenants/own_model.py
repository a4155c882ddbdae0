"""Giving a tenant a language model of its own, in place of the operator's."""

import re
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from tenants import ledger
from tenants.addresses import validate_address
from tenants.audit import Actor
from tenants.errors import invalid
from tenants.models import Tenant
from tenants.models.tenant import DEFAULT_CONTEXT
from tenants.scope import current_tenant
from tenants.sealing import seal, unseal

MAX_KEY = 4000
NO_MODEL: dict[str, Any] = {
    "model_base_url": "",
    "model_name": "",
    "model_key": "",
    "model_context_tokens": DEFAULT_CONTEXT,
}
# The ledger holds no key, sealed or not. Its replay leaves this, which does not open: the model
# then waits for its key, and neither an older key nor the operator's model is used.
LOST_KEY = "lost"


def set_model(
    *,
    base_url: str,
    model: str,
    api_key: str | None = None,
    context_tokens: int = DEFAULT_CONTEXT,
    actor: Actor,
) -> None:
    """With no `api_key`, the stored one is kept if the address is the same, and else dropped."""
    validate_address(base_url, "base_url")
    if api_key and not re.fullmatch("[!-~]+", api_key):
        raise invalid("api_key", _("A key has only ASCII characters, and no spaces."), "invalid")
    columns: dict[str, Any] = {
        "model_base_url": base_url,
        "model_name": model,
        "model_context_tokens": context_tokens,
    }
    with transaction.atomic():
        tenant = _lock()
        if api_key is not None or base_url != tenant.model_base_url:
            columns["model_key"] = seal(api_key, for_address=base_url) if api_key else ""
        store(columns)
        facts = columns | ({"model_key": LOST_KEY} if api_key else {})
        ledger.record("model.set", tenant, actor=actor, facts=facts)


@transaction.atomic
def remove_model(*, actor: Actor) -> None:
    """From now on the tenant uses the operator's model, if there is one."""
    if (tenant := _lock()).has_own_model:
        store(NO_MODEL)
        ledger.record("model.removed", tenant, actor=actor, facts=NO_MODEL)


def own_key() -> str | None:
    """Empty if the model needs none, and None if it cannot be read."""
    tenant = current_tenant()
    return tenant.model_key and unseal(tenant.model_key, for_address=tenant.model_base_url)


def store(columns: dict[str, Any]) -> None:
    tenant = current_tenant()
    vars(tenant).update(columns)
    tenant.save(update_fields=columns)


def _lock() -> Tenant:
    tenant = current_tenant()
    locking = Tenant.objects.select_for_update(no_key=True)  # Other writers need not wait.
    tenant.refresh_from_db(fields=list(NO_MODEL), from_queryset=locking)
    return tenant
