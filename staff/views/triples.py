from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from memory.graph.actions import add_triple, correct_triple, delete_triple
from memory.graph.triples import PARTS
from memory.models import Triple
from memory.models.triple import MAX_NAME
from staff.access import ADMINS, MEMBERS
from staff.columns import CUSTOMER, column, timed
from staff.fields import OwnerForm, Words, changed
from staff.lists import CustomerFilters, ListAdmin, listing
from staff.pages import Button, DeletePage, FormPage, url_of
from staff.site import site
from staff.templatetags.cells import link
from tenants.people import claim_end_user


class TripleFilters(CustomerFilters):
    q = Words(_("Part of a name or relation"))
    field_order = ["q"]

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        rows = super().narrow(rows)
        for word in self.cleaned_data["q"].split():
            rows = rows.filter(
                Q(*((f"{part}__icontains", word) for part in PARTS), _connector=Q.OR)
            )
        return rows


@listing(Triple, "triples/", MEMBERS)
class Triples(ListAdmin):
    lead = _(
        "A triple links two things, as in “Model X2 – uses – filter F9”. Bots follow these links."
    )
    empty = _("No triples yet. Add or import some, or let the language model find them in chats.")
    filters = TripleFilters
    buttons = [Button(_("Add a triple"), "memory_triple_add", style="primary")]
    ordering = ["-created_at"]
    list_select_related = ["end_user", "memory"]
    list_display = [
        column(_("from"), str, "subject"),
        column(_("relation"), str, "predicate"),
        column(_("to"), str, "object"),
        CUSTOMER,
        column(_("source"), lambda m: link(m, str(_("Memory"))) if m else "–", "memory"),
        timed(_("created"), "created_at"),
    ]

    def get_queryset(self, request: Any) -> QuerySet[Any]:
        return super().get_queryset(request).filter(Triple.alive())

    def get_list_display(self, request: Any) -> list[Any]:
        edit = column("", lambda triple: link(triple, str(_("Correct"))))
        return [*self.list_display, *([edit] if request.staff.holds(ADMINS) else [])]


class TripleForm(forms.Form):
    subject = forms.CharField(label=_("From"), max_length=MAX_NAME)
    predicate = forms.CharField(label=_("Relation"), max_length=MAX_NAME)
    object = forms.CharField(label=_("To"), max_length=MAX_NAME)


class NewTripleForm(TripleForm, OwnerForm):
    pass


@site.page("triples/add/", "memory_triple_add", ADMINS)
class AddTriple(FormPage):
    model, form_class = Triple, NewTripleForm
    title, lead = _("Add a triple"), Triples.lead

    @transaction.atomic
    def act(self, form: NewTripleForm) -> HttpResponse:
        user_id = form.cleaned_data.pop("customer")
        customer = claim_end_user(user_id) if user_id else None
        is_new = add_triple(customer, **form.cleaned_data, actor=self.actor)[1]
        return self.done(_("Saved.") if is_new else _("This was known already."), url_of(Triple))


@site.page("triples/<uuid:id>/", "memory_triple_change", ADMINS)
class CorrectTriple(FormPage):
    model, form_class = Triple, TripleForm
    title = _("Correct a triple")
    audited_as = "triple.viewed"

    def buttons(self) -> list[Button]:
        return [Button(_("Delete"), "memory_triple_delete", self.row.id, style="danger")]

    def initial(self) -> dict[str, Any]:
        return {part: getattr(self.row, part) for part in PARTS}

    def act(self, form: TripleForm) -> HttpResponse:
        if form.has_changed():
            correct_triple(self.row, actor=self.actor, **changed(form))
        return self.done(_("Saved."), url_of(Triple))


@site.page("triples/<uuid:id>/delete/", "memory_triple_delete", ADMINS)
class DeleteTriple(DeletePage):
    model = Triple
    action = staticmethod(delete_triple)
    audited_as = "triple.viewed"

    def quoted(self) -> list[str]:
        return [" – ".join(getattr(self.row, part) for part in PARTS)]
