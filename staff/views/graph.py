"""Triples and aliases."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from memory.graph.actions import add_alias, add_triple, correct_triple, delete_alias, delete_triple
from memory.graph.triples import PARTS
from memory.models import Alias, Triple
from memory.models.triple import MAX_NAME
from staff.access import ADMINS, MEMBERS
from staff.columns import CUSTOMER, column, page_column, time_column
from staff.fields import OwnerForm, changed
from staff.lists import CustomerFilters, ListAdmin, listing
from staff.pages import Button, DeletePage, FormPage, url_of
from staff.site import site
from staff.templatetags.cells import link
from tenants.people import claim_end_user


class AddPage(FormPage):
    """Calls `action` with the customer, or None for all customers, and the form's other values."""

    action: Callable[..., tuple[object, bool]]

    @transaction.atomic
    def form_valid(self, form: OwnerForm) -> HttpResponse:
        user_id = form.cleaned_data.pop("customer")
        customer = claim_end_user(user_id) if user_id else None
        is_new = self.action(customer, **form.cleaned_data, actor=self.actor)[1]
        return self.done(
            _("Saved.") if is_new else _("This was known already."), url_of(self.model)
        )


@listing(Triple, "triples/", MEMBERS)
class Triples(ListAdmin):
    lead = _(
        "A triple links two things, as in “Model X2 – uses – filter F9”. Bots follow these links."
    )
    empty = _("No triples yet. Add or import some, or let the language model find them in chats.")
    filters = CustomerFilters
    search_fields, search_help_text = PARTS, _("Part of a name or relation")
    buttons = [Button(_("Add a triple"), "memory_triple_add", style="primary")]
    ordering = ["-created_at"]
    list_select_related = ["end_user", "memory"]
    list_display = [
        column(_("from"), str, "subject"),
        column(_("relation"), str, "predicate"),
        column(_("to"), str, "object"),
        CUSTOMER,
        column(_("source"), lambda m: link(m, _("Memory")) if m else "–", "memory"),
        time_column(_("created"), "created_at"),
    ]
    admin_columns = [page_column(_("Correct"), "change")]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(Triple.alive())


class TripleForm(forms.Form):
    subject = forms.CharField(label=_("From"), max_length=MAX_NAME)
    predicate = forms.CharField(label=_("Relation"), max_length=MAX_NAME)
    object = forms.CharField(label=_("To"), max_length=MAX_NAME)


class NewTripleForm(TripleForm, OwnerForm):
    pass


@site.page("triples/add/", "memory_triple_add", ADMINS)
class AddTriple(AddPage):
    model, form_class = Triple, NewTripleForm
    title, lead = _("Add a triple"), Triples.lead
    action = staticmethod(add_triple)


@site.page("triples/<uuid:id>/", "memory_triple_change", ADMINS)
class CorrectTriple(FormPage):
    model, form_class = Triple, TripleForm
    title = _("Correct a triple")
    audited_as = "triple.viewed"

    def buttons(self) -> list[Button]:
        return [Button(_("Delete"), "memory_triple_delete", self.row.id, style="danger")]

    def get_initial(self) -> dict[str, Any]:
        return {part: getattr(self.row, part) for part in PARTS}

    def form_valid(self, form: TripleForm) -> HttpResponse:
        if form.has_changed():
            correct_triple(self.row, actor=self.actor, **changed(form))
        return self.report(_("Saved."), url_of(Triple))


@site.page("triples/<uuid:id>/delete/", "memory_triple_delete", ADMINS)
class DeleteTriple(DeletePage):
    model = Triple
    action = staticmethod(delete_triple)
    audited_as = "triple.viewed"

    def quoted(self) -> list[str]:
        return [" – ".join(getattr(self.row, part) for part in PARTS)]


@listing(Alias, "aliases/", MEMBERS)
class Aliases(ListAdmin):
    lead = _("An alias is another name for something in the triples, as “X2” is for “Model X2”.")
    empty = _("No aliases yet. Add one when customers call a thing by another name.")
    filters = CustomerFilters
    search_fields, search_help_text = ["alias", "entity"], _("Part of a name")
    buttons = [Button(_("Add an alias"), "memory_alias_add", style="primary")]
    ordering = ["-created_at"]
    list_select_related = ["end_user"]
    list_display = [
        column(_("alias"), str, "alias"),
        column(_("Stands for"), str, "entity"),
        CUSTOMER,
        time_column(_("created"), "created_at"),
    ]
    admin_columns = [page_column(_("Delete"), "delete")]


class AliasForm(OwnerForm):
    alias = forms.CharField(label=_("Alias"), max_length=MAX_NAME)
    entity = forms.CharField(label=_("Stands for"), max_length=MAX_NAME)


@site.page("aliases/add/", "memory_alias_add", ADMINS)
class AddAlias(AddPage):
    model, form_class = Alias, AliasForm
    title, lead = _("Add an alias"), Aliases.lead
    action = staticmethod(add_alias)


@site.page("aliases/<uuid:id>/delete/", "memory_alias_delete", ADMINS)
class DeleteAlias(DeletePage):
    model = Alias
    action = staticmethod(delete_alias)
    lead = _("The two names become separate things again. No triple is changed.")
    audited_as = "alias.viewed"

    def quoted(self) -> list[str]:
        return [f"{self.row.alias} = {self.row.entity}"]
