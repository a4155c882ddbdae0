"""The keys that manage tenants. They belong to no tenant, so their rows say who did what."""

from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from tenants import ledger
from tenants.actions import issue
from tenants.audit import Actor
from tenants.errors import Refused
from tenants.ledger import Line
from tenants.models import OperatorKey

NO_TENANT = UUID(int=0)  # In the ledger.
REVOKED = "operator_key.revoked"


def create_operator_key(*, name: str = "", actor: Actor) -> tuple[OperatorKey, str]:
    key = OperatorKey(name=name, created_by=actor)
    return key, issue(key, "jide_op_")


def revoke_operator_key(key: OperatorKey, *, actor: Actor) -> None:
    """The key stops working even if the ledger cannot be written. Repeat this until it can."""
    line = Line(
        id=None,
        tenant_id=NO_TENANT,
        at=timezone.now(),
        action=REVOKED,
        actor=actor,
        object_id=key.id,
    )
    apply_revocation(line)
    try:
        ledger.append([line.model_dump_json()])
    except OSError:
        raise Refused(
            _(
                "The ledger cannot be written, so a restore could bring this key back. "
                "Mend JIDE_ERASURE_LEDGER, and revoke the key again."
            ),
            "ledger_unwritable",
        ) from None


def apply_revocation(line: Line) -> bool:
    """Says whether the key was still working."""
    working = OperatorKey.objects.filter(id=line.object_id, revoked_at=None)
    return bool(working.update(revoked_at=line.at, revoked_by=line.actor))
