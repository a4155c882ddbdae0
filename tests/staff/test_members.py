import re
import uuid
from datetime import timedelta
from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone, translation

from staff.pages import url_of
from tenants import members
from tenants.audit import OPERATOR
from tenants.models import ApiKey, Membership, Role
from tenants.scope import tenant_scope
from tests.staff.conftest import PASSWORD
from tests.staff.forms import words_of


def stranger(**options):
    return Client(headers={"Host": "localhost"}, **options)


def invitation(admin, role=Role.VIEWER):
    return admin.post("/admin/members/add/", {"role": role}).context["secret"]


def new_account(name=None):
    return {"username": name or uuid.uuid4().hex, "password1": PASSWORD, "password2": PASSWORD}


def test_an_invitation_admits_one_person_once_even_after_they_are_removed(sign_in):
    admin, account = sign_in(), new_account()
    link = invitation(admin, Role.COMPLIANCE)

    assert stranger().post(link, account, follow=True).status_code == 200
    member = Membership.objects.get(user__username=account["username"])
    assert (member.role, member.user.is_superuser) == (Role.COMPLIANCE, False)
    admin.post(url_of(member, "remove"))
    assert stranger().post(link, new_account()).status_code == 404
    assert Membership.objects.count() == 1


def test_an_invitation_gives_no_power_over_an_account_that_exists(sign_in, other_tenant):
    theirs = sign_in(Role.ADMIN, other_tenant)
    link = invitation(sign_in())

    assert stranger().post(link, new_account(theirs.user.username)).context["form"].errors
    assert not Membership.objects.filter(user=theirs.user).exists()
    theirs.post(link)
    assert Membership.objects.get(user=theirs.user).role == Role.VIEWER
    assert other_tenant.name not in sign_in().get("/admin/members/").text


def test_an_invitation_ends_with_time_with_tampering_and_with_its_senders_role(
    sign_in, monkeypatch
):
    first, second = sign_in(), sign_in()
    link = invitation(first, Role.ADMIN)
    assert stranger().get(link).status_code == 200
    assert stranger().get(link.replace("/join/", "/join/x")).status_code == 404
    with monkeypatch.context() as patch:
        patch.setattr(members, "INVITATION_LIFE", timedelta(seconds=-1))
        assert stranger().get(link).status_code == 404
    second.post(url_of(Membership.objects.get(user=first.user)), {"role": Role.VIEWER})
    assert first.get("/admin/keys/").status_code == 403
    assert stranger().get(link).status_code == 404


def test_invitations_are_listed_until_they_are_used_or_withdrawn(sign_in):
    admin = sign_in()
    used, withdrawn = invitation(admin), invitation(admin, Role.COMPLIANCE)
    stranger().post(used, new_account())
    [waiting] = members.open_invitations()
    url = f"/admin/invitations/{waiting.id}/withdraw/"

    assert url in (page := admin.get("/admin/members/")).text
    assert f"Compliance Made by {admin.user}" in words_of(page, "invitations")
    assert "Open invitations" not in admin.post(url, follow=True).text
    assert stranger().get(withdrawn).status_code == 404
    assert "no longer open" in admin.post(url).text


@pytest.mark.parametrize("removed", [False, True])
def test_an_invitation_does_not_revive_with_its_sender(sign_in, removed):
    sender, colleague = sign_in(), sign_in()
    link, theirs = invitation(sender), invitation(colleague)
    member = Membership.objects.get(user=sender.user)
    if removed:
        members.remove_member(member, actor=OPERATOR)
        members.add_member(sender.user, Role.ADMIN, actor=OPERATOR)
    else:
        for role in (Role.VIEWER, Role.ADMIN):
            members.change_role(member, role, actor=OPERATOR)

    assert [stranger().get(each).status_code for each in (link, theirs)] == [404, 200]


def test_the_last_admin_stays_and_no_role_is_made_up(sign_in):
    admin = sign_in()
    member = Membership.objects.get()
    assert "needs an admin" in admin.post(url_of(member), {"role": Role.VIEWER}).text
    assert "needs an admin" in admin.post(url_of(member, "remove")).text
    assert admin.post("/admin/members/add/", {"role": "operator"}).context["form"].errors
    assert Membership.objects.get().role == Role.ADMIN


