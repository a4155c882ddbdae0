import uuid
from tempfile import TemporaryFile

import pytest
from allauth.mfa.models import Authenticator
from django.contrib.sessions.models import Session
from django.core.management import CommandError
from django.db import connection, transaction

from runtime import kept_credentials, restoring
from staff.urls import urlpatterns
from tenants import disk, members
from tenants.actions import change_settings
from tenants.audit import OPERATOR
from tenants.models import ApiKey, AuditEvent, Membership, Role, Tenant
from tenants.scope import tenant_scope
from tests.compliance.people import run, tables_holding, then_restored
from tests.staff.conftest import PASSWORD
from tests.staff.signing_in import ADD, CODE, app_code, by_password, enrol, stopped_at, stranger
from tests.support.calls import ok

LOGIN, REMOVE = "/admin/login/", "/admin/account/factor/remove/"


def require():
    change_settings(require_second_factor=True, actor=OPERATOR)


def accepts(user, code):
    browser = by_password(user)
    browser.post(CODE, {"code": code})
    return stopped_at(browser) is None


def test_a_password_alone_no_longer_lets_in_and_the_code_leads_on_to_the_page(sign_in):
    first = sign_in()
    secret, _ = enrol(first)
    browser = by_password(first.user)
    asked, unproven = browser.get("/admin/keys/?p=1").url, browser.session.session_key

    assert browser.post(asked, {"code": app_code(secret, 30)}).url == "/admin/keys/?p=1"
    assert stopped_at(browser) is stopped_at(first) is None
    assert browser.session.session_key != unproven
    assert AuditEvent.objects.get(action="account.factor_added").details["account"] == str(
        first.user
    )


def test_each_code_works_once_and_only_for_its_own_account(sign_in):
    mine, theirs = sign_in(), sign_in()
    secret, [recovery, *_] = enrol(mine)
    enrol(theirs)

    for code in app_code(secret, 30), recovery:
        assert [accepts(each.user, code) for each in (theirs, mine, mine)] == [False, True, False]
    assert not accepts(mine.user, app_code(secret, 120))
    assert mine.get("/admin/account/").context["codes_left"] == 9


def test_setting_up_takes_the_password_and_a_right_code_and_replaces_nothing(sign_in):
    browser = sign_in()
    secret = browser.get(ADD).context["secret"]
    for password, code in ("guess", app_code(secret)), (PASSWORD, app_code(secret, 120)):
        refused = browser.post(ADD, {"password": password, "code": code})
        assert refused.context["form"].errors and refused.context["secret"] == secret
    assert not Authenticator.objects.filter(user=browser.user).exists()

    enrol(browser)
    again = {"password": PASSWORD, "code": app_code(secret, 30)}
    assert "second factor already" in browser.post(ADD, again).text


@pytest.mark.parametrize("step", [ADD, CODE])
def test_until_the_step_is_done_no_address_opens_or_takes_a_form(sign_in, step):
    browser = sign_in(operator=True)
    if step == CODE:
        enrol(by_password(browser.user))
    assert stopped_at(browser) == (CODE if step == CODE else None)
    require()

    for route in urlpatterns[0].url_patterns:
        path = f"/admin/{route.pattern}".replace("<uuid:id>", str(uuid.uuid4()))
        if path not in (step, "/admin/logout/", "/admin/language/"):
            assert stopped_at(browser, path) == step, path
            assert browser.post(path, {"name": "Bot", "role": "bot"}).url == step, path
    assert not ApiKey.objects.exists()
    assert browser.post("/admin/logout/").url == LOGIN


def test_an_invitation_skips_no_rule_and_no_code(sign_in, other_tenant):
    admin, name = sign_in(), uuid.uuid4().hex
    links = [admin.post("/admin/members/add/", {"role": "viewer"}).context["secret"] for _ in "ab"]
    require()
    newcomer = stranger()
    newcomer.post(links[0], {"username": name, "password1": PASSWORD, "password2": PASSWORD})
    assert stopped_at(newcomer) == ADD
    enrol(newcomer)
    assert stopped_at(newcomer) is None

    guest = sign_in(Role.ADMIN, other_tenant)
    enrol(guest)
    assert by_password(guest.user).post(links[1]).url == CODE
    assert not Membership.objects.filter(user=guest.user).exists()


def test_one_tenants_rule_covers_its_members_everywhere_and_operators_and_nobody_else(
    sign_in, tenant, other_tenant, admin
):
    both, neighbour = sign_in(Role.ADMIN, other_tenant), sign_in(Role.ADMIN, other_tenant)
    operator = sign_in(Role.ADMIN, other_tenant, operator=True)
    members.add_member(both.user, Role.VIEWER, actor=OPERATOR)
    ok(admin.patch("settings", {"require_second_factor": True}))

    assert both.post("/admin/switch/", {"tenant": tenant.id}).url == ADD
    assert [stopped_at(each) for each in (both, operator, neighbour)] == [ADD, ADD, None]
    enrol(both)
    with tenant_scope(other_tenant):
        assert AuditEvent.objects.filter(action="account.factor_added").count() == 1


def test_an_admin_sees_who_lacks_one_and_sets_the_rule(sign_in):
    admin, viewer = sign_in(), sign_in(Role.VIEWER)
    enrol(admin)

    page = admin.post("/admin/signing-in/", {"require_second_factor": "on"}, follow=True)

    listed = [(member.user, member.has_factor) for member in page.context["members"]]
    assert listed == [(viewer.user, False), (admin.user, True)]
    assert stopped_at(viewer) == ADD


