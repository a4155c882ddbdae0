"""A legal hold: a customer's data is kept as it is, and nothing reads it or works on it."""

from uuid import UUID

from django.db.models import Q

from tenants.errors import Refused
from tenants.models import EndUser
from tenants.people import hash_of
from tenants.scope import select_values

# For the rows of any table with an `end_user`. Tenant-wide rows have none, and are never held.
HELD = Q(end_user__on_hold=True)

_READABLE = """
    SELECT id FROM tenants_enduser WHERE NOT on_hold AND id = coalesce(
        (SELECT end_user_id FROM tenants_linkedid
         WHERE tenant_id = %(tenant)s AND person_hash = %(hash)s),
        (SELECT id FROM tenants_enduser WHERE tenant_id = %(tenant)s AND external_id = %(user_id)s)
    )
"""


def readable_end_user_id(user_id: str) -> UUID | None:
    """Our id for a customer whose data bots may read: None if unknown or held.

    Prepared SQL finds a customer's rows by this id alone, and so never looks at holds itself.
    """
    found = select_values(_READABLE, user_id=user_id, hash=hash_of(user_id))
    return found[0] if found else None


def refuse_if_held(end_user: EndUser | None) -> None:
    """Call with a locked customer, before changing or removing what is stored about them."""
    if end_user and end_user.on_hold:
        raise Refused(
            "This customer is under a legal hold, so their data cannot be changed.", "on_hold"
        )
