"""The rules that every route shares, tried on a few of them."""

import io
import json

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from conversations.models import Message
from tenants.actions import revoke_key
from tenants.audit import OPERATOR
from tenants.models import ApiKey, AuditEvent, Tenant
from tests.support.calls import fault, ok, remember


def run(*arguments):
    output = io.StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


def status_with(authorization):
    return Client().get(
        "/api/v1/status", headers={"Host": "localhost", "Authorization": authorization}
    )


@pytest.mark.parametrize(
    "authorization", ["", "Bearer", "Bearer jide_wrong", "Basic abc", "Bearer é"]
)
def test_a_bad_key_is_a_401(tenant, authorization):
    assert "key" in fault(status_with(authorization), 401)["message"]


def test_a_revoked_key_stops_working_at_once(bot):
    ok(bot.get("status"))
    revoke_key(bot.key, actor=OPERATOR)
    fault(bot.get("status"), 401)


def test_create_key_prints_a_working_key_alone_and_stores_only_its_digest(tenant):
    secret = run("create_key", tenant.name, "--role", "admin").removesuffix("\n")

    assert ok(status_with(f"Bearer {secret}")) == {"pending": 0, "failed": 0}
    assert secret not in str(list(ApiKey.objects.values())) + str(list(AuditEvent.objects.values()))
    run("revoke_key", tenant.name, secret)
    assert status_with(f"Bearer {secret}").status_code == 401


def test_tenant_names_are_exact_and_unique(services):
    names = ["north-shop", "north_shop", "北店"]
    try:
        for name in names:
            run("create_tenant", name)
        assert Tenant.objects.filter(name__in=names).count() == 3
        with pytest.raises(CommandError, match="already exists"):
            run("create_tenant", "北店")
        with pytest.raises(CommandError, match="No tenant is named"):
            run("create_key", "North-Shop")
    finally:
        for name in names:
            Tenant.objects.filter(name=name).update(name=f"{name} (done)")


def test_a_key_past_its_rate_gets_429_and_other_keys_go_on(bot, admin, settings):
    settings.RATE_LIMIT = 2
    replies = [bot.get("status") for _ in range(30)]

    refused = next(reply for reply in replies if reply.status_code == 429)
    assert replies[0].status_code == 200
    assert refused["Retry-After"] == "1"
    assert "2 requests a second" in fault(refused, 429)["message"]
    ok(admin.get("status"))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "not valid JSON"),
        (b"\xff\xfe\x00", "not valid JSON"),
        (b'{"user_id": "mei", "query": "x", "min_score": NaN}', "finite"),
        (b'{"user_id": "mei", "query": "x", "min_score": 1e999}', "finite"),
        (b"[" * 40 + b"]" * 40, "32 levels"),
        (b"[" * 100_000, "32 levels"),
        (b"null", "JSON object"),
        (b"[]", "dictionary"),
    ],
    ids=range(8),
)
def test_an_unreadable_body_is_a_400_that_says_why(bot, body, cause):
    assert cause in fault(bot.post("search", body))["message"]


def test_a_body_past_the_limit_is_a_413(bot, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
    reply = bot.post("search", {"user_id": "mei", "query": "x" * 2**20})
    assert "1 MB" in fault(reply, 413)["message"]


def test_an_unknown_field_or_parameter_is_named_and_nothing_is_touched(bot):
    memory = remember(bot, "Likes tea")

    assert fault(bot.post("search", {"userid": "mei", "query": "tea"}))["field"] == "userid"
    assert fault(bot.get("memories", user_id="mei", colour="red"))["field"] == "colour"
    assert fault(bot.delete(f"memories/{memory['id']}", older_than=3))["field"] == "older_than"
    assert fault(bot.call("DELETE", f"memories/{memory['id']}", {"if": 1}))["field"] == "if"
    assert fault(bot.get("memories", user_id=["mei", "omar"]))["field"] == "user_id"
    assert fault(bot.post("search", {"\ud83d": 1}))["field"] == "\ufffd"
    ok(bot.get(f"memories/{memory['id']}"))


def test_a_wrong_path_method_or_media_type_has_the_same_error_shape(bot):
    fault(bot.post("search/", {}), 404)
    fault(bot.get("memories/not-an-id"), 404)
    fault(bot.get("search"), 405)
    fault(bot.client.post("/api/v1/search", "a=1", content_type="text/plain"), 415)


@pytest.mark.parametrize(
    "given", ["2026-05-02T00:30:00+08:00", "2026-05-01T16:30:00Z", "2026-05-02 00:30", 1777653000]
)
def test_times_are_iso_or_unix_and_without_an_offset_are_the_tenants(admin, given):
    ok(admin.patch("settings", {"time_zone": "Asia/Shanghai"}))
    message = {"role": "user", "content": "hi", "created_at": given}
    ok(admin.post("messages", {"user_id": "mei", "session_id": "s", "messages": [message]}), 201)
    assert Message.objects.get().created_at.isoformat() == "2026-05-01T16:30:00+00:00"


@pytest.mark.parametrize(
    "given", ["soon", 1777653000000, True, "0001-01-01T00:00+08:00", [], "nan" * 3]
)
def test_a_time_that_is_not_one_is_a_400(bot, given):
    body = {"user_id": "mei", "content": "x", "expires_at": given}
    assert fault(bot.post("memories", body))["field"] == "expires_at"


def test_lists_page_through_everything_once(bot):
    contents = {remember(bot, f"Fact number {n}")["content"] for n in range(7)}

    seen, page = [], ok(bot.get("memories", user_id="mei", limit=3))
    while True:
        seen += [memory["content"] for memory in page["results"]]
        if not page["next"]:
            break
        page = ok(bot.client.get(page["next"]))
    assert sorted(seen) == sorted(contents)
    for cursor in ("nonsense", "cD1ub3QtYS10aW1l", "cD0lMDA="):
        assert fault(bot.get("memories", user_id="mei", cursor=cursor))["field"] == "cursor"


def test_settings_are_checked(admin):
    assert fault(admin.patch("settings", {"time_zone": "Mars/Olympus"}))["field"] == "time_zone"
    assert fault(admin.patch("settings", {"name": "mine"}))["field"] == "name"
    assert ok(admin.patch("settings", {"window_tokens": 4000}))["window_tokens"] == 4000
    assert ok(admin.get("settings"))["window_tokens"] == 4000


def test_the_schema_is_valid_and_its_page_uses_only_local_assets(services, tmp_path):
    schema = tmp_path / "schema.json"
    run("spectacular", "--validate", "--fail-on-warn", "--format", "openapi-json", "--file", schema)
    assert "/api/v1/context" in json.loads(schema.read_text())["paths"]

    page = Client().get("/api/docs", headers={"Host": "localhost"}).content.decode()
    assert "/static/drf_spectacular_sidecar/" in page
    assert "https://" not in page
