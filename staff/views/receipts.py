import json
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import Http404
from django.utils.translation import gettext, gettext_noop
from django.utils.translation import gettext_lazy as _

from compliance import receipts
from compliance.models import DeletionRequest, Stage
from staff.access import OFFICERS
from staff.fields import CustomerId
from staff.pages import Button, Page, download
from staff.site import site
from tenants.people import person_hash

SHOWN = 50
# A receipt is signed in English. These of its sentences are shown in translation.
LIMITS = [
    gettext_noop(
        "Backups made before the erasure hold the data until they are destroyed. A restore erases"
        " it again from the ledger."
    ),
    gettext_noop(
        "Postgres keeps dead rows, statistics and its write-ahead log (WAL) on disk until they "
        "are overwritten, or until `jide scrub` is run on the embedded store."
    ),
    gettext_noop("Whatever was sent to a model provider is under that provider's terms."),
    gettext_noop(
        "Copies that the tenant took, or wrote into its documents, its tenant-wide memories or "
        "another customer's chat, are not traced."
    ),
    gettext_noop("The Milvus server keeps deleted vectors on disk until it has compacted them."),
]


class LookUpForm(forms.Form):
    customer = CustomerId(required=False)


@site.page("receipts/", "receipts", OFFICERS)
class Receipts(Page):
    template_name = "staff/receipts.html"
    title = _("Receipts")
    lead = _("A receipt names nobody, but the exact id that the customer had still finds it.")

    def details(self) -> dict[str, Any]:
        form, found = (
            LookUpForm(self.request.GET),
            DeletionRequest.objects.filter(status=Stage.COMPLETED),
        )
        if not form.is_valid():
            found = found.none()
        elif user_id := form.cleaned_data["customer"]:
            found = found.filter(person_hash=person_hash(user_id))
        return {"form": form, "found": found.order_by("-completed_at")[:SHOWN]}


@site.page("requests/<uuid:id>/receipt/", "compliance_deletionrequest_receipt", OFFICERS)
class Receipt(Page):
    template_name = "staff/receipt.html"
    model = DeletionRequest
    title = _("Receipt of erasure")

    def get(self, request: Any, *args: Any, **kwargs: Any) -> Any:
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
