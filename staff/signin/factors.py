"""An account's second factor: an authenticator app, and recovery codes for when that is lost."""

from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from staff.signin.trail import audit_account
from tenants.audit import Actor
from tenants.errors import Refused, invalid
from tenants.sealing import cipher


class EncryptingAdapter(DefaultMFAAdapter):
    """The key comes from JIDE_SECRET_KEY, which no backup holds."""

    def encrypt(self, text: str) -> str:
        return cipher("second-factors").encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        return cipher("second-factors").decrypt(encrypted_text).decode()


def factor_of(user: User) -> Authenticator | None:
    return Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).first()


def codes_left(user: User) -> int:
    codes = Authenticator.objects.get(user=user, type=Authenticator.Type.RECOVERY_CODES)
    return len(codes.wrap().get_unused_codes())


@transaction.atomic
def add_factor(user: User, secret: str, code: str, *, actor: Actor) -> list[str]:
    """The code shows that their app has the secret. Returns their recovery codes."""
    _lock(user)
    if factor_of(user):
        raise Refused(_("This account has a second factor already."), "has_factor")
    if not TOTP.activate(user, secret).validate_code(code):
        raise invalid(
            "code", _("This code is wrong. Check that the phone's clock is right."), "wrong_code"
        )
    audit_account("account.factor_added", user, actor=actor)
    return RecoveryCodes.activate(user).get_unused_codes()


@transaction.atomic
def renew_recovery_codes(user: User, *, actor: Actor) -> list[str]:
    _lock_with_factor(user)
    Authenticator.objects.filter(user=user, type=Authenticator.Type.RECOVERY_CODES).delete()
    audit_account("account.codes_renewed", user, actor=actor)
    return RecoveryCodes.activate(user).get_unused_codes()


@transaction.atomic
def remove_factor(user: User, *, actor: Actor) -> None:
    _lock_with_factor(user)
    Authenticator.objects.filter(user=user).delete()
    audit_account("account.factor_removed", user, actor=actor)


def _lock(user: User) -> None:
    User.objects.select_for_update().get(id=user.id)


def _lock_with_factor(user: User) -> None:
    _lock(user)
    if not factor_of(user):
        raise Refused(_("This account has no second factor."), "no_factor")
