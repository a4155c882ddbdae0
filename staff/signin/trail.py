from django.contrib.auth.models import User

from tenants import audit
from tenants.audit import Actor
from tenants.members import memberships_of


def audit_account(action: str, user: User, *, actor: Actor) -> None:
    """An account is no tenant's own, so each tenant that it works for is told."""
    for member in memberships_of(user):
        audit.record(action, member, actor=actor, account=user.username)
