"""What becomes of someone whom the provider sends back."""

import logging
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.base import AuthProcess
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import Resolver404, resolve
from django.utils.translation import gettext as _

from staff.access import actor_of
from staff.signin.identities import connect_identity, create_account
from tenants.errors import Refused
from tenants.members import read_invitation

logger = logging.getLogger(__name__)


class ArrivalAdapter(DefaultSocialAccountAdapter):
    """Takes over once allauth knows who has come, since its own next steps are for open sites."""

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> NoReturn:
        # allauth reads the subject from the user info, but checks only the ID token.
        if sociallogin.account.extra_data.get("id_token", {}).get("sub") != sociallogin.account.uid:
            raise OAuth2Error
        step = _connect if sociallogin.state["process"] == AuthProcess.CONNECT else _sign_in
        try:
            response = step(request, sociallogin)
        except Refused as error:
            response = _notice(request, str(error), 403)
        raise ImmediateHttpResponse(response)

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, exception: Exception | None = None, **more: Any
    ) -> NoReturn:
        logger.warning("A sign-in by OpenID Connect failed.", exc_info=exception)
        text = _("%(provider)s did not confirm who you are. Try again, or tell the operator.")
        raise ImmediateHttpResponse(_notice(request, text % {"provider": settings.OIDC_NAME}, 401))


def _connect(request: Any, arrival: SocialLogin) -> HttpResponse:
    if request.user.id != arrival.state["data"]:  # Whoever gave their password has signed out.
        raise OAuth2Error
    connect_identity(request.user, arrival.account, actor=actor_of(request.user))
    messages.success(request, _("Done."))
    return redirect("admin:account")


def _sign_in(request: HttpRequest, arrival: SocialLogin) -> HttpResponse:
    then = arrival.state["next"]
    user: User = arrival.user
    if not arrival.is_existing:
        _require_invitation(then)
        user = create_account(arrival.account, [user.username, user.email, user.first_name])
    if not user.is_active:
        raise Refused(_("This account is switched off."), "inactive")
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect(then)


def _require_invitation(path: str) -> None:
    """Only those who are on their way to accept an invitation get an account."""
    try:
        read_invitation(resolve(path).kwargs["token"])
    except (Resolver404, KeyError):
        text = _(
            "No account here is connected to you at %(provider)s. Open an invitation, "
            "or sign in with your password and connect it under “Your account”."
        )
        raise Refused(text % {"provider": settings.OIDC_NAME}, "unknown_identity") from None


def _notice(request: HttpRequest, text: str, status: int) -> HttpResponse:
    context = {"title": _("Sign in to Jide"), "text": text}
    return render(request, "staff/notice.html", context, status=status)
