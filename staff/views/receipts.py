import json
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from compliance import receipts
from compliance.api.records import download
from compliance.models import DeletionRequest, Stage
from staff.access import OFFICERS
from staff.columns import column, page_column, time_column
from staff.lists import PersonFilters, RecordsAdmin, listing
from staff.pages import Button, Page
from staff.site import site
from staff.templatetags.cells import person, who


@listing(DeletionRequest, "receipts/", OFFICERS, "receipts")
class Receipts(RecordsAdmin):
    lead = _("A receipt names nobody, but the exact id that the customer had still finds it.")
    empty = _("No receipts yet. Each completed deletion request gets one.")
    no_match = _("No erasure has been completed for this id.")
    filters = PersonFilters
    ordering = ["-completed_at"]
    list_display = [
        time_column(_("completed"), "completed_at"),
        column(_("customer"), person),
        "regime",
        column(_("Approved by"), who, "decided_by"),
        page_column(_("Receipt"), "receipt"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[DeletionRequest]:
        return super().get_queryset(request).filter(status=Stage.COMPLETED)


@site.page("requests/<uuid:id>/receipt/", "compliance_deletionrequest_receipt", OFFICERS)
class Receipt(Page):
    template_name = "staff/receipt.html"
    model = DeletionRequest
    title = _("Receipt of erasure")

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not (receipt := self.row.receipt):
            raise Http404
        if "download" in request.GET:
            return download([json.dumps(receipt, indent=2)], "receipt.json", "application/json")
        return self.show(
            receipt=receipt,
            verified=_is_verified(receipt),
            out_of_reach=map(gettext, receipt["out_of_reach"].values()),
        )

    def buttons(self) -> list[Button]:
        name, query = "compliance_deletionrequest_receipt", {"download": "1"}
        return [Button(_("Download the signed file"), name, self.row.id, query)]


def _is_verified(receipt: dict[str, Any]) -> bool:
    try:
        receipts.verify(receipt, receipts.public_key())
    except ValidationError:
        return False
    return True