def test_five_wrong_codes_stop_that_account_although_its_password_is_right(sign_in):
    target, colleague = sign_in(), sign_in()
    (_, [code, *_]), (_, [other, *_]) = enrol(target), enrol(colleague)

    for wrong in "000000", "é", "１２３", "0" * 8, "-":
        assert not accepts(target.user, wrong)

    assert "Too many" in by_password(target.user).post(CODE, {"code": code}).text
    assert accepts(colleague.user, other)


def test_wrong_passwords_in_an_open_browser_lock_the_account_too(sign_in):
    browser = sign_in()
    tries = [browser.post(ADD, {"password": "guess", "code": "271828"}) for _ in range(5)]

    assert [each.status_code for each in tries] == [200, 200, 200, 200, 429]
    assert stopped_at(by_password(browser.user)) == LOGIN
    assert "axes_accessattempt" not in tables_holding("271828")


def test_no_table_or_session_holds_the_secret_or_a_code(sign_in):
    browser = sign_in()
    secret = browser.get(ADD).context["secret"].replace(" ", "")
    assert secret not in str([session.get_decoded() for session in Session.objects.all()])

    shown, codes = enrol(browser)
    stored = str(list(Authenticator.objects.values()))
    assert shown.replace(" ", "") == secret and not tables_holding(secret)
    assert not [code for code in codes if code in stored]


def test_with_another_server_secret_the_page_says_what_to_do(sign_in, settings):
    browser = sign_in()
    secret, _ = enrol(browser)
    settings.SECRET_KEY = "another"

    assert "reset your" in by_password(browser.user).post(CODE, {"code": app_code(secret, 30)}).text


def test_new_recovery_codes_take_a_code_and_end_the_old_ones(sign_in):
    browser = sign_in()
    _, old = enrol(browser)
    assert browser.post("/admin/account/factor/codes/", {"code": "0"}).context["form"].errors

    new = browser.post("/admin/account/factor/codes/", {"code": old[0]}).context["codes"]

    assert (accepts(browser.user, old[1]), accepts(browser.user, new[0])) == (False, True)


def test_whoever_removes_a_required_factor_must_set_up_another(sign_in):
    browser = sign_in()
    _, codes = enrol(browser)
    require()
    assert browser.post(REMOVE, {"code": "0"}).context["form"].errors

    browser.post(REMOVE, {"code": codes[0]})

    assert stopped_at(browser) == ADD


def test_the_operator_resets_a_lost_factor_which_signs_the_lost_phone_out(sign_in):
    phone = sign_in()
    _, codes = enrol(phone)
    require()

    run("reset_second_factor", phone.user.username)

    assert (stopped_at(phone), stopped_at(phone, ADD)) == (LOGIN, LOGIN)
    assert AuditEvent.objects.get(action="account.factor_removed").actor == OPERATOR
    for name, cause in (phone.user.username, "no second factor"), ("nobody at all", "No account"):
        with pytest.raises(CommandError, match=cause):
            run("reset_second_factor", name)
    enrol(by_password(phone.user))
    assert not accepts(phone.user, codes[0])


def test_a_code_leads_to_no_other_site(sign_in):
    browser = sign_in()
    _, codes = enrol(browser)

    sent = by_password(browser.user).post(f"{CODE}?next=//example.invalid/", {"code": codes[0]})
    assert sent.url == "/admin/"


def test_on_a_full_disk_codes_still_let_staff_in(sign_in, monkeypatch):
    browser = sign_in()
    secret, codes = enrol(browser)
    monkeypatch.setattr(disk, "is_full", lambda: True)

    with connection.execute_wrapper(disk.refuse_writes_if_full):
        assert accepts(browser.user, app_code(secret, 30)) and accepts(browser.user, codes[0])


def test_a_restore_does_not_lift_the_rule(tenant, settings, tmp_path):
    settings.ERASURE_LEDGER = tmp_path / "erasures.jsonl"
    with then_restored():
        require()

    run("replay_erasures")

    assert Tenant.objects.get(id=tenant.id).require_second_factor


def test_a_restore_keeps_the_present_factors_and_spent_codes(sign_in):
    lost, late, spender = sign_in(), sign_in(), sign_in()
    enrol(lost)
    _, codes = enrol(spender)
    with then_restored(), TemporaryFile() as script:
        run("reset_second_factor", lost.user.username)
        secret, _ = enrol(late)
        assert accepts(spender.user, codes[0])
        restoring.carry_over(script)
        statements = script.read().decode()

    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statements)
        kept_credentials.put_back()

        assert stopped_at(by_password(lost.user)) is None
        assert stopped_at(by_password(late.user)) == CODE
        assert accepts(late.user, app_code(secret, 30))
        assert [accepts(spender.user, code) for code in codes[:2]] == [False, True]
        transaction.set_rollback(True)


def test_a_page_that_does_not_apply_to_the_account_leads_on(sign_in):
    browser, account = sign_in(), "/admin/account/"
    for page in ("factor/codes/", "factor/remove/", "connect/", "disconnect/"):
        assert browser.get(account + page).url == account
    assert browser.get(CODE).url == "/admin/"

    enrol(browser)

    assert browser.get(ADD).url == account
    assert browser.get(CODE, {"next": "/admin/keys/"}).url == "/admin/keys/"
    assert browser.get(REMOVE).status_code == 200
