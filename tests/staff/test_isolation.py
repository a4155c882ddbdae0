"""Every address of the admin is found here by itself, and tried by each role and another tenant."""

import re
import uuid

import pytest
from django.test import Client
from django.urls import reverse

from compliance.actions import approve_request, file_request
from compliance.models import DeletionRequest, Import, LegalHold
from conversations.models import Session
from documents.models import Document
from memory.models import Alias, Conflict, Memory, Triple
from staff.site import site
from staff.urls import urlpatterns
from tenants import members
from tenants.audit import OPERATOR
from tenants.models import ApiKey, AuditEvent, EndUser, LinkedId, Membership, Role
from tenants.operator_keys import create_operator_key
from tests.support.world import MARKER, contents
from webhooks.models import Webhook

ROUTES = {route.name: route for route in urlpatterns[0].url_patterns}
# Stated apart from the site's own declarations. An address that fits none of these fails a test.
PUBLIC = "login|language|jsi18n|join|oidc_start|oidc_callback"
OWN_ACCOUNT = "logout|switch|password_change|index|account|factor_\\w+|oidc_(dis)?connect"
READING = "playground|failed_work|customer_ids|tenants_linkedid_changelist"
READING += "|(memory_\\w+|tenants_enduser|conversations_session|documents_document)_changelist"
READING += "|(memory_memory|tenants_enduser|conversations_session|documents_document)_change"
MAY = {
    Role.VIEWER: READING,
    Role.ADMIN: f"{READING}|(memory|documents|conversations|tenants_apikey|tenants_membership)_\\w+"
    "|model\\w*|webhooks_\\w+|tenants_linkedid_\\w+"
    "|settings|retention|retry|signin_rule|usage|import\\w*",
    Role.COMPLIANCE: f"{READING}|compliance_\\w+|tenants_auditevent_changelist|audit_export"
    "|tenants_enduser_export|receipts|request_settings",
}
OPERATORS = "tenants_(tenant|operatorkey)_\\w+"
PAGES = [name for name in ROUTES if not re.fullmatch(f"{PUBLIC}|{OWN_ACCOUNT}", name)]
SEARCHES = ["", f"?q={MARKER[:5]}", "?customer=mei", "?customer=omar&status=all", "?type=fact&p=1"]


@pytest.fixture
def rows(world, tenant, sign_in, settle):
    """For each address that takes an id, a row of the tenant that it could show."""
    erased, _ = file_request("gone", actor=OPERATOR)
    approve_request(erased, actor=OPERATOR)
    settle()
    members.invite(Role.VIEWER, by=sign_in().user, actor=OPERATOR)
    by_folder = {
        "customers": EndUser.objects.get(external_id="mei"),
        "memories": Memory.objects.filter(end_user__external_id="mei").first(),
        "conflicts": Conflict.objects.first(),
        "conversations": Session.objects.get(end_user__external_id="mei", external_id="chat-1"),
        "links": LinkedId.objects.get(external_id="visitor"),
        "triples": Triple.objects.first(),
        "aliases": Alias.objects.first(),
        "documents": Document.objects.get(),
        "requests": DeletionRequest.objects.get(user_id="omar"),
        "holds": LegalHold.objects.get(),
        "imports": Import.objects.create(kind="triples", count=1),
        "keys": ApiKey.objects.first(),
        "members": Membership.objects.get(user=sign_in(Role.VIEWER).user),
        "invitations": members.open_invitations().get(),
        "tenants": tenant,
        "webhooks": Webhook.objects.get(),
        "operator-keys": create_operator_key(actor=OPERATOR)[0],
    }
    return {
        name: erased if name.endswith("receipt") else by_folder[str(route.pattern).split("/")[0]]
        for name, route in ROUTES.items()
        if name in PAGES and route.pattern.converters
    }


def address(name, row=None):
    takes_id = ROUTES[name].pattern.converters
    return reverse(f"admin:{name}", args=[row.id if row else uuid.uuid4()] if takes_id else [])


def body(response):
    return b"".join(response) if response.streaming else response.content


def unaudited():
    return {model: found for model, found in contents().items() if model is not AuditEvent}


def test_every_address_is_meant_for_some_role():
    assert set(site.roles) == set(ROUTES) - {"login"}
    assert not [n for n in PAGES if not re.fullmatch("|".join([*MAY.values(), OPERATORS]), n)]


def test_each_role_opens_its_own_pages_and_can_neither_open_nor_post_to_the_rest(rows, sign_in):
    browsers = {role: sign_in(role) for role in MAY}
    before = unaudited()
    for role, browser in browsers.items():
        for name in PAGES:
            url = address(name, rows.get(name))
            if re.fullmatch(MAY[role], name):
                assert browser.get(url).status_code == 200, (role, name)
            else:
                assert browser.get(url).status_code == 403, (role, name)
                assert browser.post(url).status_code == 403, (role, name)
    assert unaudited() == before


