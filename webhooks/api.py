from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.response import Response

from tenants.addresses import MAX_URL
from tenants.api.base import ADMINS, TenantView, dump, route
from tenants.api.fields import List, PageQuery, Strict
from tenants.api.schema import example
from webhooks.actions import create_webhook, delete_webhook
from webhooks.models import EVENTS, Delivery, Webhook


@example(url="https://crm.example.com/jide", events=["erasure.completed"])
class WebhookIn(Strict):
    url = serializers.CharField(max_length=MAX_URL, help_text="HTTPS, and public.")
    events = List(child=serializers.ChoiceField(EVENTS), min_length=1, max_length=100)


class WebhookOut(serializers.ModelSerializer):
    class Meta:
        model = Webhook
        fields = ["id", "url", "events", "created_at"]


class NewWebhook(WebhookOut):
    secret = serializers.CharField(help_text="It verifies deliveries, and is given only here.")

    class Meta(WebhookOut.Meta):
        fields = [*WebhookOut.Meta.fields, "secret"]


class DeliveriesQuery(PageQuery):
    status = serializers.ChoiceField(Delivery.Status.values, required=False)


class DeliveryOut(serializers.ModelSerializer):
    class Meta:
        model = Delivery
        fields = ["id", "event", "object_id", "created_at", "status", "attempts", "error"]


class WebhooksView(TenantView):
    @route(ADMINS, body=WebhookIn, replies={201: NewWebhook})
    def post(self, url: str, events: list[str]) -> Response:
        """Add a webhook, which is told of these events from now on."""
        return Response(dump(NewWebhook, create_webhook(url, events, actor=self.actor)), 201)

    @route(ADMINS, query=PageQuery, page_of=WebhookOut)
    def get(self, **paging: Any) -> Response:
        """List webhooks, newest first."""
        return self.page(Webhook.objects.all(), WebhookOut, **paging)


class WebhookView(TenantView):
    @route(ADMINS, replies={200: WebhookOut})
    def get(self, id: UUID) -> Response:
        """Read a webhook."""
        return Response(dump(WebhookOut, Webhook.objects.get(id=id)))

    @route(ADMINS, replies={204: None})
    def delete(self, id: UUID) -> Response:
        """Delete a webhook and its deliveries, sent or not."""
        delete_webhook(Webhook.objects.get(id=id), actor=self.actor)
        return Response(status=204)


class DeliveriesView(TenantView):
    @route(ADMINS, query=DeliveriesQuery, page_of=DeliveryOut)
    def get(self, id: UUID, status: str = "", **paging: Any) -> Response:
        """List a webhook's deliveries of the last 30 days, newest first."""
        rows = Webhook.objects.get(id=id).deliveries.all()
        return self.page(rows.filter(status=status) if status else rows, DeliveryOut, **paging)
