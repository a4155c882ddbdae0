"""One's own account: signing out, the password, the language, and which tenant is in use."""

from typing import Any

from django import forms
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, UserCreationForm
from django.contrib.auth.views import LogoutView
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from django.views.i18n import JavaScriptCatalog, set_language

from staff.access import ACCOUNTS, StaffRequest, actor_of, choose_tenant
from staff.pages import FormPage
from staff.site import site
from tenants.errors import Refused
from tenants.members import accept_invitation, read_invitation


@require_POST
def switch_tenant(request: StaffRequest) -> HttpResponse:
    for membership in request.staff.memberships:
        if str(membership.tenant_id) == request.POST.get("tenant"):
            choose_tenant(request, membership)
            return redirect("admin:index")
    raise Http404


site.add_route("switch/", "switch", ACCOUNTS, switch_tenant)
site.add_route("logout/", "logout", ACCOUNTS, LogoutView.as_view(next_page="admin:login"))
site.add_route("language/", "language", None, set_language)
site.add_route(
    "jsi18n/", "jsi18n", None, JavaScriptCatalog.as_view(packages=["django.contrib.admin"])
)


@site.page("password/", "password_change", ACCOUNTS)
class ChangePassword(FormPage):
    form_class = PasswordChangeForm
    title = _("Change password")

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"user": self.request.user}

    def form_valid(self, form: PasswordChangeForm) -> HttpResponse:
        update_session_auth_hash(self.request, form.save())
        return self.done(_("Your password has been changed."), reverse("admin:index"))


@site.page("join/<str:token>/", "join", None)
class Join(FormPage):
    """Whoever is signed in joins with that account, and anyone else makes one."""

    template_name = "staff/join.html"
    title = _("Invitation")

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            self.invitation = read_invitation(kwargs["token"])
        except Refused as error:
            return render(
                request, "staff/notice.html", {"title": self.title, "text": error}, status=404
            )
        return super().dispatch(request, *args, **kwargs)

    def get_form_class(self) -> type[forms.BaseForm]:
        return forms.Form if self.request.user.is_active else UserCreationForm

    def form_valid(self, form: Any) -> HttpResponse:
        with transaction.atomic():
            user = self.request.user if self.request.user.is_active else form.save()
            membership = accept_invitation(self.kwargs["token"], user, actor=actor_of(user))
        login(self.request, user, "django.contrib.auth.backends.ModelBackend")
        choose_tenant(self.request, membership)
        return self.done(_("Welcome."), reverse("admin:index"))
