from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import Any

from django.db.models import Case, Count, Sum, TextChoices, Value, When
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from compliance.models import UNFINISHED, DeletionRequest
from conversations.models import Message, ModelUsage
from memory.models import Memory, MemoryType, Status
from memory.usage import adoption_rate
from staff.access import ACCOUNTS, OFFICERS, OPERATORS
from staff.attention import MOST_COUNTED, as_badge, open_conflicts
from staff.drawing import Bar, bars
from staff.estimates import total
from staff.failures import failures
from staff.pages import Page, url_of
from staff.site import site
from staff.templatetags.cells import in_words
from tenants import background
from tenants.models import Tenant
from tenants.scope import current_tenant, select_values

DAYS = 14
MOST_FAILURES = 3  # Of each kind.


@site.page("", "index", ACCOUNTS)
class Dashboard(Page):
    template_name = "staff/dashboard.html"
    title = _("Dashboard")

    def get(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        if not request.staff.membership:
            return redirect(url_of(Tenant)) if request.staff.has_role(OPERATORS) else self.show()
        days = [timezone.localdate() - timedelta(ago) for ago in reversed(range(DAYS))]
        return self.show(
            memories=_memories(),
            said=_by_day(Message, days),
            learnt=_by_day(Memory, days),
            tokens=_tokens(days),
            backlog=background.backlog(),
            failures=failures(most=MOST_FAILURES),
            conflicts=as_badge(open_conflicts()[: MOST_COUNTED + 1].count()),
            requests=_requests() if request.staff.has_role(OFFICERS) else None,
        )


def _memories() -> dict[str, Any]:
    state = Case(When(Status.EXPIRED.now(), then=Value(Status.EXPIRED.value)), default="status")
    sums = {name: Sum(f"times_{name}") for name in ("recalled", "used", "wrong")}
    groups, exact = total(
        Memory.objects.annotate(state=state), "type", "state", n=Count("*"), **sums
    )
    active = [group for group in groups if group["state"] == Status.ACTIVE]
    uses = {name: sum(group[name] for group in groups) for name in sums}
    # A bot may report the use of what counted as no recall, such as a line of the profile.
    uses["recalled"] = max(uses["recalled"], uses["used"])
    return uses | {
        "exact": exact,
        "active": sum(group["n"] for group in active),
        "adoption": adoption_rate(used=uses["used"], recalled=uses["recalled"]),
        "by_type": _by_choice(active, "type", MemoryType),
        "by_status": _by_choice(groups, "state", Status),
    }


def _by_choice(groups: list[dict[str, Any]], key: str, choices: type[TextChoices]) -> list[Bar]:
    return bars({each.label: sum(g["n"] for g in groups if g[key] == each) for each in choices})


def _by_day(model: type[Message | Memory], days: list[date]) -> list[Bar]:
    """Each day is one range of the index on time, which is counted without reading a row."""
    starts = [datetime.combine(day, time(), current_tenant().zone) for day in days]
    counts = select_values(
        f"SELECT (SELECT count(*) FROM {model._meta.db_table} "
        "WHERE tenant_id = %(tenant)s AND created_at >= day.start AND created_at < day.stop) "
        "FROM unnest(%(starts)s::timestamptz[], %(stops)s::timestamptz[]) day (start, stop)",
        starts=starts,
        stops=[start + timedelta(days=1) for start in starts],
    )
    return bars(dict(zip(days, counts, strict=True)))


def _tokens(days: list[date]) -> dict[str, Any]:
    by_day, by_purpose = Counter[date](), Counter[str]()
    for usage in ModelUsage.objects.filter(day__gte=days[0]):
        tokens = usage.prompt_tokens + usage.completion_tokens
        by_day[usage.day] += tokens
        by_purpose[in_words(usage.purpose)] += tokens
    return {
        "total": by_day.total(),
        "days": bars({day: by_day[day] for day in days}),
        "purposes": bars(dict(by_purpose.most_common())),
    }


def _requests() -> dict[str, int]:
    unfinished = DeletionRequest.objects.filter(status__in=UNFINISHED)
    return unfinished.aggregate(
        open=Count("id"), overdue=Count("id", filter=DeletionRequest.overdue_now())
    )
