from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone, translation
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from compliance.api.records import download
from compliance.trail import export_events, find_events
from staff.access import OFFICERS, StaffRequest
from staff.columns import column, time_column
from staff.events import actor_of, customer_of, details_of, object_of, with_names
from staff.fields import CustomerIdField, DayField, optional_choice
from staff.lists import Filters, ListAdmin, listing
from staff.pages import Button
from staff.site import site
from staff.templatetags.cells import in_words, owner
from staff.wording import ACTIONS
from tenants.models import AuditEvent, EndUser
from tenants.scope import current_tenant


class TrailFilters(Filters):
    customer = CustomerIdField(required=False)
    account = forms.CharField(label=_("Staff account"), max_length=150, required=False)
    action = optional_choice(_("What happened"), ACTIONS.items())
    since = DayField(label=_("First day"), required=False)
    until = DayField(label=_("Last day"), required=False)

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        asked = self.cleaned_data
        return rows & find_events(
            user_id=asked["customer"] or None,
            actor=f"staff:{asked['account']}" if asked["account"] else None,
            action=asked["action"] or None,
            since=asked["since"] and _start_of(asked["since"]),
            until=asked["until"] and _start_of(asked["until"] + timedelta(days=1)),
        )


def _start_of(day: date) -> datetime:
    return datetime.combine(day, time(), current_tenant().zone)


def _customer(event: Any) -> str:
    if event.named is None:
        return customer_of(event) or "–"
    return owner(EndUser(id=event.customer_key, external_id=event.named))


@listing(AuditEvent, "audit/", OFFICERS)
class Trail(ListAdmin):
    lead = _(
        "Who did what, and when. Entries hold nothing that a customer said, and cannot be changed. "
        "Entries about one item share its number."
    )
    filters = TrailFilters
    ordering = ["-created_at"]
    list_display = [
        time_column(_("time"), "created_at"),
        column(_("who"), actor_of),
        column(_("What happened"), in_words, "action"),
        column(_("customer"), _customer),
        column(_("item"), object_of),
        column(_("details"), details_of),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return with_names(super().get_queryset(request))

    def get_buttons(self, request: StaffRequest) -> list[Button]:
        return [Button(_("Export as CSV"), "audit_export", query=request.GET.dict())]


def export(request: StaffRequest) -> HttpResponseBase:
    if not (form := TrailFilters(request.GET)).is_valid():
        raise BadRequest("The filters are not valid.")
    tenant, language = current_tenant(), translation.get_language()

    def in_plain_words(events: list[Any]) -> list[list[str]]:
        """Runs after the middleware has left the tenant's clock and the reader's language."""
        with timezone.override(tenant.zone), translation.override(language):
            return [
                [
                    timezone.localtime(event.created_at).isoformat(" ", "seconds"),
                    *(actor_of(event), in_words(event.action), customer_of(event)),
                    *(object_of(event), details_of(event)),
                ]
                for event in events
            ]

    lines = export_events(
        with_names(form.narrow(AuditEvent.objects.all())),
        actor=request.staff.actor,
        headings=[capfirst(vars(each)["short_description"]) for each in Trail.list_display],
        rows_of=in_plain_words,
    )
    return download(lines, "audit-trail.csv", "text/csv; charset=utf-8")


site.add_route("audit/export/", "audit_export", OFFICERS, export)
