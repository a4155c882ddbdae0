from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from staff.access import ADMINS
from staff.columns import column, link_column, page_column, time_column
from staff.fields import optional_choice
from staff.lists import Filters, ListAdmin, listing
from staff.pages import Button, DeletePage, FormPage, url_of
from staff.reasons import in_translation
from staff.site import site
from staff.templatetags.cells import badge, shorten, when
from staff.wording import ACTIONS
from tenants.addresses import MAX_URL
from webhooks.actions import create_webhook, delete_webhook
from webhooks.models import EVENTS, Delivery, Webhook

EVENT_WORDS = ACTIONS | {"erasure.completed": ACTIONS["deletion.completed"]}
_TONES: dict[str, str] = {"delivered": "success", "pending": "warning", "failed": "danger"}


def _address(url: str) -> str:
    return format_html('<span class="words">{}</span>', shorten(url))


def _health(webhook: Webhook) -> str:
    if webhook.secret is None:
        return badge(_("Secret lost: add it again"), "danger")
    return badge(_("Failing"), "danger") if webhook.failures else badge(_("Active"), "success")


def _events(names: list[str]) -> str:
    return " · ".join(str(EVENT_WORDS[name]) for name in names)


def _status(delivery: Delivery) -> str:
    return badge(delivery.get_status_display(), _TONES[delivery.status])


def _next_attempt(delivery: Delivery) -> str:
    due_at = max(delivery.due_at, delivery.webhook.resting_until, timezone.now())
    return when(due_at if delivery.status == Delivery.Status.PENDING else None)


@listing(Webhook, "webhooks/", ADMINS)
class Webhooks(ListAdmin):
    lead = _("Jide tells these addresses what has happened, with ids and no customer's words.")
    empty = _("No webhooks yet. Add one to tell your CRM when an erasure is complete.")
    buttons = [Button(_("Add a webhook"), "webhooks_webhook_add", style="primary")]
    ordering = ["-created_at"]
    list_display = [
        column(_("address"), _address, "url"),
        column(_("events"), _events, "events"),
        column(_("status"), _health),
        time_column(_("created"), "created_at"),
        link_column(_("Deliveries"), lambda row: f"{url_of(Delivery)}?webhook={row.id}"),
        page_column(_("Delete"), "delete"),
    ]


class WebhookForm(forms.Form):
    url = forms.CharField(
        label=_("Address"), max_length=MAX_URL, help_text=_("It must be public, and use HTTPS.")
    )
    events = forms.MultipleChoiceField(
        label=_("Events"),
        choices=[(name, format_lazy("{} ({})", EVENT_WORDS[name], name)) for name in EVENTS],
        widget=forms.CheckboxSelectMultiple,
    )


@site.page("webhooks/add/", "webhooks_webhook_add", ADMINS)
class AddWebhook(FormPage):
    model, form_class = Webhook, WebhookForm
    title = submit = _("Add a webhook")

    def form_valid(self, form: WebhookForm) -> HttpResponse:
        secret = create_webhook(**form.cleaned_data, actor=self.actor).secret
        assert secret
        return self.reveal(
            secret, _("Copy this secret now, to verify deliveries. It is shown only this once.")
        )


@site.page("webhooks/<uuid:id>/delete/", "webhooks_webhook_delete", ADMINS)
class DeleteWebhook(DeletePage):
    model = Webhook
    action = staticmethod(delete_webhook)
    lead = _("Its deliveries go too, sent or not. This cannot be undone.")

    def quoted(self) -> list[str]:
        return [self.row.url]


class DeliveryFilters(Filters):
    status = optional_choice(_("Status"), Delivery.Status.choices)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        webhooks = [(str(each.id), shorten(each.url)) for each in Webhook.objects.all()]
        self.fields["webhook"] = optional_choice(_("Address"), webhooks)

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows.filter(**{name: value for name, value in self.cleaned_data.items() if value})


@listing(Delivery, "deliveries/", ADMINS)
class Deliveries(ListAdmin):
    lead = _("A delivery is tried for three days, and listed for thirty.")
    empty = _("Nothing has been sent yet.")
    filters = DeliveryFilters
    buttons = [Button(_("Retry failed work"), "retry")]
    ordering = ["-created_at"]
    list_select_related = ["webhook"]
    list_display = [
        time_column(_("time"), "created_at"),
        column(_("event"), EVENT_WORDS.get, "event"),
        column(_("address"), _address, "webhook.url"),
        column(_("status"), _status),
        "attempts",
        column(_("next attempt"), _next_attempt),
        column(_("last error"), in_translation, "error"),
    ]
