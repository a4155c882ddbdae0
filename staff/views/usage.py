from typing import Any

from dateutil.relativedelta import relativedelta
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from conversations.usage_report import report_usage
from staff.access import ADMINS
from staff.pages import Page, number_in
from staff.site import site
from tenants.actions import LIMITS
from tenants.scope import current_tenant

MOST_MONTHS_AGO = 120


@site.page("usage/", "usage", ADMINS)
class Usage(Page):
    template_name = "staff/usage.html"
    title = _("Usage")

    def details(self) -> dict[str, Any]:
        tenant, ago = current_tenant(), min(number_in(self.request, "ago"), MOST_MONTHS_AGO)
        month = timezone.localdate(timezone=tenant.zone) - relativedelta(months=ago)
        limits = [field for field in tenant._meta.fields if field.name in LIMITS]
        return {
            "report": report_usage(month),
            "ago": ago,
            "limits": [(field.verbose_name, field.value_from_object(tenant)) for field in limits],
        }
