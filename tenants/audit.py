"""Writing the audit trail."""

from typing import NewType
from uuid import UUID

from tenants.models import AuditEvent, EndUser, Tenant, TenantModel

# "key:jide_Ab3xY9kQ", "staff:alice", or one of the two below.
Actor = NewType("Actor", str)
SYSTEM = Actor("system")
OPERATOR = Actor("operator")  # Whoever runs `jide` on the server.


def event(
    action: str, target: Tenant | TenantModel, *, actor: Actor, **details: object
) -> AuditEvent:
    """An unsaved event, for `bulk_create`. Details are counts, ids and field names, never text."""
    return AuditEvent(
        tenant_id=target.pk if isinstance(target, Tenant) else target.tenant_id,
        actor=actor,
        action=action,
        object_id=target.pk,
        end_user_id=target.pk
        if isinstance(target, EndUser)
        else getattr(target, "end_user_id", None),
        details={key: str(v) if isinstance(v, UUID) else v for key, v in details.items()},
    )


def record(action: str, target: Tenant | TenantModel, *, actor: Actor, **details: object) -> None:
    event(action, target, actor=actor, **details).save(force_insert=True)
