"""The operator's API, and the keys that open it."""

import json

import pytest
from django.core.management import CommandError

from tenants.models import ApiKey, AuditEvent, OperatorKey, Tenant
from tenants.scope import tenant_scope
from tests.compliance.people import run, then_restored
from tests.support.calls import fault, ok, remember
from tests.support.operator import Holder


@pytest.fixture(autouse=True)
def ledger_file(settings, tmp_path):
    settings.ERASURE_LEDGER = tmp_path / "erasures.jsonl"
    return settings.ERASURE_LEDGER


def test_the_command_prints_a_working_key_alone_and_stores_only_its_digest(tenant):
    secret = run("create_operator_key", "--name", "Billing").removesuffix("\n")

    assert ok(Holder(secret).get("tenants", name=tenant.name))["results"][0]["id"] == str(tenant.id)
    assert secret not in str(list(OperatorKey.objects.values()))
    with pytest.raises(CommandError, match=f"{secret[:16]}… Billing"):
        run("revoke_operator_key", "jide_op_")
    run("revoke_operator_key", secret[:16])
    fault(Holder(secret).get("tenants"), 401)


def test_a_tenant_is_made_given_a_key_and_shut_out_again(operator):
    made = ok(operator.post("tenants", {"name": "南店", "time_zone": "Asia/Shanghai"}), 201)
    path = f"tenants/{made['id']}"
    key = ok(operator.post(f"{path}/keys", {"role": "admin"}), 201)
    theirs = Holder(key.pop("key"))

    assert ok(operator.get(path)) == made
    assert ok(theirs.get("settings"))["time_zone"] == "Asia/Shanghai"
    assert ok(operator.get(f"{path}/keys"))["results"] == [key]
    assert ok(operator.patch(path, {"requests_per_second": 90}))["requests_per_second"] == 90
    ok(operator.delete(f"{path}/keys/{key['id']}"), 204)
    fault(theirs.get("settings"), 401)

    with tenant_scope(Tenant.objects.get(id=made["id"])):
        trail = list(AuditEvent.objects.order_by("created_at").values_list("action", "actor"))
    done = ["tenant.created", "key.created", "tenant.changed", "key.revoked"]
    assert trail == [(action, f"operator:{operator.key.prefix}") for action in done]


@pytest.mark.parametrize(
    "bad",
    [
        *({"name": name} for name in ("", " ", "a\x00", "\ud83d", "x" * 101, None)),
        {"time_zone": "Mars/Base"},
        *({"requests_per_second": most} for most in (0, -1, 1.5, 2**31, "many")),
        {"hash_key": "0"},
        {"id": "4fc7f9f1-2108-4e4c-946b-051d40f43da6"},
    ],
    ids=ascii,
)
def test_a_bad_tenant_is_refused_by_its_field(operator, bad):
    assert [fault(operator.post("tenants", {"name": "new"} | bad))["field"]] == [*bad]


def test_a_name_is_taken_once_even_by_requests_that_race(operator, tenant, monkeypatch):
    assert fault(operator.post("tenants", {"name": tenant.name}))["field"] == "name"

    monkeypatch.setattr("rest_framework.validators.qs_exists", lambda rows: False)
    monkeypatch.setattr(Tenant, "full_clean", lambda self: None)
    assert fault(operator.post("tenants", {"name": tenant.name}))["field"] == "name"


def test_the_operator_changes_limits_and_no_other_setting(operator, tenant, admin):
    refused = operator.patch(f"tenants/{tenant.id}", {"mask_cards_and_ids": False})

    assert fault(refused)["code"] == "unknown_field"
    assert fault(admin.patch("settings", {"requests_per_second": None}))["code"] == "unknown_field"


def test_a_key_is_revoked_only_under_its_own_tenant(operator, bot, other_tenant):
    fault(operator.delete(f"tenants/{other_tenant.id}/keys/{bot.key.id}"), 404)

    assert ApiKey.objects.get().revoked_at is None
    assert ok(operator.get(f"tenants/{other_tenant.id}/keys"))["results"] == []


def test_the_operator_sees_each_tenants_own_counts(operator, bot, tenant, other_tenant):
    remember(bot, "Likes tea")

    counts = [ok(operator.get(f"tenants/{each.id}/usage")) for each in (tenant, other_tenant)]
    assert [each["customers"] for each in counts] == [1, 0]


def test_a_restore_does_not_undo_a_revocation(operator, ledger_file):
    with then_restored():
        run("revoke_operator_key", operator.secret)
    ok(operator.get("tenants"))

    assert "keys, members and settings: 1." in run("replay_erasures")
    assert "keys, members and settings: 0." in run("replay_erasures")
    fault(operator.get("tenants"), 401)
    assert operator.secret not in ledger_file.read_text()


def test_a_line_of_no_tenant_that_this_release_does_not_know_is_reported(operator, ledger_file):
    with then_restored():
        run("revoke_operator_key", operator.secret)
    ledger_file.write_text(json.dumps(json.loads(ledger_file.read_text()) | {"action": "later"}))

    with pytest.raises(CommandError, match="were skipped: 1"):
        run("replay_erasures")
    ok(operator.get("tenants"))


def test_with_no_ledger_a_key_is_revoked_and_the_command_asks_to_be_repeated(operator, ledger_file):
    ledger_file.mkdir()
    with pytest.raises(CommandError, match="revoke the key again"):
        run("revoke_operator_key", operator.secret)
    fault(operator.get("tenants"), 401)

    ledger_file.rmdir()
    run("revoke_operator_key", operator.secret)
    assert str(operator.key.id) in ledger_file.read_text()
