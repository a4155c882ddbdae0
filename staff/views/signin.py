"""The pages of signing in: one's account and second factor, and a tenant's rule."""

from base64 import b64encode
from textwrap import wrap
from typing import Any

from allauth.mfa.adapter import get_adapter
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import generate_totp_secret
from django import forms
from django.contrib.auth.views import RedirectURLMixin
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from staff.access import ACCOUNTS, ADMINS
from staff.pages import FormPage, Page
from staff.signin import factors, gate, identities
from staff.signin.forms import CodeForm, NewFactorForm
from staff.site import site
from staff.views.settings import SettingsPage
from tenants.models import Membership

_NEW_SECRET = "new_second_factor"  # In the session, encrypted, until their app has it.


@site.page("account/", "account", ACCOUNTS)
class Account(Page):
    template_name = "staff/signin/account.html"
    title = _("Your account")

    def details(self) -> dict[str, Any]:
        user = self.request.user
        factor = factors.factor_of(user)
        return {
            "factor": factor,
            "codes_left": factor and factors.codes_left(user),
            "identity": identities.identity_of(user),
        }


class ProofPage(RedirectURLMixin, FormPage):
    """Asks for a password or a code. It has no sidebar, since they may not yet be let in."""

    template_name = "staff/signin/form.html"
    next_page = "admin:account"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.applies():
            return HttpResponseRedirect(self.get_success_url())
        return super().get(request, *args, **kwargs)

    def applies(self) -> bool:
        """Whether the account is in a state in which this page has something to do."""
        raise NotImplementedError

    def get_initial(self) -> dict[str, Any]:
        return {}

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"request": self.request}

    def may_cancel(self) -> bool:
        return True

    def show_codes(self, codes: list[str]) -> HttpResponse:
        context = {"codes": codes, "then": self.get_success_url()}
        return render(self.request, "staff/signin/codes.html", context)


@site.page("account/code/", "factor_code", ACCOUNTS)
class GiveCode(ProofPage):
    form_class, next_page = CodeForm, "admin:index"
    title = _("Second factor")
    submit = _("Sign in")

    def applies(self) -> bool:
        return gate.step_owed(self.request) == "factor_code"

    def may_cancel(self) -> bool:
        return False

    def form_valid(self, form: forms.Form) -> HttpResponse:
        gate.note_proof(self.request)
        return HttpResponseRedirect(self.get_success_url())


@site.page("account/factor/", "factor_add", ACCOUNTS)
class AddFactor(ProofPage):
    template_name = "staff/signin/factor.html"
    form_class = NewFactorForm
    title = _("Set up a second factor")
    submit = _("Turn it on")

    def applies(self) -> bool:
        return not factors.factor_of(self.request.user)

    def may_cancel(self) -> bool:
        return not gate.is_required(self.request)

    def secret(self) -> str:
        adapter = get_adapter()
        fresh = adapter.encrypt(generate_totp_secret())
        return adapter.decrypt(self.request.session.setdefault(_NEW_SECRET, fresh))

    def details(self) -> dict[str, Any]:
        adapter, secret = get_adapter(), self.secret()
        picture = adapter.build_totp_svg(adapter.build_totp_url(self.request.user, secret))
        return {"secret": " ".join(wrap(secret, 4)), "qr": b64encode(picture.encode()).decode()}

    def form_valid(self, form: forms.Form) -> HttpResponse:
        code = form.cleaned_data["code"]
        codes = factors.add_factor(self.request.user, self.secret(), code, actor=self.actor)
        del self.request.session[_NEW_SECRET]
        gate.note_proof(self.request)
        return self.show_codes(codes)


@site.page("account/factor/codes/", "factor_codes", ACCOUNTS)
class RenewCodes(ProofPage):
    form_class = CodeForm
    title = submit = _("Make new recovery codes")
    lead = _("The old ones stop working.")

    def applies(self) -> bool:
        return bool(factors.factor_of(self.request.user))

    def form_valid(self, form: forms.Form) -> HttpResponse:
        return self.show_codes(factors.renew_recovery_codes(self.request.user, actor=self.actor))


@site.page("account/factor/remove/", "factor_remove", ACCOUNTS)
class RemoveFactor(ProofPage):
    form_class = CodeForm
    title = _("Remove the second factor")
    lead = _("Your other sign-ins end. If a tenant requires one, you set up a new one next.")
    submit, dangerous = _("Remove"), True

    def applies(self) -> bool:
        return bool(factors.factor_of(self.request.user))

    def form_valid(self, form: forms.Form) -> HttpResponse:
        factors.remove_factor(self.request.user, actor=self.actor)
        gate.note_proof(self.request)
        return self.done(_("Done."), self.get_success_url())


@site.page("signing-in/", "signin_rule", ADMINS)
class Rule(SettingsPage):
    template_name = "staff/signin/rule.html"
    title = _("Signing in")
    lead = _(
        "Whoever has no second factor must then set one up before their next page, "
        "even if they are signed in now. That includes you and the operator."
    )
    names = ["require_second_factor"]

    def details(self) -> dict[str, Any]:
        has_factor = Exists(Authenticator.objects.filter(user=OuterRef("user")))
        members = Membership.objects.select_related("user").annotate(has_factor=has_factor)
        return {"members": members.order_by("has_factor", "user__username")}
