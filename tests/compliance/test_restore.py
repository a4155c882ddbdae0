"""Whatever protects someone is done, undone as by a restore, and must stand after the replay."""

from datetime import timedelta
from tempfile import TemporaryFile

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection, transaction
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from compliance import inventory
from compliance.actions import (
    approve_request,
    extend_request,
    file_request,
    place_hold,
    reject_request,
    release_hold,
)
from compliance.linking import link_ids, unlink_id
from compliance.models import DeletionRequest, Import, LegalHold
from compliance.replay.run import REPLAYS
from compliance.undoing import undo_import
from conversations.deletion import actions as deletion
from conversations.deletion import purging
from conversations.deletion.cuts import cut_again, cuts_in
from conversations.deletion.redaction import show_only
from conversations.extraction.requests import Forgetting
from conversations.jobs.sessions import advance
from conversations.models import Message, Session
from documents.actions import delete_document, put_document
from documents.models import Document
from language.redactor import REMOVED
from memory.actions import remember
from memory.drafts import Draft
from memory.graph.actions import delete_alias, delete_triple
from memory.lifecycle import archive, revise
from memory.models import Alias, Memory, Triple
from runtime import restoring
from search.models import Entry
from tenants import members
from tenants.actions import change_settings, create_key, revoke_key
from tenants.audit import OPERATOR
from tenants.errors import Refused
from tenants.models import ApiKey, AuditEvent, EndUser, Membership, Role, Tenant
from tenants.own_model import remove_model, set_model
from tenants.scope import current_tenant
from tests.compliance.people import populate, run, tables_holding, then_restored
from tests.imports.test_importing import apply
from tests.support.chats import close, from_bot
from webhooks.actions import create_webhook, delete_webhook
from webhooks.models import Webhook

pytestmark = pytest.mark.usefixtures("ledger_file")

MEI, OMAR, BY = "mei-7f3a", "omar-91c2", {"actor": OPERATOR}


def memory(content):
    return Memory.objects.get(end_user__external_id=MEI, content=content)


def waiting():
    return DeletionRequest.objects.get(user_id=OMAR)


def viewer():
    return Membership.objects.get(role=Role.VIEWER)


def mine(model):
    return model.objects.filter(end_user__external_id=MEI)


def forget_the_locker():
    said = mine(Message).get(position=1)
    deletion.forget_words(said.end_user, Forgetting(words={said.id: ["locker is KX-4471"]}), **BY)


DEEDS = {
    "person.erased": lambda: approve_request(file_request(MEI, **BY)[0], **BY),
    "person.linked": lambda: link_ids("li", into=MEI, **BY),
    "person.unlinked": lambda: unlink_id("visitor", **BY),
    "deletion.filed": lambda: file_request(MEI, regime="ccpa", **BY),
    "deletion.approved": lambda: approve_request(waiting(), **BY),
    "deletion.rejected": lambda: reject_request(waiting(), reason="Locker KX-4471", **BY),
    "deletion.extended": lambda: extend_request(waiting(), reason="Locker KX-4471", **BY),
    "hold.placed": lambda: place_hold(MEI, reason="Locker KX-4471", **BY),
    "hold.released": lambda: release_hold(LegalHold.objects.get(), **BY),
    "memory.deleted": lambda: deletion.delete_memory(memory("Locker KX-4471"), **BY),
    "words.forgotten": forget_the_locker,
    "memory.purged": lambda: purging.purge_memories([archive(memory("Locker KX-4471"), **BY)]),
    "session.deleted": lambda: deletion.delete_session(mine(Session).get(), **BY),
    "session.purged": lambda: purging.purge_messages(list(mine(Message).filter(position=1))),
    "document.deleted": lambda: delete_document(Document.objects.get(), **BY),
    "triple.deleted": lambda: delete_triple(mine(Triple).get(), **BY),
    "alias.deleted": lambda: delete_alias(mine(Alias).get(), **BY),
    "import.undone": lambda: undo_import(Import.objects.get(), **BY),
    "key.revoked": lambda: revoke_key(ApiKey.objects.get(), **BY),
    "member.changed": lambda: members.change_role(viewer(), Role.COMPLIANCE, **BY),
    "member.removed": lambda: members.remove_member(viewer(), **BY),
    "invitation.withdrawn": lambda: members.withdraw(members.open_invitations().get(), **BY),
    "tenant.changed": lambda: change_settings(mask_contacts=True, task_days=None, **BY),
    "model.set": lambda: set_model(base_url="https://new.test/v1", model="new", **BY),
    "model.removed": lambda: remove_model(**BY),
    "webhook.deleted": lambda: delete_webhook(Webhook.objects.get(), **BY),
}


@pytest.fixture
def account(tenant):
    made = []

    def account():
        made.append(User.objects.create(username=f"{tenant.name}-{len(made)}"))
        return made[-1]

    yield account
    Membership.objects.all().delete()
    User.objects.filter(username__startswith=tenant.name).delete()


