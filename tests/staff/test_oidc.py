"""Signing in by OpenID Connect, against a provider on loopback."""

import pytest
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured

from tenants.actions import change_settings
from tenants.audit import OPERATOR
from tenants.models import AuditEvent, Membership, Role
from tests.runtime.test_settings import read_settings
from tests.staff.conftest import PASSWORD
from tests.staff.signing_in import ADD, CODE, enrol, stopped_at, stranger

START, CONNECT, LOGIN = "/admin/oidc/", "/admin/account/connect/", "/admin/login/"


def way_back(provider, browser, page=START, **form):
    return provider.approve(browser.post(page, form).context["url"])


def arrive(provider, **form):
    """A new browser that has been to the provider, and the reply to its return."""
    browser = stranger()
    return browser, browser.get(way_back(provider, browser, **form))


def connect(provider, browser):
    return browser.get(way_back(provider, browser, CONNECT, password=PASSWORD))


def invitation(admin):
    link = admin.post("/admin/members/add/", {"role": Role.VIEWER}).context["secret"]
    return link.removeprefix("http://localhost")


def test_an_account_connects_with_its_password_signs_in_and_disconnects(sign_in, provider):
    owner = sign_in()
    assert owner.post(CONNECT, {"password": "guess"}).context["form"].errors
    connect(provider, owner)

    browser, reply = arrive(provider, next="/admin/keys/")
    assert reply.url == "/admin/keys/" and browser.get(reply.url).context["user"] == owner.user

    owner.post("/admin/account/disconnect/", {"password": PASSWORD})
    assert arrive(provider)[1].status_code == 403
    told = AuditEvent.objects.filter(action__startswith="account.").order_by("created_at")
    assert [event.action for event in told] == ["account.connected", "account.disconnected"]


@pytest.mark.parametrize("verified", [False, True])
def test_an_address_or_a_name_in_common_opens_no_account_and_makes_none(
    sign_in, provider, verified
):
    user = sign_in().user
    User.objects.filter(id=user.id).update(email="mei@example.com")
    provider.person |= {"email": "mei@example.com", "email_verified": verified}
    provider.person |= {"preferred_username": user.username}
    accounts = User.objects.count()

    for then in "/admin/", "/nowhere", "/admin/join/forged/":
        browser, reply = arrive(provider, next=then)
        assert (reply.status_code, stopped_at(browser)) == (403, LOGIN)
    assert User.objects.count() == accounts


def test_someone_invited_gets_an_account_of_their_own_and_joins_only_by_accepting(
    sign_in, provider
):
    admin = sign_in()
    link = invitation(admin)
    provider.person["preferred_username"] = admin.user.username

    browser, reply = arrive(provider, next=link)
    user = browser.get(reply.url).context["user"]

    assert user != admin.user and not (user.has_usable_password() or user.is_superuser)
    assert browser.get("/admin/customers/").status_code == 403
    browser.post(link)
    assert Membership.objects.get(user=user).role == Role.VIEWER
    assert "no other way" in browser.post("/admin/account/disconnect/").text

    provider.person["sub"] = "someone else"
    assert "has been used" in arrive(provider, next=link)[1].text


def test_the_provider_does_not_stand_in_for_a_second_factor(sign_in, provider):
    link = invitation(sign_in())
    change_settings(require_second_factor=True, actor=OPERATOR)
    browser, _ = arrive(provider, next=link)
    browser.post(link)
    assert stopped_at(browser) == ADD

    _, codes = enrol(browser)
    later, _ = arrive(provider)
    assert stopped_at(later) == CODE
    later.post(CODE, {"code": codes[0]})
    assert stopped_at(later) is None


def test_an_identity_is_one_accounts_and_an_account_has_one(sign_in, provider):
    first, second = sign_in(), sign_in()
    connect(provider, first)

    assert connect(provider, second).status_code == 403
    provider.person["sub"] = "someone else"
    assert connect(provider, first).status_code == 403
    assert SocialAccount.objects.get(provider=provider.issuer).user == first.user


def test_the_same_subject_at_another_issuer_is_someone_else(sign_in, provider, start_provider):
    connect(provider, sign_in())
    successor = start_provider()
    successor.person = provider.person

    assert arrive(successor)[1].status_code == 403


def test_an_account_that_is_switched_off_stays_out(sign_in, provider):
    owner = sign_in()
    connect(provider, owner)
    User.objects.filter(id=owner.user.id).update(is_active=False)

    assert "switched off" in arrive(provider)[1].text


@pytest.mark.parametrize(
    "claim", [{"aud": "another"}, {"iss": "another"}, {"exp": 1}, {"sub": "x"}]
)
def test_a_token_that_is_not_for_this_sign_in_is_refused(sign_in, provider, claim):
    connect(provider, sign_in())
    provider.token_claims = claim

    browser, reply = arrive(provider)

    assert (reply.status_code, stopped_at(browser)) == (401, LOGIN)


def test_the_way_back_works_once_in_the_browser_that_set_out_and_stays_here(sign_in, provider):
    connect(provider, sign_in())
    browser = stranger()
    back = way_back(provider, browser, next="https://example.invalid/")

    assert stranger().get(back).status_code == 401
    assert browser.get(back).url == "/admin/"
    assert browser.get(back).status_code == 401


def test_a_refusal_or_an_outage_at_the_provider_is_told_plainly(services, provider):
    browser = stranger()
    denied = browser.get(way_back(provider, browser).replace("code=", "error=access_denied&x="))
    back = way_back(provider, browser)
    provider.is_down = True

    for reply in denied, browser.get(back), browser.post(START):
        assert reply.status_code == 401 and "North ID did not confirm" in reply.text


def test_with_no_provider_nothing_offers_one(sign_in):
    assert START not in stranger().get(LOGIN).text
    assert CONNECT not in sign_in().get("/admin/account/").text
    assert (
        stranger().post(START).status_code == stranger().get(f"{START}callback/").status_code == 404
    )


@pytest.mark.parametrize(
    ("issuer", "client"),
    [
        ("http://id.example.invalid", "jide"),
        ("http://localhost:1@id.example.invalid", "jide"),
        ("https://id.example.invalid", ""),
        ("", "jide"),
    ],
)
def test_a_provider_without_tls_or_half_set_up_stops_the_start(monkeypatch, issuer, client):
    with pytest.raises(ImproperlyConfigured, match="JIDE_OIDC_ISSUER"):
        read_settings("signin", monkeypatch, OIDC_ISSUER=issuer, OIDC_CLIENT_ID=client)


@pytest.mark.parametrize(
    "bad", ["\x00", "/admin/\r\nx: y", "/admin/join/\x00/", "记" * 3000], ids=range(4)
)
def test_no_bad_input_while_signing_in_is_a_server_error(sign_in, provider, bad):
    browser, fields = sign_in(), dict.fromkeys(["code", "password", "next", "state"], bad)
    _, codes = enrol(browser)

    for page in ADD, CODE, CONNECT, START, f"{START}callback/":
        assert browser.post(page, fields).status_code < 500
        assert browser.get(page, fields).status_code < 500
    assert browser.post(CODE, {"code": codes[0], "next": bad}).status_code == 302
    assert arrive(provider, next=bad)[1].status_code == 403
