"""Signing in by OpenID Connect, and connecting an account to it."""

from typing import Any

from allauth.socialaccount.providers.base import AuthProcess
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from django import forms
from django.conf import settings
from django.contrib.auth.views import RedirectURLMixin
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views import View

from staff.access import ACCOUNTS
from staff.signin import identities
from staff.signin.forms import PasswordForm
from staff.signin.provider import get_provider
from staff.site import site
from staff.views.signin import ProofPage


@site.page("account/connect/", "oidc_connect", ACCOUNTS)
class Connect(ProofPage):
    form_class = PasswordForm
    title = submit = _("Connect")
    lead = _("You sign in at the provider next. From then on, that also signs you in here.")

    def applies(self) -> bool:
        return bool(settings.OIDC_ISSUER) and not identities.identity_of(self.request.user)

    def form_valid(self, form: forms.Form) -> HttpResponse:
        return _leave(self.request, AuthProcess.CONNECT, data=self.request.user.id)


@site.page("account/disconnect/", "oidc_disconnect", ACCOUNTS)
class Disconnect(ProofPage):
    form_class = PasswordForm
    title = submit = _("Disconnect")
    lead = _("You then sign in with your password.")

    def applies(self) -> bool:
        user = self.request.user
        return user.has_usable_password() and bool(identities.identity_of(user))

    def form_valid(self, form: forms.Form) -> HttpResponse:
        identities.disconnect_identity(self.request.user, actor=self.actor)
        return self.done(_("Done."), self.get_success_url())


@site.page("oidc/", "oidc_start", None)
class Start(RedirectURLMixin, View):
    next_page = "admin:index"

    def post(self, request: HttpRequest) -> HttpResponse:
        return _leave(request, AuthProcess.LOGIN, next_url=self.get_success_url())


def callback(request: HttpRequest) -> HttpResponse:
    client = get_provider(request).get_oauth2_adapter(request)
    return OAuth2CallbackView.adapter_view(client)(request)


site.add_route("oidc/callback/", "oidc_callback", None, callback)


def _leave(request: HttpRequest, process: str, **state: Any) -> HttpResponse:
    """A page that moves on by itself: the content security policy stops a form's redirect."""
    response = get_provider(request).redirect(request, process, **state)
    if not isinstance(response, HttpResponseRedirect):
        return response
    page = render(request, "staff/signin/leaving.html", {"url": response.url})
    page["Refresh"] = f"0; url={response.url}"
    return page
