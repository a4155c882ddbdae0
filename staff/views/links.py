from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from compliance.linking import link_ids, unlink_id
from staff.access import ADMINS, MEMBERS
from staff.columns import CUSTOMER, column, page_column, time_column
from staff.fields import CustomerIdField
from staff.lists import CustomerFilters, ListAdmin, listing
from staff.pages import Button, FormPage, url_of
from staff.site import site
from tenants.models import LinkedId


@listing(LinkedId, "links/", MEMBERS)
class Links(ListAdmin):
    lead = _("Each of these ids reads and writes the customer that it is linked into.")
    empty = _("No linked ids. A bot links a visitor's id when they sign in.")
    filters = CustomerFilters
    buttons = [Button(_("Link two ids"), "tenants_linkedid_add", style="primary")]
    ordering = ["-linked_at"]
    list_select_related = ["end_user"]
    list_display = [
        column(_("linked id"), str, "external_id"),
        CUSTOMER,
        time_column(_("linked"), "linked_at"),
    ]
    admin_columns = [page_column(_("Undo the link"), "undo")]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).exclude(into=None)


class LinkForm(forms.Form):
    user_id = CustomerIdField(
        label=_("Link this id"), help_text=_("Such as the id that they had as a visitor.")
    )
    into = CustomerIdField(
        label=_("Into this id"),
        help_text=_("Their lasting id, by which Jide names them from now on."),
    )


@site.page("links/add/", "tenants_linkedid_add", ADMINS)
class Link(FormPage):
    model, form_class = LinkedId, LinkForm
    title = submit = _("Link two ids")
    lead = _("They become one customer. Bots then tell each id all that the other has said.")

    def form_valid(self, form: LinkForm) -> HttpResponse:
        customer = link_ids(**form.cleaned_data, actor=self.actor)
        return self.report(_("Done."), url_of(customer))


@site.page("links/<uuid:id>/undo/", "tenants_linkedid_undo", ADMINS)
class Undo(FormPage):
    model = LinkedId
    title = submit = _("Undo the link")
    lead = _(
        "This id becomes a customer of its own again. It gets back what was said under it, "
        "and what was learnt from that."
    )

    def quoted(self) -> list[str]:
        return [f"{self.row.external_id} → {self.row.end_user.external_id}"]

    def form_valid(self, form: forms.Form) -> HttpResponse:
        return self.done(_("Done."), url_of(unlink_id(self.row.external_id, actor=self.actor)))
