"""Replaying who may act for a tenant, and the settings that guard its customers."""

from typing import Any

from compliance.policy import FIELDS, change_policy
from tenants import actions
from tenants.audit import OPERATOR
from tenants.ledger import Line
from tenants.models import ApiKey, Membership, Role


def revoke_key(line: Line) -> bool:
    if key := ApiKey.objects.filter(id=line.object_id).first():
        actions.revoke_key(key, actor=OPERATOR)
    return key is not None


# Not by the actions, which keep a last admin: the one who took over may not be in the backup.
def change_role(line: Line, role: Role) -> bool:
    return bool(Membership.objects.filter(id=line.object_id).update(role=role))


def remove_member(line: Line) -> bool:
    return bool(Membership.objects.filter(id=line.object_id).delete()[0])


def withdraw_invitation(line: Line) -> bool:
    """Its event, which is back in the trail by now, is all that ends it."""
    return True


def change_settings(line: Line, **changes: Any) -> bool:
    if changes:
        change = change_policy if changes.keys() & FIELDS else actions.change_settings
        change(actor=OPERATOR, **changes)
    return bool(changes)
