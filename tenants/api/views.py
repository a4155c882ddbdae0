"""Routes about the tenant itself."""

from dataclasses import asdict
from typing import Any

from rest_framework import serializers
from rest_framework.response import Response

from tenants import background
from tenants.actions import change_settings
from tenants.api.base import ADMINS, ADMINS_OR_COMPLIANCE, ANY_ROLE, TenantView, route
from tenants.api.fields import Strict
from tenants.models import Tenant


class Status(serializers.Serializer):
    pending = serializers.IntegerField()
    failed = serializers.IntegerField()


class Settings(Strict, serializers.ModelSerializer):
    class Meta:
        model = Tenant
        fields = [
            "name",
            "time_zone",
            "window_tokens",
            "always_remember",
            "never_remember",
            "mask_cards_and_ids",
            "mask_contacts",
            "require_second_factor",
        ]
        read_only_fields = ["name"]


class StatusView(TenantView):
    @route(ANY_ROLE, replies={200: Status})
    def get(self) -> Response:
        """Count background work. At 0 pending, all that was posted is searchable and extracted."""
        return Response(asdict(background.backlog()))


class RetryView(TenantView):
    @route(ADMINS, replies={200: Status})
    def post(self) -> Response:
        """Run failed background work again."""
        background.retry_failed(actor=self.actor)
        return Response(asdict(background.backlog()))


class SettingsView(TenantView):
    @route(ADMINS_OR_COMPLIANCE, replies={200: Settings})
    def get(self) -> Response:
        """Read the tenant's settings."""
        return Response(Settings(self.caller.tenant).data)

    @route(ADMINS, body=Settings, replies={200: Settings})
    def patch(self, **changes: Any) -> Response:
        """Change the settings that are given."""
        return Response(Settings(change_settings(actor=self.actor, **changes)).data)
