"""Whether the tenant may call its model now. Work asks before it begins, and then finishes."""

from enum import StrEnum

from django.db.models import F, Sum
from django.utils import timezone

from conversations.models import ModelUsage
from tenants.own_model import own_key
from tenants.scope import current_tenant


class Obstacle(StrEnum):
    TOKENS_SPENT = (
        "This tenant has reached its monthly limit of model tokens. "
        "The model can be used again next month, or when the operator raises the limit."
    )
    KEY_LOST = (
        "The key of this tenant's model cannot be read since a restore or a change of "
        "JIDE_SECRET_KEY. A tenant admin must enter it again."
    )


def obstacle() -> Obstacle | None:
    tenant = current_tenant()
    if own_key() is None:
        return Obstacle.KEY_LOST
    limit = tenant.monthly_tokens
    if tenant.has_model and limit is not None and tokens_this_month() >= limit:
        return Obstacle.TOKENS_SPENT
    return None


def tokens_this_month() -> int:
    first = timezone.localdate(timezone=current_tenant().zone).replace(day=1)
    tokens = Sum(F("prompt_tokens") + F("completion_tokens"), default=0)
    return ModelUsage.objects.filter(day__gte=first).aggregate(tokens=tokens)["tokens"]
