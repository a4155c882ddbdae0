import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from tenants.actions import change_settings
from tenants.api.auth import admit
from tenants.audit import OPERATOR
from tenants.models import RateWindow
from tenants.removal import delete_tenant_rows
from tests.conftest import Api
from tests.support.calls import fault, ok


@pytest.fixture
def statuses():
    """Of calls that fall in one second: Postgres's clock stands still in a transaction."""

    @transaction.atomic
    def statuses(*callers, route="status"):
        return [caller.get(route).status_code for caller in callers]

    return statuses


def test_a_tenants_keys_share_its_limit_and_other_tenants_go_on(bot, admin, other_tenant, statuses):
    neighbour = Api(other_tenant, "bot")
    change_settings(requests_per_second=3, actor=OPERATOR)

    with transaction.atomic():
        assert statuses(bot, admin, bot, admin, bot, neighbour) == [200, 200, 200, 429, 429, 200]
        refused = bot.get("status")
    assert refused["Retry-After"] == "1"
    assert "This tenant may make 3 requests a second" in fault(refused, 429)["message"]

    RateWindow.objects.update(second=0)
    ok(bot.get("status"))


def test_a_key_past_its_own_limit_uses_up_no_more_of_the_tenants(bot, admin, settings, statuses):
    settings.RATE_LIMIT = 2
    change_settings(requests_per_second=3, actor=OPERATOR)

    assert statuses(bot, bot, bot, bot, admin, admin) == [200, 200, 429, 429, 200, 429]


def test_an_operator_key_has_a_keys_limit_and_no_tenants(operator, tenant, settings, statuses):
    settings.RATE_LIMIT = 2
    change_settings(requests_per_second=1, actor=OPERATOR)

    assert statuses(*[operator] * 3, route=f"tenants/{tenant.id}/keys") == [200, 200, 429]


@pytest.mark.parametrize("limit", [None, 100])
def test_admission_is_one_query_and_counts_for_a_tenant_only_under_a_limit(bot, tenant, limit):
    change_settings(requests_per_second=limit, actor=OPERATOR)
    with CaptureQueriesContext(connection) as queries:
        admit(f"Bearer {bot.secret}")

    counted = RateWindow.objects.filter(key_id=tenant.id)
    assert (len(queries), counted.exists()) == (1, bool(limit))
    delete_tenant_rows()
    assert not counted.exists()
