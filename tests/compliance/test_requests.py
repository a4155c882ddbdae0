from datetime import UTC, datetime, timedelta

import holidays
import pytest

from compliance import deadlines
from compliance.actions import file_request
from compliance.models import DeletionRequest
from tenants.audit import OPERATOR
from tenants.models import EndUser, Role
from tests.compliance.people import in_thread, populate, tables_holding
from tests.conftest import Api

RECEIVED = "2026-01-31T10:00:00Z"  # A Saturday.


def listed(officer, **filters):
    found = officer.get("deletion-requests", **filters).json()["results"]
    return {f"deletion-requests/{request['id']}" for request in found}


@pytest.mark.parametrize(
    ("regime", "due"),
    [
        ("gdpr", "2026-02-28"),
        ("pipl", "2026-02-19"),
        ("ccpa", "2026-03-17"),
        ("custom", "2026-03-02"),
    ],
)
def test_the_regime_sets_the_due_date(file, bot, regime, due):
    request = bot.get(file(regime=regime, received_at=RECEIVED)).json()

    assert (request["due_at"], request["overdue"]) == (f"{due}T10:00:00Z", True)


def test_a_make_up_saturday_is_a_working_day(file, bot):
    request = bot.get(file(regime="pipl", received_at="2026-10-08T10:00:00+08:00")).json()

    assert request["due_at"] == "2026-10-28T02:00:00Z"


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "UTC", "America/Los_Angeles"])
def test_a_pipl_request_is_never_due_after_its_fifteenth_working_day(tenant, zone):
    tenant.time_zone, china = zone, holidays.country_holidays("CN", years=range(2021, 2028))
    for hours in range(0, 5 * 365 * 24, 23):
        received_at = datetime(2021, 11, 1, tzinfo=deadlines.CHINA) + timedelta(hours=hours)
        due_at = deadlines.due_date("pipl", received_at).astimezone(deadlines.CHINA)

        assert due_at.date() <= china.get_nth_working_day(received_at.date(), 15)
        assert due_at - received_at > timedelta(days=16)


def test_in_a_year_with_no_calendar_any_day_may_be_a_working_day(tenant):
    received_at = datetime(2099, 9, 20, tzinfo=UTC)

    assert deadlines.due_date("pipl", received_at) == received_at + timedelta(days=15)


@pytest.mark.parametrize(
    ("fields", "at_fault"),
    [
        ({"user_id": ""}, "user_id"),
        ({"session_id": "chat-1"}, "session_id"),
        ({"regime": "lgpd"}, "regime"),
        ({"received_at": "2999-01-01T00:00:00Z"}, "received_at"),
        ({"due_at": "2999-01-01T00:00:00Z"}, "due_at"),
        ({"regime": "custom", "due_at": RECEIVED}, "due_at"),
    ],
)
def test_a_bad_request_names_its_fault_and_files_nothing(bot, fields, at_fault):
    reply = bot.post("deletion-requests", {"user_id": "mei"} | fields)

    assert (reply.status_code, reply.json()["error"]["field"]) == (400, at_fault)
    assert not DeletionRequest.objects.exists()


def test_filing_twice_gives_the_open_request(file, officer):
    path = file()
    again = officer.post("deletion-requests", {"user_id": "mei"})

    assert again.status_code == 200
    assert path.endswith(again.json()["id"])


def test_parallel_filings_make_one_request(tenant):
    filings = [in_thread(lambda: file_request("mei", actor=OPERATOR)) for _ in range(6)]

    assert sum(filing.result()[1] for filing in filings) == 1


def test_someone_unknown_gets_a_receipt_that_counts_nothing(erase):
    request = erase("nobody")

    assert (request["status"], request["known"]) == ("completed", False)
    assert set(request["receipt"]["counts"].values()) == {0}
    assert not EndUser.objects.exists()


def test_what_arrives_between_filing_and_approval_is_previewed_and_erased(file, officer, say):
    path = file()
    say("mei", "chat-1", "Hello", "Anyone?")

    assert officer.get(f"{path}/preview").json()["counts"]["messages"] == 2
    officer.post(f"{path}/approve")
    assert not EndUser.objects.exists()


