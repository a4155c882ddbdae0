"""What a tenant used in a month of its own time zone. It names no customer."""

from dataclasses import dataclass
from datetime import date, datetime, time

from dateutil.relativedelta import relativedelta
from django.utils import timezone

from conversations.models import Message, ModelUsage
from tenants.models import EndUser, Tenant
from tenants.scope import current_tenant


@dataclass(frozen=True)
class UsageReport:
    tenant: Tenant
    month: date
    customers: int  # Now, whatever the month.
    messages: int
    model_calls: list[ModelUsage]

    @property
    def tokens(self) -> int:
        return sum(row.prompt_tokens + row.completion_tokens for row in self.model_calls)


def report_usage(month: date | None = None) -> UsageReport:
    tenant = current_tenant()
    first = (month or timezone.localdate(timezone=tenant.zone)).replace(day=1)
    start = datetime.combine(first, time(), tenant.zone)
    stop = start + relativedelta(months=1)
    calls = ModelUsage.objects.filter(day__gte=first, day__lt=stop.date())
    return UsageReport(
        tenant,
        first,
        EndUser.objects.count(),
        Message.objects.filter(created_at__gte=start, created_at__lt=stop).count(),
        list(calls.order_by("day", "purpose", "model")),
    )
