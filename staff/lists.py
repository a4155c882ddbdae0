"""The admin's lists: read-only, filtered by a form, and as quick for a large tenant as a small."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.core.paginator import Paginator
from django.db.models import Model, QuerySet
from django.http import HttpResponse
from django_stubs_ext import StrOrPromise
from unfold.admin import ModelAdmin
from unfold.views import ChangeList

from staff.access import Roles, StaffRequest
from staff.fields import Customer
from staff.navigation import LABELS
from staff.pages import Button, name_of, number_in
from staff.site import site
from tenants import audit
from tenants.scope import current_tenant

COUNT_AHEAD = 1000


class CappedPaginator(Paginator):
    """Counts only so far past the page in hand, since counting reads every row."""

    template_name = "staff/parts/pagination.html"
    cap = COUNT_AHEAD

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return rows.values("pk")[: self.cap + 1].count()


class Filters(forms.Form):
    """The fields above a list."""

    hint: StrOrPromise = ""  # Said about the results.

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows


class CustomerFilters(Filters):
    customer = Customer(required=False)

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        customer = self.cleaned_data["customer"]
        return rows.filter(end_user=customer) if customer else rows


class FilteredList(ChangeList):
    model_admin: Any

    def get_filters_params(self, params: Any = None) -> dict[str, Any]:
        return {}  # The stock list would take any look-up that an address names.

    def get_ordering(self, request: Any, queryset: QuerySet[Any]) -> list[Any]:
        return [*queryset.query.order_by, "-pk"]  # Only the order that an index serves.

    def get_queryset(self, request: Any, exclude_parameters: Any = None) -> QuerySet[Any]:
        self.form = self.model_admin.filters(request.GET)
        rows = super().get_queryset(request, exclude_parameters)
        return self.form.narrow(rows) if self.form.is_valid() else rows.none()

    def get_results(self, request: Any) -> None:
        super().get_results(request)
        if isinstance(self.form, CustomerFilters):
            about = self.form.cleaned_data.get("customer") or current_tenant()
            name = request.path.split("/")[-2]
            audit.record("list.viewed", about, actor=request.staff.actor, list=name)
        self.first_shown = (self.page_num - 1) * self.list_per_page + 1
        self.last_shown = min(self.result_count, self.page_num * self.list_per_page)


class ListAdmin(ModelAdmin):
    """Only a list. Rows are shown and changed on pages, which call the same actions as the API."""

    change_list_template = "staff/list.html"
    list_per_page = 50
    list_max_show_all = 0
    list_disable_select_all = True
    show_full_result_count = False
    list_display_links = None
    sortable_by = ()
    actions: Any = None

    lead: StrOrPromise = ""
    empty: StrOrPromise = ""  # What to do next, when there is nothing yet.
    filters: type[Filters] = Filters
    buttons: Sequence[Button] = ()

    def get_buttons(self, request: StaffRequest) -> Sequence[Button]:
        return self.buttons

    def changelist_view(self, request: Any, extra_context: Any = None) -> HttpResponse:
        context = {
            "title": LABELS.get(name_of(self.model, "changelist")),
            "lead": self.lead,
            "buttons": [b for b in self.get_buttons(request) if site.allows(request, b.name)],
        }
        return super().changelist_view(request, context)

    def response_action(self, request: Any, queryset: QuerySet[Any]) -> HttpResponse | None:
        if request.POST.get("select_across", "0") != "0":
            raise BadRequest("An action applies to the rows that were ticked.")
        try:
            return super().response_action(request, queryset)
        except ValidationError:
            raise BadRequest("These are not ids.") from None

    def get_changelist(self, request: Any, **kwargs: Any) -> type[ChangeList]:
        return FilteredList

    def get_paginator(self, request: Any, queryset: Any, per_page: int, *args: Any) -> Paginator:
        paginator = CappedPaginator(queryset, per_page)
        paginator.cap += max(0, number_in(request, "p") - 1) * per_page
        return paginator

    def get_preserved_filters(self, request: Any) -> str:
        return ""

    def has_view_permission(self, request: Any, obj: Any = None) -> bool:
        return site.allows(request, name_of(self.model, "changelist"))

    def has_add_permission(self, request: Any, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission


def listing(model: type[Model], route: str, roles: Roles) -> Callable[[Any], Any]:
    """Decorates a `ListAdmin`, to give it its address and its roles."""

    def decorate(admin: type[ListAdmin]) -> type[ListAdmin]:
        view = admin(model, site).changelist_view
        site.add_route(route, name_of(model, "changelist"), roles, view)
        return admin

    return decorate
