from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from compliance.actions import place_hold, release_hold
from compliance.models import WAITING, DeletionRequest, LegalHold, Stage
from compliance.people import of_person
from staff.access import OFFICERS
from staff.columns import column, time_column
from staff.fields import CustomerIdField
from staff.lists import PersonFilters, RecordsAdmin, listing
from staff.losses import Losses, of_customer
from staff.pages import Button, FormPage, url_of
from staff.site import site
from staff.templatetags.cells import badge, link_to, person, who
from staff.views.deletions import ReasonForm


def _release(hold: LegalHold) -> str:
    return (
        badge(_("Released")) if hold.released_at else link_to(url_of(hold, "release"), _("Release"))
    )


@listing(LegalHold, "holds/", OFFICERS)
class Holds(RecordsAdmin):
    lead = _(
        "While a customer is on hold, their data cannot be erased or changed, "
        "and bots do not see it."
    )
    empty = _(
        "No holds. Place one when a dispute or an investigation needs a customer's data kept."
    )
    filters = PersonFilters
    buttons = [Button(_("Place a hold"), "compliance_legalhold_add", style="primary")]
    ordering = ["-released_at", "-created_at"]
    list_display = [
        column(_("customer"), person),
        "reason",
        time_column(_("created"), "created_at"),
        column(_("placed by"), who, "placed_by"),
        column("", _release),
    ]


class HoldForm(ReasonForm):
    customer = CustomerIdField()
    field_order = ["customer"]


@site.page("holds/add/", "compliance_legalhold_add", OFFICERS)
class PlaceHold(FormPage):
    model, form_class = LegalHold, HoldForm
    title = submit = _("Place a hold")
    lead = Holds.lead

    def form_valid(self, form: HoldForm) -> HttpResponse:
        hold = place_hold(
            form.cleaned_data["customer"], reason=form.cleaned_data["reason"], actor=self.actor
        )
        return self.done(_("Saved."), url_of(_waiting_request(hold) or LegalHold))


@site.page("holds/<uuid:id>/release/", "compliance_legalhold_release", OFFICERS)
class ReleaseHold(FormPage):
    model = LegalHold
    title = submit = _("Release")

    def quoted(self) -> list[str]:
        return [f"{person(self.row)}\n{self.row.reason}"]

    def details(self) -> dict[str, Any]:
        if self._awaits_erasure():
            return {"warning": _("Their erasure is approved, and goes ahead once no hold is left.")}
        return {}

    def losses(self) -> Losses:
        return of_customer(self.row.user_id) if self._awaits_erasure() else Losses()

    def _awaits_erasure(self) -> bool:
        request = _waiting_request(self.row)
        return request is not None and request.status == Stage.HELD

    def form_valid(self, form: forms.Form) -> HttpResponse:
        request = _waiting_request(self.row)
        release_hold(self.row, actor=self.actor)
        return self.report(_("Done."), url_of(request or LegalHold))


def _waiting_request(hold: LegalHold) -> DeletionRequest | None:
    return DeletionRequest.objects.filter(of_person(hold.person_hash), status__in=WAITING).first()
