from celery import shared_task

from tenants.background import KINDS
from tenants.models import Tenant
from tenants.scope import tenant_scope


@shared_task
def sweep() -> None:
    """Find the work that no message announced: lost nudges, retries and timers."""
    for tenant in Tenant.objects.all():
        with tenant_scope(tenant):
            for kind in KINDS.values():
                kind.sweep()
