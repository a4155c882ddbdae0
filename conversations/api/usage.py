"""What a tenant has used, for itself and for the operator who bills it."""

from datetime import date
from uuid import UUID

from rest_framework import serializers
from rest_framework.response import Response

from conversations.models import ModelUsage
from conversations.usage_report import UsageReport, report_usage
from tenants.api.base import ADMINS, OPERATORS, OperatorView, TenantView, dump, route
from tenants.api.fields import Strict
from tenants.api.operator import Limits


class UsageQuery(Strict):
    month = serializers.RegexField(
        r"^2[0-9]{3}-(0[1-9]|1[0-2])$",
        required=False,
        help_text="Such as 2027-01. Default: this month, in the tenant's time zone.",
        error_messages={"invalid": "Give a month such as 2027-01."},
    )

    def validate_month(self, month: str) -> date:
        return date.fromisoformat(f"{month}-01")


class ModelCalls(serializers.ModelSerializer):
    class Meta:
        model = ModelUsage
        fields = ["day", "purpose", "model", "calls", "prompt_tokens", "completion_tokens"]


class MonthlyUsage(serializers.Serializer):
    month = serializers.SerializerMethodField()
    limits = Limits(source="tenant")
    customers = serializers.IntegerField(help_text="How many there are now.")
    messages = serializers.IntegerField(help_text="Those of the month that are still stored.")
    tokens = serializers.IntegerField(help_text="The language model's, in and out.")
    model_calls = ModelCalls(many=True)

    def get_month(self, report: UsageReport) -> str:
        return f"{report.month:%Y-%m}"


class UsageView(TenantView):
    @route(ADMINS, query=UsageQuery, replies={200: MonthlyUsage})
    def get(self, month: date | None = None) -> Response:
        """Read a month's usage, and the tenant's limits."""
        return Response(dump(MonthlyUsage, report_usage(month)))


class TenantUsageView(OperatorView):
    @route(OPERATORS, query=UsageQuery, replies={200: MonthlyUsage})
    def get(self, id: UUID, month: date | None = None) -> Response:
        """Read a tenant's usage in a month."""
        self.enter(id)
        return Response(dump(MonthlyUsage, report_usage(month)))
