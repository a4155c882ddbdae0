"""The admin's lists: read-only, filtered by a form, and as quick for a large tenant as a small."""

from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.core.paginator import Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import NoReverseMatch
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise
from unfold.admin import ModelAdmin
from unfold.views import ChangeList

from compliance.people import ever_about
from staff.access import Roles, StaffRequest
from staff.columns import Column
from staff.customer_ids import current_user_id
from staff.fields import CustomerField, CustomerIdField, SearchField
from staff.navigation import LABELS
from staff.pages import Button, name_of, number_in, url_of
from staff.site import site
from tenants import audit
from tenants.scope import current_tenant

COUNT_AHEAD = 1000  # Counting reads every row, so it stops this far past the start of the page.


class Filters(forms.Form):
    """The fields above a list."""

    hint: StrOrPromise = ""  # Said about the results.

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows


class CustomerFilters(Filters):
    customer = CustomerField(required=False)

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        customer = self.cleaned_data["customer"]
        return rows.filter(end_user=customer) if customer else rows


class PersonFilters(Filters):
    """For records that outlive their customer, and are found by the hash of the id."""

    customer = CustomerIdField(required=False)

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        user_id = self.cleaned_data["customer"]
        return rows.filter(ever_about(user_id)) if user_id else rows


class FilteredList(ChangeList):
    model_admin: "ListAdmin"

    def get_filters_params(self, params: Any = None) -> dict[str, Any]:
        return {}  # The stock list would take any look-up that an address names.

    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[Any]:
        return list(queryset.query.order_by)  # Only the order that an index serves.

    def url_for_result(self, result: Model) -> str:
        if not self.may_open_rows:
            raise NoReverseMatch  # The list then shows the first column without a link.
        return url_of(result)

    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Any]:
        self.form = self.model_admin.filters(request.GET)
        if self.search_fields:  # The admin applies `q` itself. This field shows and bounds it.
            self.form.fields = {"q": SearchField(self.search_help_text)} | self.form.fields
        if not self.form.is_valid():
            return self.root_queryset.none()
        rows = self.form.narrow(super().get_queryset(request, exclude_parameters))
        return rows.order_by(*rows.query.order_by, "-pk")  # Or ties could swap between pages.

    def get_results(self, request: StaffRequest) -> None:
        """One pass finds both the page and the count, where the stock list would search twice."""
        number = max(1, number_in(request, "p"))
        self.most_counted = (number - 1) * self.list_per_page + COUNT_AHEAD
        ids = self.model_admin.first_ids(self.queryset, self.most_counted + 1)
        # Past the end, as when an action has emptied the last page, this gives the last one left.
        self.page = Paginator(ids, self.list_per_page).get_page(number)
        rows = self.apply_select_related(self.root_queryset).in_bulk(self.page.object_list)
        self.result_list = [rows[id] for id in self.page if id in rows]
        self.result_count = len(ids)
        self.show_admin_actions = True
        self.may_open_rows = site.allows(request, name_of(self.model, "change"))
        if isinstance(self.form, CustomerFilters):
            about = self.form.cleaned_data.get("customer") or current_tenant()
            name = request.path.split("/")[-2]
            audit.record("list.viewed", about, actor=request.staff.actor, list=name)


class ListAdmin(ModelAdmin):
    """Only a list. Rows are shown and changed on pages, which call the same actions as the API."""

    change_list_template = "staff/list.html"
    list_per_page = 50
    list_disable_select_all = True
    sortable_by = ()
    actions: Any = None

    url_name: str
    lead: StrOrPromise = ""
    empty: StrOrPromise = ""  # What to do next, when there is nothing yet.
    no_match: StrOrPromise = _("Nothing matches. Try fewer words, or clear the filters.")
    filters: type[Filters] = Filters
    admin_columns: Sequence[Column] = ()  # Shown only to those who may change the rows.
    buttons: Sequence[Button] = ()

    def get_buttons(self, request: StaffRequest) -> Sequence[Button]:
        return self.buttons

    def first_ids(self, rows: QuerySet[Any], count: int) -> list[Any]:
        return list(rows.values_list("pk", flat=True)[:count])

    def get_list_display(self, request: StaffRequest) -> list[Any]:
        return [*self.list_display, *(self.admin_columns if request.staff.is_admin else ())]

    def changelist_view(self, request: StaffRequest, extra_context: Any = None) -> HttpResponse:
        context = {
            "title": LABELS[self.url_name],
            "lead": self.lead,
            "buttons": [b for b in self.get_buttons(request) if site.allows(request, b.name)],
        }
        return super().changelist_view(request, context)

    def response_action(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        if request.POST.get("select_across", "0") != "0":
            raise BadRequest("An action applies to the rows that were ticked.")
        try:
            return super().response_action(request, queryset)
        except ValidationError:
            raise BadRequest("These are not ids.") from None

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return FilteredList

    def get_preserved_filters(self, request: HttpRequest) -> str:
        return ""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return site.allows(request, self.url_name)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission


class RecordsAdmin(ListAdmin):
    """A list of rows that outlive their customer."""

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).annotate(named=current_user_id())


def listing(model: type[Model], route: str, roles: Roles, name: str = "") -> Callable[[Any], Any]:
    """Decorates a `ListAdmin`, to give it its address and its roles."""

    def decorate(admin: type[ListAdmin]) -> type[ListAdmin]:
        admin.url_name = name or name_of(model, "changelist")
        site.add_route(route, admin.url_name, roles, admin(model, site).changelist_view)
        return admin

    return decorate
