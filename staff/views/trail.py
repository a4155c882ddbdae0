from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.exceptions import BadRequest
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponseBase
from django.template.defaultfilters import yesno
from django.utils.translation import gettext_lazy as _

from compliance.api.records import download
from compliance.trail import export_events, find_events
from staff.access import OFFICERS, StaffRequest
from staff.columns import column, time_column
from staff.fields import CustomerIdField, DayField, optional_choice
from staff.lists import Filters, ListAdmin, listing
from staff.pages import Button
from staff.site import site
from staff.templatetags.cells import in_words, owner, who
from staff.wording import ACTIONS, WORDS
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


def _customer(event: Any) -> Any:
    if event.user_id is None:
        return _("Erased customer") if event.end_user_id else "–"
    return owner(EndUser(id=event.end_user_id, external_id=event.user_id))


def _details(details: dict[str, Any]) -> str:
    """Ids of other rows are left to the export."""
    return "; ".join(
        f"{in_words(name)}: {_value(value)}"
        for name, value in details.items()
        if name not in ("by", "kept")
    )


def _value(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_value, value))
    return str(yesno(value) if isinstance(value, bool) else WORDS.get(str(value), value))


@listing(AuditEvent, "audit/", OFFICERS)
class Trail(ListAdmin):
    lead = _(
        "Who did what, and when. Entries hold nothing that a customer said, and cannot be changed."
    )
    filters = TrailFilters
    ordering = ["-created_at"]
    list_display = [
        time_column(_("time"), "created_at"),
        column(_("who"), who, "actor"),
        column(_("What happened"), in_words, "action"),
        column(_("customer"), _customer),
        column(_("details"), _details, "details"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        customer = EndUser.objects.filter(id=OuterRef("end_user_id")).values("external_id")
        return super().get_queryset(request).annotate(user_id=Subquery(customer))

    def get_buttons(self, request: StaffRequest) -> list[Button]:
        return [Button(_("Export as CSV"), "audit_export", query=request.GET.dict())]


def export(request: StaffRequest) -> HttpResponseBase:
    if not (form := TrailFilters(request.GET)).is_valid():
        raise BadRequest("The filters are not valid.")
    lines = export_events(form.narrow(AuditEvent.objects.all()), actor=request.staff.actor)
    return download(lines, "audit-trail.csv", "text/csv; charset=utf-8")


site.add_route("audit/export/", "audit_export", OFFICERS, export)
