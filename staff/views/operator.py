"""The operator's pages for a tenant's limits and keys, and for the keys that manage tenants."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.translation import gettext_lazy as _

from staff.access import OPERATORS
from staff.columns import column, time_column
from staff.lists import ListAdmin, listing
from staff.pages import Button, FormPage, Page, url_of
from staff.site import site
from staff.templatetags.cells import badge, link_to, who
from staff.views.keys import KeyForm
from staff.views.settings import SettingsPage
from staff.views.usage import Usage
from tenants.actions import LIMITS, create_key, revoke_key
from tenants.models import ApiKey, OperatorKey, Tenant
from tenants.operator_keys import create_operator_key, revoke_operator_key
from tenants.scope import tenant_scope

SHOWN_ONCE = _("Copy this key now. It is shown only this once.")


class InTenant(Page):
    """Runs in the scope of the tenant in its address, and not in that of the operator's own."""

    model: Any = Tenant

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with tenant_scope(Tenant.objects.get(id=kwargs["id"])):
            response = super().dispatch(request, *args, **kwargs)
            return response.render() if hasattr(response, "render") else response

    def heading(self) -> str:
        return f"{self.row.name} · {self.title}"


@site.page("tenants/<uuid:id>/limits/", "tenants_tenant_limits", OPERATORS)
class Limits(InTenant, SettingsPage):
    title = _("Limits")
    lead = _("Empty means no limit. The requests of all its keys count together.")
    names = LIMITS


@site.page("tenants/<uuid:id>/usage/", "tenants_tenant_usage", OPERATORS)
class TenantUsage(InTenant, Usage):
    def buttons(self) -> list[Button]:
        return [Button(_("Limits"), "tenants_tenant_limits", self.row.id)]


@site.page("tenants/<uuid:id>/keys/", "tenants_tenant_keys", OPERATORS)
class TenantKeys(InTenant):
    template_name = "staff/tenant_keys.html"
    title = _("API keys")

    def buttons(self) -> list[Button]:
        return [Button(_("Create a key"), "tenants_tenant_add_key", self.row.id, style="primary")]

    def details(self) -> dict[str, Any]:
        return {"keys": ApiKey.objects.order_by("-revoked_at", "-created_at")}


class TenantKeyPage(InTenant, FormPage):
    def back_url(self) -> str:
        return url_of(self.row, "keys")


@site.page("tenants/<uuid:id>/keys/add/", "tenants_tenant_add_key", OPERATORS)
class CreateTenantKey(TenantKeyPage):
    form_class = KeyForm
    title = submit = _("Create a key")
    lead = _("The key opens this tenant's data. Its list of keys and its audit trail will show it.")

    def form_valid(self, form: forms.Form) -> HttpResponse:
        return self.reveal(create_key(**form.cleaned_data, actor=self.actor)[1], SHOWN_ONCE)


class KeyChoice(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return f"{obj.name} {obj}".strip()


@site.page("tenants/<uuid:id>/keys/revoke/", "tenants_tenant_revoke_key", OPERATORS)
class RevokeTenantKey(TenantKeyPage):
    title = submit = _("Revoke")
    lead = _("Whatever uses this key stops working. This cannot be undone.")
    dangerous = True

    def get_form(self, form_class: Any = None) -> forms.BaseForm:
        form = super().get_form(form_class)
        # A colleague may have revoked the chosen one since, which is no fault of the form's.
        keys = ApiKey.objects.all() if form.is_bound else ApiKey.objects.filter(revoked_at=None)
        form.fields["key"] = KeyChoice(keys, label=_("API key"))
        return form

    def form_valid(self, form: forms.Form) -> HttpResponse:
        revoke_key(form.cleaned_data["key"], actor=self.actor)
        return self.report(_("Done."), self.back_url())


def _revoke(key: OperatorKey) -> str:
    if key.revoked_at:
        return badge(_("Revoked by %(who)s") % {"who": who(key.revoked_by)})
    return link_to(url_of(key, "revoke"), _("Revoke"))


@listing(OperatorKey, "operator-keys/", OPERATORS)
class OperatorKeys(ListAdmin):
    lead = _("An operator key makes tenants, sets their limits and makes their keys, by the API.")
    empty = _("No keys yet. Create one for each program that manages tenants.")
    buttons = [Button(_("Create a key"), "tenants_operatorkey_add", style="primary")]
    ordering = ["-revoked_at", "-created_at"]
    list_display = [
        "name",
        column(_("key begins"), str),
        time_column(_("created"), "created_at"),
        column(_("who"), who, "created_by"),
        column("", _revoke),
    ]


class OperatorKeyForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)


@site.page("operator-keys/add/", "tenants_operatorkey_add", OPERATORS)
class CreateOperatorKey(FormPage):
    model, form_class = OperatorKey, OperatorKeyForm
    title = submit = _("Create a key")
    lead = _("It can make a key for any tenant, so guard it as you would all of theirs.")

    def form_valid(self, form: forms.Form) -> HttpResponse:
        secret = create_operator_key(**form.cleaned_data, actor=self.actor)[1]
        return self.reveal(secret, SHOWN_ONCE)


@site.page("operator-keys/<uuid:id>/revoke/", "tenants_operatorkey_revoke", OPERATORS)
class RevokeOperatorKey(FormPage):
    model = OperatorKey
    title = submit = _("Revoke")
    lead = _("Whatever uses this key stops working. This cannot be undone.")
    dangerous = True

    def quoted(self) -> list[str]:
        return [f"{self.row.name} {self.row}".strip()]

    def form_valid(self, form: forms.Form) -> HttpResponse:
        revoke_operator_key(self.row, actor=self.actor)  # A repeat mends a missing ledger line.
        if self.row.revoked_at:
            return self.unchanged(self.back_url())
        return self.done(_("Done."), self.back_url())
