"""When a deletion request must be answered. Days are counted on the tenant's clock."""

from datetime import datetime

from dateutil.relativedelta import relativedelta
from dateutil.rrule import DAILY, rrule

from tenants.models import Regime
from tenants.scope import current_tenant

# Public holidays are counted as working days, so that a date errs early.
PIPL_WORKING_DAYS = 15
_PERIODS: dict[str, relativedelta] = {
    Regime.GDPR: relativedelta(months=1),
    Regime.CCPA: relativedelta(days=45),
    Regime.CUSTOM: relativedelta(days=30),
}
_EXTENDED_PERIODS: dict[str, relativedelta] = {
    Regime.GDPR: relativedelta(months=3),
    Regime.CCPA: relativedelta(days=90),
}


def due_date(regime: str, received_at: datetime) -> datetime:
    start = received_at.astimezone(current_tenant().zone)
    if regime == Regime.PIPL:
        working_days = rrule(DAILY, start + relativedelta(days=1), byweekday=range(5))
        return working_days[PIPL_WORKING_DAYS - 1]
    return start + _PERIODS[regime]


def latest_extension(regime: str, received_at: datetime) -> datetime | None:
    """None if the regime states no limit."""
    period = _EXTENDED_PERIODS.get(regime)
    return received_at.astimezone(current_tenant().zone) + period if period else None
