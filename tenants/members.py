"""Who works for a tenant.

Accounts are shared by all tenants, so a tenant's admin never names one or sets its password. They
hand over an invitation, and whoever opens it brings an account or makes one.
"""

import copy
import uuid
from datetime import timedelta
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.core import signing
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django_scopes import scopes_disabled

from tenants import audit, ledger
from tenants.audit import Actor
from tenants.errors import Refused
from tenants.locks import lock_for_transaction
from tenants.models import AuditEvent, Membership, Role, Tenant
from tenants.scope import current_tenant, tenant_scope

INVITATION_LIFE = timedelta(days=3)
_SALT = "jide.invitations"


class Invitation(NamedTuple):
    id: str  # That of the membership which it will become.
    tenant: Tenant
    role: Role


def memberships_of(user: User) -> list[Membership]:
    with scopes_disabled():  # This is how the tenant is found.
        memberships = Membership.objects.filter(user=user).select_related("tenant")
        return list(memberships.order_by("created_at"))


@transaction.atomic
def add_member(user: User, role: str, *, actor: Actor, id: str | None = None) -> Membership:
    _lock()
    if Membership.objects.filter(user=user).exists():
        raise Refused(_("This account is a member already."), "member_already")
    member = Membership(id=id or uuid.uuid4(), user=user, role=role)
    member.clean_fields()
    member.save(force_insert=True)
    audit.record("member.added", member, actor=actor, account=user.username, role=role)
    return member


@transaction.atomic
def change_role(member: Membership, role: str, *, actor: Actor) -> None:
    if role == member.role:
        return
    if role != Role.ADMIN:
        _keep_an_admin(besides=member)
        _withdraw_sent(by=member.user, actor=actor)
    before, member.role = copy.copy(member), role
    member.clean_fields()
    member.save(update_fields=["role"])
    details: dict[str, Any] = {"account": member.user.username, "role": role}
    details |= audit.changes(before, member, ["role"])
    ledger.record("member.changed", member, actor=actor, facts={"role": role}, **details)


@transaction.atomic
def remove_member(member: Membership, *, actor: Actor) -> None:
    _keep_an_admin(besides=member)
    _withdraw_sent(by=member.user, actor=actor)
    ledger.record("member.removed", member, actor=actor, account=member.user.username)
    member.delete()


def invite(role: str, *, by: User, actor: Actor) -> str:
    """A token that admits one person, for a few days, and only while `by` may still invite."""
    member = Membership(role=role)
    audit.record("member.invited", member, actor=actor, role=role, sender=by.id)
    return signing.dumps([str(member.id), str(current_tenant().id), role, by.id], salt=_SALT)


def open_invitations() -> QuerySet[AuditEvent]:
    """An invitation is its event in the trail, and ends with any other about that membership."""
    since = timezone.now() - INVITATION_LIFE
    others = AuditEvent.objects.filter(object_id=OuterRef("object_id")).exclude(id=OuterRef("id"))
    return AuditEvent.objects.filter(~Exists(others), action="member.invited", created_at__gt=since)


@transaction.atomic
def withdraw(invitation: AuditEvent, *, actor: Actor) -> None:
    _lock()
    if not open_invitations().filter(id=invitation.id).exists():
        raise Refused(_("This invitation is no longer open."), "invitation_spent")
    member = Membership(id=invitation.object_id)
    ledger.record("invitation.withdrawn", member, actor=actor, role=invitation.details["role"])


def read_invitation(token: str) -> Invitation:
    spent = Refused(
        _("This invitation has been used or withdrawn, or has run out. Ask for a new one."),
        "invitation_spent",
    )
    try:
        id, tenant_id, role, inviter_id = signing.loads(token, salt=_SALT, max_age=INVITATION_LIFE)
        tenant = Tenant.objects.get(id=tenant_id)
        inviter = User.objects.get(id=inviter_id, is_active=True)
    except (signing.BadSignature, Tenant.DoesNotExist, User.DoesNotExist):
        raise spent from None
    with tenant_scope(tenant):
        is_admin = Membership.objects.filter(user=inviter, role=Role.ADMIN).exists()
        is_open = open_invitations().filter(object_id=id).exists()
        if not (is_open and (is_admin or inviter.is_superuser)):
            raise spent
    return Invitation(id, tenant, Role(role))


@transaction.atomic
def accept_invitation(token: str, user: User, *, actor: Actor) -> Membership:
    with tenant_scope(read_invitation(token).tenant):
        _lock()
        invitation = read_invitation(token)  # Someone else may have held the lock, and used it.
        return add_member(user, invitation.role, actor=actor, id=invitation.id)


def _withdraw_sent(*, by: User, actor: Actor) -> None:
    """Or they would work again if their sender became an admin again. An operator always may."""
    if not by.is_superuser:
        for invitation in open_invitations().filter(details__sender=by.id):
            withdraw(invitation, actor=actor)


def _keep_an_admin(*, besides: Membership) -> None:
    _lock()
    if list(Membership.objects.filter(role=Role.ADMIN)) == [besides]:
        raise Refused(
            _("A tenant needs an admin. Give that role to someone else first."), "last_admin"
        )


def _lock() -> None:
    lock_for_transaction("members")
