from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from memory.graph.actions import add_alias, delete_alias
from memory.models import Alias
from memory.models.triple import MAX_NAME
from staff.access import ADMINS, MEMBERS
from staff.columns import CUSTOMER, column, timed
from staff.fields import OwnerForm, Words
from staff.lists import CustomerFilters, ListAdmin, listing
from staff.pages import Button, DeletePage, FormPage, url_of
from staff.site import site
from staff.templatetags.cells import link_to
from tenants.people import claim_end_user


class AliasFilters(CustomerFilters):
    q = Words(_("Part of a name"))
    field_order = ["q"]

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        rows, q = super().narrow(rows), self.cleaned_data["q"]
        return rows.filter(Q(alias__icontains=q) | Q(entity__icontains=q)) if q else rows


@listing(Alias, "aliases/", MEMBERS)
class Aliases(ListAdmin):
    lead = _("An alias is another name for something in the triples, as “X2” is for “Model X2”.")
    empty = _("No aliases yet. Add one when customers call a thing by another name.")
    filters = AliasFilters
    buttons = [Button(_("Add an alias"), "memory_alias_add", style="primary")]
    ordering = ["-created_at"]
    list_select_related = ["end_user"]
    list_display = [
        column(_("alias"), str, "alias"),
        column(_("Stands for"), str, "entity"),
        CUSTOMER,
        timed(_("created"), "created_at"),
    ]

    def get_list_display(self, request: Any) -> list[Any]:
        delete = column("", lambda alias: link_to(url_of(alias, "delete"), _("Delete")))
        return [*self.list_display, *([delete] if request.staff.holds(ADMINS) else [])]


class AliasForm(OwnerForm):
    alias = forms.CharField(label=_("Alias"), max_length=MAX_NAME)
    entity = forms.CharField(label=_("Stands for"), max_length=MAX_NAME)


@site.page("aliases/add/", "memory_alias_add", ADMINS)
class AddAlias(FormPage):
    model, form_class = Alias, AliasForm
    title, lead = _("Add an alias"), Aliases.lead

    @transaction.atomic
    def act(self, form: AliasForm) -> HttpResponse:
        user_id = form.cleaned_data.pop("customer")
        customer = claim_end_user(user_id) if user_id else None
        is_new = add_alias(customer, **form.cleaned_data, actor=self.actor)[1]
        return self.done(_("Saved.") if is_new else _("This was known already."), url_of(Alias))


@site.page("aliases/<uuid:id>/delete/", "memory_alias_delete", ADMINS)
class DeleteAlias(DeletePage):
    model = Alias
    action = staticmethod(delete_alias)
    lead = _("The two names become separate things again. No triple is changed.")
    audited_as = "alias.viewed"

    def quoted(self) -> list[str]:
        return [f"{self.row.alias} = {self.row.entity}"]
