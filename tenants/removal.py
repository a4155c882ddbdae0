"""Deleting rows in bulk, up to all of a tenant's."""

from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.models import QuerySet

from tenants.errors import Refused
from tenants.models import ApiKey, EndUser, RateWindow, Tenant, TenantModel, allow_log_deletion
from tenants.scope import current_tenant


def delete_rows(rows: QuerySet[Any]) -> int:
    """Delete in one statement. `delete()` would load each row to look for what depends on it.

    Foreign keys are checked at the commit, which therefore fails if a table was left out.
    """
    return rows._raw_delete(rows.db)


@transaction.atomic
def delete_tenant_rows(*, despite_holds: bool = False) -> None:
    """Delete the tenant in scope from Postgres. Its vectors are the caller's to drop."""
    tenant = Tenant.objects.filter(id=current_tenant().id)
    # Writers lock a customer and then, as they commit, the tenant. Another order would deadlock.
    held = sum(EndUser.objects.select_for_update().values_list("on_hold", flat=True))
    tenant.select_for_update().first()
    if held and not despite_holds:
        raise Refused(f"{held} of its customers are under a legal hold.", "on_hold")
    allow_log_deletion()
    delete_rows(RateWindow.objects.filter(key_id__in=ApiKey.objects.values("id")))
    delete_rows(RateWindow.objects.filter(key_id=current_tenant().id))  # Requests lock it second.
    for model in apps.get_models():
        if issubclass(model, TenantModel):
            delete_rows(model.objects.all())
    delete_rows(tenant)
