"""Removing a whole tenant."""

from django.apps import apps
from django.db import transaction
from django.utils import timezone

from compliance.inventory import delete_rows
from search.rebuild import drop_collections
from search.sync import writer_lock
from tenants import ledger
from tenants.errors import Refused
from tenants.models import ApiKey, EndUser, RateWindow, Tenant, TenantModel, allow_log_deletion
from tenants.scope import current_tenant


def delete_tenant(*, replaying: bool = False) -> None:
    """Destroy the tenant in scope with its collections, receipts and audit trail.

    `replaying` repeats a removal after a restore. Any holds in the backup had been released.
    """
    tenant = Tenant.objects.filter(id=current_tenant().id)
    with writer_lock(), transaction.atomic():
        # Writers lock a customer and then, as they commit, the tenant. So we do the same.
        people = list(EndUser.objects.select_for_update().values_list("on_hold", flat=True))
        tenant.select_for_update().get()
        if any(people) and not replaying:
            raise Refused(f"{sum(people)} of its customers are under a legal hold.")
        drop_collections()
        allow_log_deletion()
        delete_rows(RateWindow.objects.filter(key_id__in=ApiKey.objects.values("id")))
        for model in apps.get_models():
            if issubclass(model, TenantModel):
                delete_rows(model.objects.all())
        tenant.delete()
        if not replaying:
            ledger.append(ledger.TenantErased(tenant=current_tenant().id, erased_at=timezone.now()))