@pytest.mark.parametrize("decision", ["approve", "reject", "extend"])
def test_only_the_tenants_own_compliance_decides(file, bot, admin, other_tenant, decision):
    path, body = file(), None if decision == "approve" else {"reason": "Because"}
    callers = (bot, admin, Api(other_tenant, Role.COMPLIANCE))

    assert [c.post(f"{path}/{decision}", body).status_code for c in callers] == [403, 403, 404]


def test_approving_again_changes_nothing_for_a_customer_who_came_back(erase, officer, say):
    request = erase()
    say("mei", "chat-1", "I'm back")

    assert officer.post(f"deletion-requests/{request['id']}/approve").json() == request
    assert EndUser.objects.exists()


def test_a_rejection_needs_a_reason_and_is_final(file, officer, mei):
    path = file()

    assert officer.post(f"{path}/reject", {"reason": " "}).status_code == 400
    rejected = officer.post(f"{path}/reject", {"reason": "Identity not shown"}).json()
    assert (rejected["status"], rejected["reason"]) == ("rejected", "Identity not shown")
    assert rejected["user_id"] == ""
    assert officer.post(f"{path}/approve").status_code == 409
    assert EndUser.objects.exists()
    assert file() != path


@pytest.mark.parametrize(("regime", "due"), [("gdpr", "2026-04-30"), ("ccpa", "2026-05-01")])
def test_a_request_is_extended_once_and_within_its_regime(file, officer, regime, due, monkeypatch):
    path, why = f"{file(regime=regime, received_at=RECEIVED)}/extend", {"reason": "Complex"}
    assert officer.post(path, why).json()["error"]["field"] == "due_at"  # It has passed by now.
    monkeypatch.setattr("django.utils.timezone.now", lambda: datetime.fromisoformat(RECEIVED))

    assert officer.post(path, why | {"due_at": "2026-06-01T00:00:00Z"}).status_code == 400
    assert officer.post(path, why | {"due_at": RECEIVED}).status_code == 400
    assert officer.post(path, why).json()["due_at"] == f"{due}T10:00:00Z"
    assert officer.post(path, why).status_code == 409


def test_a_regime_that_states_no_extension_needs_a_date(file, officer):
    path, why = f"{file(regime='pipl')}/extend", {"reason": "节假日"}

    assert officer.post(path, why).json()["error"]["field"] == "due_at"
    assert officer.post(path, why | {"due_at": "2999-01-01T00:00:00Z"}).status_code == 200


def test_compliance_may_choose_automatic_approval(file, bot, admin, officer, settle):
    populate("mei")
    automatic = {"auto_approve_deletions": True}
    assert admin.patch("deletion-settings", automatic).status_code == 403
    officer.patch("deletion-settings", automatic)

    path = file()
    assert bot.post("deletion-requests", {"user_id": "mei"}).status_code == 200
    settle()

    assert bot.get(path).json()["receipt"]["approved_by"] == "system"


def test_requests_are_listed_by_status_lateness_and_customer(file, erase, officer):
    done = f"deletion-requests/{erase('王芳')['id']}"
    late, fresh = file("omar", regime="ccpa", received_at=RECEIVED), file("mei")

    assert listed(officer) == {done, late, fresh}
    assert listed(officer, user_id="王芳") == listed(officer, status="completed") == {done}
    assert listed(officer, overdue="true") == listed(officer, regime="ccpa") == {late}
    assert listed(officer, overdue="false") == {done, fresh}


def test_no_request_or_hold_names_a_person_once_they_are_erased(file, officer):
    who, why = "mei-7f3a", {"reason": "Mei Lin of Rua Nova asked"}
    officer.post(f"{file(who)}/reject", why)
    hold = officer.post("holds", {"user_id": who} | why).json()
    officer.post(f"holds/{hold['id']}/release")
    path = file(who)
    officer.post(f"{path}/extend", why)
    assert len(tables_holding("Rua Nova")) == 2

    officer.post(f"{path}/approve")

    assert tables_holding(who) == tables_holding("Rua Nova") == set()
