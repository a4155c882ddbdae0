"""Deletion requests: the queue, and the one page on which each is decided and watched."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from compliance import actions, deadlines
from compliance.models import MAX_REASON, UNFINISHED, WAITING, DeletionRequest, LegalHold, Stage
from compliance.people import of_person
from staff.access import OFFICERS
from staff.columns import column, time_column
from staff.customer_ids import customer_with, nobody_has
from staff.fields import CustomerIdField, MomentField, TextField, optional_choice
from staff.lists import PersonFilters, RecordsAdmin, listing
from staff.losses import Losses, of_customer
from staff.pages import ActionPage, Button, FormPage, Page, name_of, url_of
from staff.site import site
from staff.templatetags.cells import person, status
from tenants.models import EndUser, Regime
from tenants.scope import current_tenant


class RequestFilters(PersonFilters):
    status = optional_choice(_("Status"), [("all", _("Any")), *Stage.choices], _("Open"))

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        rows = super().narrow(rows)
        if not (stage := self.cleaned_data["status"]):
            if not self.cleaned_data["customer"]:
                return rows.filter(status__in=UNFINISHED)
            stage, self.hint = "all", _("This customer's finished requests are shown too.")
        return (rows if stage == "all" else rows.filter(status=stage)).order_by("-due_at")


@listing(DeletionRequest, "requests/", OFFICERS)
class Requests(RecordsAdmin):
    empty = _("No request is open. When a customer asks to be erased, record it here.")
    filters = RequestFilters
    buttons = [
        Button(_("Settings"), "request_settings"),
        Button(_("Record a request"), "compliance_deletionrequest_add", style="primary"),
    ]
    ordering = ["due_at"]
    list_display = [
        column(_("customer"), person),
        column(_("status"), status),
        time_column(_("due"), "due_at"),
        time_column(_("received"), "received_at"),
        "regime",
    ]


class RequestForm(forms.Form):
    customer = CustomerIdField()
    regime = forms.ChoiceField(
        label=_("Regime"), choices=Regime.choices, help_text=_("It sets the due date.")
    )
    received_at = MomentField(label=_("Received"), required=False, help_text=_("If empty, now."))
    due_at = MomentField(
        label=_("Due"), required=False, help_text=_("Only for the regime “Custom”.")
    )


@site.page("requests/add/", "compliance_deletionrequest_add", OFFICERS)
class FileRequest(FormPage):
    model, form_class = DeletionRequest, RequestForm
    title = _("Record a request")
    at_stake = Losses()

    def losses(self) -> Losses:
        return self.at_stake

    def details(self) -> dict[str, Any]:
        if current_tenant().auto_approve_deletions:
            return {"warning": _("Requests are approved at once, so saving erases this customer.")}
        return {"lead": _("Nothing is erased until the request is approved.")}

    def get_initial(self) -> dict[str, Any]:
        return {"regime": current_tenant().regime} | super().get_initial()

    def form_valid(self, form: RequestForm) -> HttpResponse:
        given = form.cleaned_data
        user_id = given.pop("customer")
        if current_tenant().auto_approve_deletions:
            self.at_stake = of_customer(user_id)
            if self.at_stake.counts and self.request.POST.get("confirmed") != user_id:
                self.submit, self.dangerous = Approve.submit, True
                return self.show(form=form, confirms=user_id)
        request, is_new = actions.file_request(user_id, actor=self.actor, **given)
        return self.done(
            _("Saved.") if is_new else _("This customer has an open request already."),
            url_of(request),
        )


@site.page("requests/<uuid:id>/", "compliance_deletionrequest_change", OFFICERS)
class RequestPage(Page):
    template_name = "staff/request.html"
    model = DeletionRequest

    def heading(self) -> str:
        return person(self.row)

    def buttons(self) -> Iterator[Button]:
        request = self.row

        def to(page: str, label: StrOrPromise, style: str = "") -> Button:
            return Button(label, name_of(request, page), request.id, style=style)

        if request.status not in WAITING:
            if request.receipt:
                yield to("receipt", _("Receipt"), "primary")
            return
        if self.customer:
            yield Button(_("Export"), "tenants_enduser_export", self.customer.id)
        hold = {"customer": request.user_id}
        yield Button(_("Place a hold"), "compliance_legalhold_add", query=hold)
        if not request.extended_at:
            yield to("extend", _("Extend"))
        yield to("reject", _("Reject"))
        if request.status == Stage.PENDING:
            yield to("approve", _("Approve"), "primary")

    def details(self) -> dict[str, Any]:
        request, waiting = self.row, self.row.status in WAITING
        return {
            "waiting": waiting,
            "customer": self.customer,
            "counts": actions.preview_erasure(request) if waiting else request.counts,
            "holds": LegalHold.objects.filter(of_person(request.person_hash), released_at=None),
        }

    @cached_property
    def customer(self) -> EndUser | None:
        if self.row.user_id:
            return customer_with(self.row.user_id)
        return EndUser.objects.filter(id=self.row.end_user_id).first()


class Decision(ActionPage):
    model = DeletionRequest

    def quoted(self) -> list[str]:
        return [person(self.row)]


class ReasonForm(forms.Form):
    reason = TextField(label=_("Reason"), max_length=MAX_REASON)


class ExtensionForm(ReasonForm):
    due_at = MomentField(label=_("New due date"))


@site.page("requests/<uuid:id>/approve/", "compliance_deletionrequest_approve", OFFICERS)
class Approve(Decision):
    action = staticmethod(actions.approve_request)
    title, submit = _("Approve"), _("Erase this customer")
    lead = _(
        "This cannot be undone. Under a legal hold, the erasure waits until the hold is released."
    )
    dangerous = True

    def details(self) -> dict[str, Any]:
        user_id = self.row.user_id
        if user_id and not customer_with(user_id):
            in_vain = _("Approving it would erase nothing.")
            return {"warning": f"{nobody_has(user_id)} {in_vain}"}
        return {}

    def losses(self) -> Losses:
        return of_customer(self.row.user_id)


@site.page("requests/<uuid:id>/reject/", "compliance_deletionrequest_reject", OFFICERS)
class Reject(Decision):
    action = staticmethod(actions.reject_request)
    form_class = ReasonForm
    title = submit = _("Reject")
    lead = _("The customer's data stays. Jide does not write to them, so tell them why.")


@site.page("requests/<uuid:id>/extend/", "compliance_deletionrequest_extend", OFFICERS)
class Extend(Decision):
    action = staticmethod(actions.extend_request)
    form_class = ExtensionForm
    title = submit = _("Extend")
    lead = _(
        "A request can be extended once. Jide does not write to the customer, so tell them why."
    )

    def get_initial(self) -> dict[str, Any]:
        return {"due_at": deadlines.latest_extension(self.row.regime, self.row.received_at)}
