"""Removing a whole tenant."""

from django.db import transaction
from django.utils import timezone

from search.vectors.rebuild import drop_collections
from search.vectors.sync import writer_lock
from tenants import ledger
from tenants.removal import delete_tenant_rows
from tenants.scope import current_tenant


def delete_tenant(*, replaying: bool = False) -> None:
    """Destroy the tenant in scope with its collections, receipts and audit trail.

    If Milvus or the ledger fails, its rows stay, so that this can be run again.
    `replaying` repeats a removal after a restore. Any holds in the backup had been released.
    """
    with writer_lock(), transaction.atomic():
        delete_tenant_rows(despite_holds=replaying)
        drop_collections()
        if not replaying:
            tenant_id = current_tenant().id
            ledger.append(ledger.TenantErased(tenant_id=tenant_id, erased_at=timezone.now()))