def test_one_person_has_a_role_in_each_tenant_and_switches_only_among_their_own(
    sign_in, other_tenant
):
    person = sign_in()
    assert person.post("/admin/switch/", {"tenant": other_tenant.id}).status_code == 404
    with tenant_scope(other_tenant):
        members.add_member(person.user, Role.VIEWER, actor=OPERATOR)
    assert person.get("/admin/keys/").status_code == 200
    person.post("/admin/switch/", {"tenant": other_tenant.id})
    assert person.get("/admin/keys/").status_code == 403


def test_a_form_opened_before_a_switch_writes_to_neither_tenant(sign_in, other_tenant):
    user, browser = sign_in().user, stranger(enforce_csrf_checks=True)
    with tenant_scope(other_tenant):
        members.add_member(user, Role.ADMIN, actor=OPERATOR)
    browser.force_login(user)
    token = {"csrfmiddlewaretoken": str(browser.get("/admin/keys/add/").context["csrf_token"])}
    assert browser.post("/admin/switch/", token | {"tenant": other_tenant.id}).status_code == 302

    refused = browser.post("/admin/keys/add/", token | {"name": "Late", "role": Role.BOT})
    assert refused.status_code == 403
    assert "out of date" in refused.text
    with tenant_scope(other_tenant):
        assert not ApiKey.objects.exists()


@pytest.mark.parametrize("page_between", [None, "/admin/", "/admin/nowhere/"])
def test_a_form_of_a_tenant_that_one_was_removed_from_is_refused(
    sign_in, other_tenant, page_between
):
    user, browser = sign_in().user, stranger(enforce_csrf_checks=True)
    sign_in()
    with tenant_scope(other_tenant):
        members.add_member(user, Role.ADMIN, actor=OPERATOR)
    browser.force_login(user)

    def open_form():
        token = str(browser.get("/admin/keys/add/").context["csrf_token"])
        return {"csrfmiddlewaretoken": token, "name": "Late", "role": Role.BOT}

    form = open_form()
    members.remove_member(Membership.objects.get(user=user), actor=OPERATOR)
    if page_between:
        browser.get(page_between)

    assert [browser.post("/admin/keys/add/", form).status_code for _ in range(2)] == [403, 403]
    assert browser.post("/admin/keys/add/", open_form()).status_code == 200
    with tenant_scope(other_tenant):
        assert ApiKey.objects.count() == 1


def test_five_wrong_passwords_lock_that_account_alone(sign_in):
    def attempt(user, password):
        sent = {"username": user.username, "password": password}
        return stranger().post("/admin/login/", sent).status_code

    target, colleague = sign_in().user, sign_in().user
    assert [attempt(target, "guess") for _ in range(5)] == [200, 200, 200, 200, 429]
    assert attempt(target, PASSWORD) == 429
    assert attempt(colleague, PASSWORD) == 302


@pytest.mark.parametrize("name", ["a\x00b", "x" * 5000, ""])
def test_a_malformed_name_at_sign_in_is_only_a_failed_attempt(services, name):
    assert stranger().post("/admin/login/", {"username": name, "password": "x"}).status_code == 200


def test_the_api_gets_none_of_the_admins_middleware_nor_its_language(sign_in, bot):
    page = sign_in().get("/admin/", headers={"Accept-Language": "zh-CN"})
    assert "default-src 'self'" in page["Content-Security-Policy"]
    assert "概览" in page.text
    assert (translation.get_language(), timezone.get_current_timezone_name()) == ("en", "UTC")
    assert not hasattr(bot.get("status").wsgi_request, "session")
    assert "Content-Security-Policy" not in stranger().get("/api/docs")
    assert stranger().get("/admin").url == "/admin/"


def test_the_operator_adds_members_by_command_and_never_a_namesake_by_accident(
    tenant, other_tenant
):
    name, printed = uuid.uuid4().hex, StringIO()
    call_command("add_member", tenant.name, name, "--role", "compliance", stdout=printed)
    password = re.search(r"Password: (\w+)", printed.getvalue())[1]
    assert User.objects.get(username=name).check_password(password)
    assert Membership.objects.get().role == Role.COMPLIANCE

    with pytest.raises(CommandError, match="--existing"):
        call_command("add_member", other_tenant.name, name)
    call_command("add_member", other_tenant.name, name, "--existing", stdout=printed)
    assert len(members.memberships_of(User.objects.get(username=name))) == 2
