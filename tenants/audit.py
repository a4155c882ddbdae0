"""Writing the audit trail."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Any, NewType
from uuid import UUID

from django.db.models import Model

from tenants.models import AuditEvent, EndUser, Tenant, TenantModel

# "key:jide_Ab3xY9kQ", "staff:alice", or one of the two below.
Actor = NewType("Actor", str)
SYSTEM = Actor("system")
OPERATOR = Actor("operator")  # Whoever runs `jide` on the server.

_NAMES_NOBODY = {"type", "regime", "role", "time_zone"}  # Of the fields that hold text.
_watched: ContextVar[list[str] | None] = ContextVar("watched", default=None)


def event(
    action: str, target: Tenant | TenantModel, *, actor: Actor, **details: object
) -> AuditEvent:
    """An unsaved event, for `bulk_create`. Details are counts, ids and field names, never text."""
    if (actions := _watched.get()) is not None:
        actions.append(action)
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


def changes(before: Model, after: Model, names: Iterable[str]) -> dict[str, Any]:
    """A change's details: its fields, and the old and new values of those that hold no text."""
    values = {}
    for name in (fields := sorted(names)):
        pair = [getattr(row, name) for row in (before, after)]
        if name in _NAMES_NOBODY or not any(isinstance(each, str | dict | list) for each in pair):
            values[name] = [v.isoformat() if isinstance(v, datetime) else v for v in pair]
    return {"fields": fields, "values": values} if values else {"fields": fields}


@contextmanager
def watching() -> Iterator[list[str]]:
    """The actions that this block records. Every write records one, so none means no change."""
    actions: list[str] = []
    token = _watched.set(actions)
    try:
        yield actions
    finally:
        _watched.reset(token)