def test_strangers_are_sent_to_sign_in_and_an_account_with_no_tenant_gets_nowhere(sign_in):
    stranger, nobody = Client(headers={"Host": "localhost"}), sign_in(None)
    for name in PAGES:
        assert stranger.get(address(name)).url.startswith("/admin/login/"), name
        assert nobody.get(address(name)).status_code == 403, name
    assert "belongs to no tenant" in nobody.get("/admin/").text


def test_an_operator_who_is_no_member_sees_tenants_but_none_of_their_data(rows, sign_in):
    operator = sign_in(None, operator=True)
    for name in PAGES:
        response = operator.get(address(name, rows.get(name)))
        assert response.status_code == (200 if re.fullmatch(OPERATORS, name) else 403), name
        assert MARKER not in response.text


def test_another_tenants_row_gets_the_same_answer_as_an_unknown_one(rows, sign_in, other_tenant):
    before = contents()
    for role in (Role.ADMIN, Role.COMPLIANCE):
        browser = sign_in(role, other_tenant)
        for name in (name for name in rows if re.fullmatch(MAY[role], name)):
            for send in (browser.get, browser.post):
                foreign, unknown = send(address(name, rows[name])), send(address(name))
                assert (foreign.status_code, foreign.content) == (404, unknown.content), name
    assert contents() == before


def test_no_list_filter_or_count_shows_anything_of_another_tenant(
    rows, tenant, sign_in, other_tenant
):
    member = rows["tenants_membership_change"].user.username
    secrets = [MARKER, tenant.name, member, *(str(row.id) for row in rows.values())]
    for role in (Role.ADMIN, Role.COMPLIANCE):
        browser = sign_in(role, other_tenant)
        for name in (n for n in PAGES if n not in rows and re.fullmatch(MAY[role], n)):
            is_list = name.endswith(("changelist", "export", "receipts"))
            for search in SEARCHES if is_list else [""]:
                shown = body(browser.get(address(name) + search)).decode()
                assert not [secret for secret in secrets if secret in shown], (name, search)
        dashboard = browser.get("/admin/").context
        assert (dashboard["memories"]["active"], dashboard["said"]) == (0, [])
        assert browser.get("/admin/memories/").context["cl"].result_count == 0
        asked = browser.get("/admin/playground/", {"customer": "mei", "question": "Parrot?"})
        assert "No customer has this id." in asked.text
    assert MARKER in sign_in().get("/admin/memories/" + SEARCHES[1]).text


def test_bulk_actions_ignore_foreign_ids_and_those_who_only_read(rows, sign_in, other_tenant):
    browsers = [sign_in(Role.ADMIN, other_tenant), sign_in(Role.VIEWER), sign_in(Role.COMPLIANCE)]
    before, ids = unaudited(), list(Memory.objects.values_list("id", flat=True))
    for browser in browsers:
        for action in ("expire", "archive", "restore", "delete", "delete_selected"):
            browser.post(
                "/admin/memories/", {"action": action, "_selected_action": ids, "confirmed": ""}
            )
    assert (
        MARKER
        not in browsers[0]
        .post("/admin/memories/", {"action": "delete", "_selected_action": ids})
        .text
    )
    assert unaudited() == before


def test_the_stock_admins_other_doors_are_shut(rows, sign_in):
    browser, memory = sign_in(operator=True), rows["memory_memory_change"]
    for door in ("autocomplete/", "search/?s=a", "auth/user/", f"memories/{memory.id}/history/"):
        assert browser.get(f"/admin/{door}").status_code == 404
    everyone = browser.get("/admin/members/").context["cl"].result_count
    probed = browser.get("/admin/members/?user__password__startswith=none&o=1").context["cl"]
    assert probed.result_count == everyone


def test_no_bad_input_on_any_page_is_a_server_error(rows, sign_in):
    browser = sign_in(operator=True)
    names = [
        "q",
        "customer",
        "type",
        "status",
        "p",
        "o",
        "from",
        "since",
        "until",
        "action",
        "account",
        "_selected_action",
    ]
    for name in (name for name in PAGES if name != "signin_rule"):  # Any text would tick its box.
        url = address(name, rows.get(name))
        form = (browser.get(url).context or {}).get("form") if "export" not in name else None
        fields = list(form.fields) if form else []
        for bad in ("\x00", "9" * 30, "0001-01-01"):
            if not fields:
                assert browser.get(url, dict.fromkeys(names, bad)).status_code < 500, name
            else:
                for send in (browser.get, browser.post):
                    assert send(url, dict.fromkeys(fields, bad)).status_code < 500, name
    for sent in ({"_selected_action": "x"}, {"_selected_action": uuid.uuid4(), "select_across": 1}):
        assert browser.post("/admin/memories/", {"action": "archive", **sent}).status_code == 400
