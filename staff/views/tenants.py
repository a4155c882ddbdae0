"""The operator's pages. They show no customer's data: that takes a membership, which is audited."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from staff.access import OPERATORS, choose_tenant
from staff.columns import column
from staff.lists import ListAdmin, listing
from staff.pages import Button, FormPage, url_of
from staff.site import site
from staff.templatetags.cells import when
from staff.views.members import Invite
from staff.views.operator import InTenant
from staff.views.settings import TenantForm
from tenants.actions import create_tenant
from tenants.members import add_member
from tenants.models import Membership, Role, Tenant
from tenants.scope import tenant_scope


def _created(tenant: Tenant) -> str:
    with timezone.override(tenant.zone):  # The column beside it names this zone.
        return when(tenant.created_at)


@listing(Tenant, "tenants/", OPERATORS)
class Tenants(ListAdmin):
    empty = _("No tenants yet. Make one for each company or brand whose data must be kept apart.")
    buttons = [Button(_("Make a tenant"), "tenants_tenant_add", style="primary")]
    ordering = ["name"]
    list_display = [
        "name",
        "time_zone",
        column(_("created"), _created),
    ]


@site.page("tenants/add/", "tenants_tenant_add", OPERATORS)
class MakeTenant(FormPage):
    model = Tenant
    title = _("Make a tenant")

    def get_form(self, form_class: Any = None) -> TenantForm:
        return TenantForm(["name", "time_zone", "regime"], **self.get_form_kwargs())

    def form_valid(self, form: forms.Form) -> HttpResponse:
        tenant = create_tenant(**form.cleaned_data, actor=self.actor)
        return self.done(_("Saved."), url_of(tenant))


@site.page("tenants/<uuid:id>/", "tenants_tenant_change", OPERATORS)
class TenantPage(InTenant):
    template_name = "staff/tenant.html"

    def heading(self) -> str:
        return self.row.name

    def buttons(self) -> list[Button]:
        buttons = [
            Button(_("Usage"), "tenants_tenant_usage", self.row.id),
            Button(_("Limits"), "tenants_tenant_limits", self.row.id),
            Button(_("API keys"), "tenants_tenant_keys", self.row.id),
            Button(_("Invite someone"), "tenants_tenant_invite", self.row.id, style="primary"),
        ]
        if any(member.tenant == self.row for member in self.request.staff.memberships):
            return buttons
        return [Button(_("Join as its admin"), "tenants_tenant_join", self.row.id), *buttons]

    def details(self) -> dict[str, Any]:
        return {"members": Membership.objects.select_related("user").order_by("created_at")}


@site.page("tenants/<uuid:id>/invite/", "tenants_tenant_invite", OPERATORS)
class InviteToTenant(Invite):
    model = Tenant

    def quoted(self) -> list[str]:
        return [self.row.name]

    def get_initial(self) -> dict[str, Any]:
        return {"role": Role.ADMIN}

    def form_valid(self, form: forms.Form) -> HttpResponse:
        with tenant_scope(self.row):
            return super().form_valid(form)


@site.page("tenants/<uuid:id>/join/", "tenants_tenant_join", OPERATORS)
class JoinTenant(FormPage):
    model = Tenant
    title = submit = _("Join as its admin")
    lead = _(
        "You will see its customers' data. "
        "Its members and its audit trail will show that you joined."
    )

    def quoted(self) -> list[str]:
        return [self.row.name]

    def form_valid(self, form: forms.Form) -> HttpResponse:
        with tenant_scope(self.row):
            choose_tenant(self.request, add_member(self.request.user, Role.ADMIN, actor=self.actor))
        return self.done(_("Welcome."), reverse("admin:index"))
