"""Who is signed in, for which tenant, and in which role."""

from collections.abc import Collection
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.http import HttpRequest
from django.middleware.csrf import rotate_token

from tenants.audit import Actor
from tenants.members import memberships_of
from tenants.models import Membership, Role

Roles = Collection[str]

ADMINS: Roles = {Role.ADMIN}
OFFICERS: Roles = {Role.COMPLIANCE}
MEMBERS: Roles = set(Membership.ROLES)
OPERATORS: Roles = {"operator"}
ACCOUNTS: Roles = {"account"}  # Whoever is signed in, even with no tenant.

_CHOSEN_TENANT = "tenant"


@dataclass(frozen=True)
class Staff:
    user: User
    memberships: list[Membership]
    membership: Membership | None  # The one in use.

    @classmethod
    def of(cls, request: "StaffRequest") -> "Staff":
        """Memberships are read anew for each request, so a lost role is lost at once."""
        memberships = memberships_of(request.user)
        chosen = (m for m in memberships if str(m.tenant_id) == request.session.get(_CHOSEN_TENANT))
        return cls(request.user, memberships, next(chosen, memberships[0] if memberships else None))

    @property
    def actor(self) -> Actor:
        return actor_of(self.user)

    @property
    def roles(self) -> set[str]:
        roles = {*ACCOUNTS, *([self.membership.role] if self.membership else [])}
        if self.user.is_superuser:
            # So that one account can run a small installation. It could grant itself this anyway.
            roles |= {*OPERATORS, *(OFFICERS if Role.ADMIN in roles else ())}
        return roles

    @property
    def is_admin(self) -> bool:
        return self.has_role(ADMINS)

    @property
    def is_officer(self) -> bool:
        return self.has_role(OFFICERS)

    def has_role(self, roles: Roles) -> bool:
        return not self.roles.isdisjoint(roles)


class StaffRequest(HttpRequest):
    """A request of someone who is signed in, as the middleware hands it on."""

    staff: Staff
    user: User


def actor_of(user: User) -> Actor:
    return Actor(f"staff:{user.username}")


def has_lost_tenant(request: StaffRequest) -> bool:
    """Whether they were removed from the tenant in which their open pages were made."""
    in_use = _tenant_of(request.staff.membership)
    if not request.session.get(_CHOSEN_TENANT) and in_use:
        request.session[_CHOSEN_TENANT] = in_use
    return request.session.get(_CHOSEN_TENANT, "") != in_use


def choose_tenant(request: HttpRequest, membership: Membership | None) -> None:
    request.session[_CHOSEN_TENANT] = _tenant_of(membership)
    rotate_token(request)  # Or a form left open in another tab would write to this tenant.


def _tenant_of(membership: Membership | None) -> str:
    return str(membership.tenant_id) if membership else ""
