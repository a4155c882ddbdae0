"""Which identity at the provider is which account. An e-mail address never decides that."""

from allauth.account.adapter import get_adapter
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from staff.signin.trail import audit_account
from tenants.audit import Actor
from tenants.errors import Refused


def identity_of(user: User) -> SocialAccount | None:
    return SocialAccount.objects.filter(user=user, provider=settings.OIDC_ISSUER).first()


@transaction.atomic
def create_account(identity: SocialAccount, names: list[str]) -> User:
    """An account with no password and no membership, named after the first name that will do."""
    identity.user = User.objects.create_user(get_adapter().generate_unique_username(names))
    identity.save()
    return identity.user


@transaction.atomic
def connect_identity(user: User, identity: SocialAccount, *, actor: Actor) -> None:
    if identity.pk or identity_of(user):
        raise Refused(_("This account or that identity is connected already."), "connected")
    identity.user = user
    identity.save()
    audit_account("account.connected", user, actor=actor)


@transaction.atomic
def disconnect_identity(user: User, *, actor: Actor) -> None:
    if not user.has_usable_password():
        raise Refused(_("This account has no other way to sign in."), "only_way_in")
    if identity := identity_of(user):
        identity.delete()
        audit_account("account.disconnected", user, actor=actor)
