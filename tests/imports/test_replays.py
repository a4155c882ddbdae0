"""The API and the importer refuse the same replays."""

from datetime import timedelta

import pytest
from django.utils import timezone

from conversations.models import Message
from imports.actions import apply_import, plan_import
from imports.kinds import KINDS
from imports.records import Options
from memory.graph.actions import delete_triple
from memory.models import Triple
from tenants.actions import change_settings
from tenants.audit import OPERATOR
from tenants.models import ErasureMark
from tenants.people import person_hash

CHAT = {"user_id": "mei", "session_id": "s"}


def post(bot, said_at):
    message = {"role": "user", "content": "I have asthma", "created_at": said_at.isoformat()}
    return bot.post("messages", CHAT | {"messages": [message | {"id": "m1"}]})


def faults(said_at):
    text = f"user_id,session_id,role,content,created_at\nmei,s,user,Hi,{said_at.isoformat()}"
    return plan_import(text.encode(), KINDS["conversations"], Options()).faults


@pytest.mark.parametrize("age", [timedelta(), timedelta(days=30)])
@pytest.mark.parametrize("resumed", [False, True])
def test_a_deleted_sessions_message_is_refused_by_both(bot, say, age, resumed):
    said_at = timezone.now() - age
    post(bot, said_at)
    bot.delete("sessions", **CHAT)
    if resumed:
        say("mei", "s", "Hello again")

    refusal = post(bot, said_at)

    assert refusal.status_code == 400 and "was deleted" in refusal.content.decode()
    assert "was deleted" in faults(said_at)[0].message
    assert Message.objects.count() == resumed
    assert post(bot, timezone.now()).json()["stored"] == 1


@pytest.mark.parametrize(("microsecond", "refused"), [(0, False), (1, True), (600_000, False)])
def test_both_take_a_whole_second_that_the_erasure_fell_in(bot, microsecond, refused):
    erased_at = timezone.now().replace(microsecond=500_000) - timedelta(days=1)
    ErasureMark.objects.create(person_hash=person_hash("mei"), erased_at=erased_at)
    said_at = erased_at.replace(microsecond=microsecond)

    assert bool(faults(said_at)) == refused
    assert (post(bot, said_at).status_code == 400) == refused


def test_a_deleted_triple_with_a_masked_contact_stays_out(tenant, settings, tmp_path):
    settings.ERASURE_LEDGER = tmp_path / "erasures.jsonl"
    change_settings(mask_contacts=True, actor=OPERATOR)
    file = b"user_id,subject,predicate,object\nmei,user,email,mei@example.com\n"
    list(apply_import(plan_import(file, KINDS["triples"], Options()), actor=OPERATOR))
    assert plan_import(file, KINDS["triples"], Options()).new_rows == []

    delete_triple(Triple.objects.get(), actor=OPERATOR)

    assert plan_import(file, KINDS["triples"], Options()).new_rows == []