def state():
    """What a user could tell apart."""
    columns = {
        EndUser: ["external_id", "on_hold"],
        DeletionRequest: ["id", "user_id", "status", "regime", "due_at", "decided_by", "erased_at"],
        LegalHold: ["id", "user_id", "placed_by", "released_at"],
        Membership: ["id", "role"],
        Message: ["id", "redaction__body", "redaction__purged"],
        Entry: ["item_id", "text"],
    }
    erased = [table.model for kind, table in inventory.ERASED.items() if kind != "redactions"]
    columns = {model: ["id"] for model in (*erased, Document, Webhook)} | columns
    found = {m: sorted(m.objects.values_list(*names), key=str) for m, names in columns.items()}
    keys = set(ApiKey.objects.filter(revoked_at=None))
    found[AuditEvent] = list(members.open_invitations())
    return found | {ApiKey: keys, Tenant: Tenant.objects.values().get(id=current_tenant().id)}


def test_every_kind_of_line_is_tried_here():
    assert DEEDS.keys() == REPLAYS.keys()


@pytest.mark.parametrize("action", DEEDS)
def test_what_was_done_after_the_backup_stands(action, account, ledger_file):
    populate(MEI), populate(OMAR)
    place_hold(OMAR, reason="Case 12", **BY), file_request(OMAR, **BY)
    put_document("faq", "Locker KX-4471", **BY), create_key(Role.BOT, **BY)
    members.add_member(account(), Role.VIEWER, **BY)
    members.invite(Role.VIEWER, by=account(), **BY)
    apply("memories", "user_id,content\nli,Locker KX-4471")
    populate("visitor"), populate("ana"), link_ids("visitor", into="ana", **BY)
    set_model(base_url="https://old.test/v1", model="old", api_key="KX-4471", **BY)
    create_webhook("https://crm.test/KX-4471", ["memory.deleted"], **BY)
    backup = state()
    with then_restored():
        DEEDS[action]()
        latest = state()
    assert state() == backup != latest
    written = ledger_file.read_text()

    for _ in range(2):
        run("replay_erasures")
        assert state() == latest

    assert action in written
    assert not [word for word in (MEI, OMAR, "KX-4471", "Locker") if word in written]
    assert ledger_file.read_text() == written


def test_the_operators_limits_outlive_a_restore(tenant):
    limits = {"monthly_tokens": 5000, "requests_per_second": 20}
    with then_restored():
        change_settings(**limits, **BY)

    run("replay_erasures")

    assert Tenant.objects.values(*limits).get(id=tenant.id) == limits


def test_a_line_from_before_the_backup_is_not_replayed(account):
    member = members.add_member(account(), Role.VIEWER, **BY)
    members.change_role(member, Role.COMPLIANCE, **BY)
    Membership.objects.update(role=Role.ADMIN)

    run("replay_erasures")

    assert Membership.objects.get().role == Role.ADMIN


def test_a_removed_member_cannot_use_their_invitation_again(account):
    admin, guest = members.add_member(account(), Role.ADMIN, **BY).user, account()
    token = members.invite(Role.VIEWER, by=admin, **BY)
    with then_restored():
        members.remove_member(members.accept_invitation(token, guest, **BY), **BY)

    run("replay_erasures")

    with pytest.raises(Refused):
        members.accept_invitation(token, guest, **BY)


def test_an_admin_stays_removed_although_their_successor_is_not_in_the_backup(account):
    leaving, successor = members.add_member(account(), Role.ADMIN, **BY), account()
    with then_restored():
        members.add_member(successor, Role.ADMIN, **BY)
        members.remove_member(leaving, **BY)

    run("replay_erasures")

    assert not Membership.objects.exists()


def test_a_hold_on_someone_whom_the_backup_does_not_know_awaits_their_return(bot, officer, say):
    with then_restored():
        hold = place_hold(MEI, reason="Case 12", **BY)
        approve_request(file_request(MEI, **BY)[0], **BY)

    run("replay_erasures")
    say(MEI, "chat-1", "My locker is KX-4471")

    assert bot.post("search", {"user_id": MEI, "query": "locker"}).json()["results"] == []
    assert officer.get("holds", user_id=MEI).json()["results"][0]["id"] == str(hold.id)
    officer.post(f"holds/{hold.id}/release")
    assert tables_holding("KX-4471") == tables_holding(MEI) == set()


def test_a_request_of_someone_whom_the_backup_does_not_know_erases_them_on_their_return(say):
    with then_restored():
        file_request(MEI, **BY)

    run("replay_erasures")
    say(MEI, "chat-1", "My locker is KX-4471")

    assert approve_request(DeletionRequest.objects.get(), **BY).counts["messages"] == 1


def test_a_lifetime_that_was_set_during_a_hold_applies_on_its_replayed_release(tenant):
    populate(MEI)
    hold = place_hold(MEI, reason="Case 12", **BY)
    with then_restored():
        change_settings(fact_days=30, **BY)
        release_hold(hold, **BY)

    run("replay_erasures")

    assert memory("Likes tea").expires_at


