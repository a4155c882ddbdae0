from datetime import timedelta

import pytest
from django.utils import timezone

from conversations.jobs import conflicts
from memory.actions import remember
from memory.drafts import Draft
from memory.lifecycle import revise
from memory.models import Conflict, Memory
from tenants import background
from tenants.audit import OPERATOR
from tenants.background import Backlog
from tenants.models import EndUser
from tests.support.chats import remembered, wipe
from tests.support.model import error

OLD, NEW = "Shoe size is 38", "Shoe size is 39"


def flag(owner):
    """A flagged pair, of which the older statement arrived last."""
    yesterday = timezone.now() - timedelta(days=1)
    drafts = Draft(NEW), Draft(OLD, said_at=yesterday)
    first, second = sorted(remember(owner, draft, actor=OPERATOR)[0].id for draft in drafts)
    Memory.objects.update(compared=True)
    return Conflict.objects.create(
        end_user=owner, first_id=first, second_id=second, due_at=timezone.now()
    )


@pytest.mark.parametrize(
    ("verdict", "left", "dismissed"),
    [("changed", {NEW}, False), ("both_hold", {OLD, NEW}, True), ("unclear", {OLD, NEW}, False)],
)
def test_the_model_settles_a_flagged_pair_once(model, mei, settle, verdict, left, dismissed):
    flag(mei)
    model.will_judge(verdict)
    assert conflicts.backlog() == Backlog(pending=1)
    settle()

    assert (remembered(), Conflict.objects.get().dismissed) == (left, dismissed)
    assert (model.calls, conflicts.backlog()) == (1, Backlog())
    assert model.requests[0].material["later"]["content"] == NEW


def test_a_change_posted_by_api_is_noticed_and_settled(model, mei, settle):
    model.will_judge("changed")
    for content in (OLD, NEW):
        remember(mei, Draft(content), actor=OPERATOR)
    settle()
    assert remembered() == {NEW}


def test_tenant_wide_memories_are_settled_too(model, settle):
    flag(None)
    model.will_judge("changed")
    settle()
    assert remembered() == {NEW}


def test_a_person_on_hold_is_not_judged(model, mei, settle):
    flag(mei)
    EndUser.objects.update(on_hold=True)
    settle()
    assert (model.calls, conflicts.backlog()) == (0, Backlog())


def test_a_correction_made_meanwhile_is_not_superseded(model, mei, settle):
    def correct():
        revise(Memory.objects.get(content=OLD), content="Owns a dog", actor=OPERATOR)

    flag(mei)
    model.will_judge("changed", meanwhile=correct)
    settle()
    assert remembered() == {NEW, "Owns a dog"}


def test_a_dismissal_made_meanwhile_outranks_the_model(model, mei, settle):
    flag(mei)
    model.will_judge("changed", meanwhile=lambda: Conflict.objects.update(dismissed=True))
    settle()
    assert (remembered(), conflicts.backlog()) == ({OLD, NEW}, Backlog())


def test_an_erasure_meanwhile_leaves_nothing(model, mei, settle):
    flag(mei)
    model.will_judge("changed", meanwhile=lambda: wipe(mei))
    settle()
    assert (model.calls, Memory.objects.count()) == (1, 0)


def test_a_failure_keeps_both_is_visible_and_can_be_run_again(model, mei, settle):
    flag(mei)
    model.will("settling", error(500), error(401))
    settle()
    assert (remembered(), conflicts.backlog()) == ({OLD, NEW}, Backlog(failed=1))

    model.will_judge("changed")
    background.retry_failed(actor=OPERATOR)
    settle()
    assert (remembered(), conflicts.backlog()) == ({NEW}, Backlog())


def test_once_the_model_is_switched_off_a_pair_stays_flagged_and_is_not_pending(mei, settle):
    flag(mei)
    settle()
    assert (remembered(), conflicts.backlog()) == ({OLD, NEW}, Backlog())
