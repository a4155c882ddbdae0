"""The operator's pages for a tenant's limits and keys, and for the keys that manage tenants."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from staff.access import OPERATORS
from staff.columns import column, time_column
from staff.lists import ListAdmin, listing
from staff.pages import Button, FormPage, Page, url_of
from staff.site import site
from staff.templatetags.cells import badge, link_to, who
from staff.views.keys import CreateKey, RevokeKey
from staff.views.settings import SettingsPage
from staff.views.usage import Usage
from tenants.actions import LIMITS, revoke_key
from tenants.models import ApiKey, OperatorKey, Tenant
from tenants.operator_keys import create_operator_key, revoke_operator_key
from tenants.scope import tenant_scope


class InTenant(Page):
    """Runs in the scope and time zone of the tenant in its address, not the operator's own."""

    model: Any = Tenant

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        tenant = Tenant.objects.get(id=kwargs["id"])
        with tenant_scope(tenant), timezone.override(tenant.zone):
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
class CreateTenantKey(TenantKeyPage, CreateKey):
    lead = _("The key opens this tenant's data. Its list of keys and its audit trail will show it.")


class KeyChoice(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return obj.label


@site.page("tenants/<uuid:id>/keys/revoke/", "tenants_tenant_revoke_key", OPERATORS)
class RevokeTenantKey(TenantKeyPage):
    title = submit = RevokeKey.title
    lead, dangerous = RevokeKey.lead, True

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
class CreateOperatorKey(CreateKey):
    model, form_class = OperatorKey, OperatorKeyForm
    create = staticmethod(create_operator_key)
    lead = _("It can make a key for any tenant, so guard it as you would all of theirs.")


@site.page("operator-keys/<uuid:id>/revoke/", "tenants_operatorkey_revoke", OPERATORS)
class RevokeOperatorKey(RevokeKey):
    model = OperatorKey

    def form_valid(self, form: forms.Form) -> HttpResponse:
        revoke_operator_key(self.row, actor=self.actor)  # A repeat mends a missing ledger line.
        if self.row.revoked_at:
            return self.unchanged(self.back_url())
        return self.done(_("Done."), self.back_url())