def test_what_was_deleted_between_a_release_and_a_new_hold_is_deleted_again(tenant):
    populate(MEI)
    hold = place_hold(MEI, reason="Case 12", **BY)
    with then_restored():
        release_hold(hold, **BY)
        DEEDS["session.deleted"]()
        place_hold(MEI, reason="Case 13", **BY)

    run("replay_erasures")

    assert not Session.objects.exists()
    assert EndUser.objects.get().on_hold


@pytest.mark.parametrize("in_backup", [True, False])
def test_only_what_was_said_before_a_sessions_deletion_is_refused(bot, say, in_backup):
    def post(said_at):
        messages = [{"role": "user", "content": "Hello", "created_at": said_at.isoformat()}]
        return bot.post("messages", {"user_id": MEI, "session_id": "1", "messages": messages})

    say(MEI, "1" if in_backup else "2", "Hello")
    with then_restored():
        deletion.delete_session(say(MEI, "1", "Hello")[0].session, **BY)
        afterwards = timezone.now()

    run("replay_erasures")

    assert post(afterwards - timedelta(minutes=1)).status_code == 400
    assert post(afterwards).status_code == 201


def test_an_erased_persons_session_that_the_backup_lacks_takes_no_resent_history(say):
    say(MEI, "1", "Hello")
    with then_restored():
        say(MEI, "2", "Hello")
        DEEDS["person.erased"]()

    run("replay_erasures")

    assert [say(MEI, id, "Back")[0].session.trimmed for id in "123"] == [True, True, False]


@pytest.mark.parametrize("how", ["deleted", "forgotten"])
def test_what_was_learnt_and_removed_after_the_backup_is_not_learnt_again(
    how, bot, say, settle, ledger_file
):
    said = "I live in Porto. I am allergic to peanuts."
    say("mei", "chat-1", said, from_bot("Noted, you are allergic to peanuts."))
    with then_restored():
        if how == "forgotten":
            say("mei", "chat-1", "actually forget that, i dont want that on file")
        close()
        advance(Session.objects.get().id)
        if how == "deleted":
            deletion.delete_memory(Memory.objects.get(content__contains="peanuts"), **BY)

    run("replay_erasures")
    close()
    settle()

    found = str(bot.post("search", {"user_id": "mei", "query": "peanuts, Porto"}).json())
    assert "Porto" in found
    assert "peanuts" not in found + ledger_file.read_text()
    assert not Memory.objects.filter(content__contains="peanuts").exists()


def test_a_deleted_past_version_goes_although_the_backup_has_it_as_current(mei):
    current, _ = remember(mei, Draft("Has asthma"), **BY)
    with then_restored():
        revise(current, content="Has hay fever", **BY)
        deletion.delete_memory(Memory.objects.get(content="Has asthma"), **BY)

    run("replay_erasures")

    assert not Memory.objects.exists()


@given(st.lists(st.tuples(st.text("ab […]é", max_size=4), st.booleans()), max_size=6))
def test_offsets_hide_whatever_a_redaction_hid(say, pieces):
    whole = "." + "".join(f"{text}{'X' * hidden}" for text, hidden in pieces)
    left = "." + "".join(REMOVED if hidden else text for text, hidden in pieces)
    [message] = say(MEI, "chat-1", whole)
    with then_restored():
        show_only({message: message.body | {"content": left}})
        cuts = cuts_in([message.id])

    cut_again(cuts)

    shown = Message.objects.get(id=message.id).visible_body["content"]
    assert "X" not in shown
    assert shown == left or "[" in whole


@pytest.mark.parametrize("answer", ["Noted.", "Noted, you have asthma."])
def test_reasoning_that_a_deletion_dropped_is_dropped_again(say, mei, answer):
    blocks = [{"type": "reasoning.text", "text": "The customer has asthma."}]
    reply = {"role": "assistant", "content": answer, "reasoning_details": blocks}
    _, answered = say("mei", "chat-1", "I have asthma", reply)
    with then_restored():
        deletion.delete_memory(remember(mei, Draft("I have asthma"), **BY)[0], **BY)

    run("replay_erasures")

    assert "asthma" in str(answered.body["reasoning_details"])
    assert "asthma" not in str(Message.objects.get(id=answered.id).visible_body)


def test_a_backup_brings_back_no_old_password_and_no_sign_in(account):
    user, namesake = account(), account()
    User.objects.filter(id=user.id).update(password="new'$1")
    with TemporaryFile() as script:
        restoring.carry_over(script)
        statements = script.read().decode()
    with transaction.atomic(), connection.cursor() as cursor:
        User.objects.update(password="old")
        User.objects.filter(id=namesake.id).update(date_joined=timezone.now())
        SessionStore().create()

        cursor.execute(statements)

        passwords = [User.objects.get(id=each.id).password for each in (user, namesake)]
        assert passwords == ["new'$1", "old"]
        assert not SessionStore.get_model_class().objects.exists()
        transaction.set_rollback(True)
