from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from conversations import scheduling, tasks
from conversations.jobs import later_words, sessions
from conversations.models import FailedBatch, Session
from memory.models import Memory
from search import index
from search.vectors import writer
from tenants import background
from tenants.audit import OPERATOR
from tenants.background import Backlog
from tenants.models import EndUser
from tests.support.chats import chatter, close, from_bot, remembered, session, summary, wipe
from tests.support.model import Answer, error, tool_call

ALLERGY = "I'm allergic to peanuts"


def fall_silent():
    Session.objects.update(last_message_at=timezone.now() - timedelta(hours=1))


def test_one_message_is_not_pending_until_silence_and_is_then_remembered(say, settle):
    say("mei", "chat-1", ALLERGY)
    settle()
    assert (scheduling.backlog(), remembered()) == (Backlog(), set())

    fall_silent()
    assert scheduling.backlog() == Backlog(pending=1)
    settle()
    assert (scheduling.backlog(), remembered()) == (Backlog(), {ALLERGY})


def test_enough_unread_tokens_are_extracted_at_once_to_the_last_message(say, settle):
    say("mei", "chat-1", *chatter(110), ALLERGY)
    assert scheduling.backlog() == Backlog(pending=1)
    settle()
    assert remembered() == {ALLERGY}


def test_closing_extracts_even_if_a_message_then_reopens_the_session(say, settle):
    say("mei", "chat-1", ALLERGY)
    close()
    say("mei", "chat-1", "My shoe size is 38")
    settle()
    assert (remembered(), session().closed_at) == ({ALLERGY}, None)


def test_a_sweep_finds_work_whose_nudge_was_lost(say, settle, queued):
    say("mei", "chat-1", ALLERGY)
    close()
    queued.clear()
    settle()
    assert remembered() == {ALLERGY}


def test_a_system_prompt_owes_nothing(say):
    say("mei", "chat-1", {"role": "system", "content": "Be kind. " * 5000})
    fall_silent()
    assert scheduling.backlog() == Backlog()


def test_a_fold_is_owed_only_past_the_watermark_of_the_sessions_window(say, settle):
    say("mei", "chat-1", ALLERGY, *chatter(12))
    say("mei", "chat-2", ALLERGY, *chatter(12), window_tokens=400)
    settle()

    assert not summary("chat-1")
    assert "allergic to peanuts" in summary("chat-2").render()
    assert 15 < session("chat-2").summarized_through < session("chat-2").last_position


@pytest.mark.parametrize("later", range(4))
def test_a_fold_never_parts_a_tool_call_from_its_results(say, later):
    calls = {"role": "assistant", "tool_calls": [tool_call("track", "a"), tool_call("track", "b")]}
    results = [{"role": "tool", "tool_call_id": id, "content": "In transit"} for id in "ab"]
    say("mei", "chat-1", *chatter(12), calls, *results, *chatter(later), window_tokens=400)

    assert session().messages.get(position=session().summary_owed_through + 1).role != "tool"


def test_a_rewound_summary_is_made_again_from_the_log(say, settle):
    say("mei", "chat-1", ALLERGY, *chatter(12), window_tokens=400)
    settle()
    before = summary()

    scheduling.rewind(session())
    assert (bool(summary()), scheduling.backlog()) == (False, Backlog(pending=1))
    settle()
    assert summary() == before


def test_a_person_on_hold_reaches_no_model_and_is_not_pending(model, say, settle):
    say("mei", "chat-1", ALLERGY)
    close()
    EndUser.objects.update(on_hold=True)
    settle()
    assert (model.calls, scheduling.backlog()) == (0, Backlog())

    EndUser.objects.update(on_hold=False)
    model.will_propose(ALLERGY)
    settle()
    assert remembered() == {ALLERGY}


def test_a_hold_placed_while_the_model_thinks_stops_the_write_and_further_calls(model, say, settle):
    def hold():
        EndUser.objects.update(on_hold=True)

    model.will("extraction", Answer("{", finish_reason="length", meanwhile=hold))
    say("mei", "chat-1", ALLERGY, "My shoe size is 38")
    close()
    settle()
    assert (model.calls, session().extracted_through) == (1, 0)


def test_extraction_under_way_cannot_bring_back_an_erased_person(mei, model, say, settle):
    model.will_propose(ALLERGY, meanwhile=lambda: wipe(mei))
    say("mei", "chat-1", ALLERGY)
    close()
    settle()

    assert model.calls == 1
    assert not Memory.objects.exists()
    assert not Session.objects.exists()


def test_no_transaction_is_open_while_the_model_thinks(model, say, settle):
    worker, states = connection.connection.info.backend_pid, []

    def look():
        with connection.cursor() as cursor:
            cursor.execute("SELECT state FROM pg_stat_activity WHERE pid = %s", [worker])
            states.extend(cursor.fetchone())

    model.will_propose(meanwhile=look)
    model.will_summarize(goal=["Help"], meanwhile=look)
    say("mei", "chat-1", *chatter(12), window_tokens=400)
    settle()
    assert states == ["idle", "idle"]


def test_a_second_worker_leaves_a_session_that_is_being_worked_on(model, say, settle):
    second = []
    model.will_propose(ALLERGY, meanwhile=lambda: second.append(sessions.advance(session().id)))
    say("mei", "chat-1", ALLERGY)
    close()
    settle()
    assert (second, model.calls, Memory.objects.get().times_said) == ([False], 1, 1)


def test_threads_beyond_the_limit_do_not_wait_for_the_model(
    model, say, settle, tenant, monkeypatch
):
    monkeypatch.setattr(tasks, "_model_slots", tasks.BoundedSemaphore(1))
    calls = []

    def another_thread():
        tasks.catch_up.run(str(tenant.id), str(session("chat-2").id))
        calls.append(model.calls)

    model.will_propose(meanwhile=another_thread)
    for chat in ("chat-1", "chat-2"):
        say("mei", chat, ALLERGY)
        close(chat)
    settle()
    assert (calls, model.calls) == ([1], 2)


def test_a_worker_that_dies_mid_write_leaves_the_work_to_be_done_once(
    say, settle, settings, monkeypatch
):
    def die(*arguments):
        raise SystemExit

    settings.LLM_RETRY_SECONDS = 0
    say("mei", "chat-1", ALLERGY)
    close()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(sessions, "_note_failures", die)
        settle()
    assert (scheduling.backlog(), remembered()) == (Backlog(pending=1), set())

    settle()
    assert Memory.objects.get().times_said == 1


@pytest.mark.parametrize("trouble", [error(429), error(500), Answer(hang=True), Answer(None)])
def test_work_awaiting_a_retry_is_pending_and_nothing_is_lost(
    model, say, settle, settings, trouble
):
    settings.LLM_RETRY_SECONDS, settings.LLM_TIMEOUT = 30, 0.3
    model.will("extraction", trouble)
    say("mei", "chat-1", ALLERGY)
    close()
    settle()
    assert (model.calls, scheduling.backlog()) == (1, Backlog(pending=1))
    assert session().error

    settings.LLM_TIMEOUT = 30
    model.will_propose(ALLERGY)
    Session.objects.update(due_at=timezone.now())
    settle()
    assert (remembered(), scheduling.backlog(), session().error) == ({ALLERGY}, Backlog(), "")


def test_a_server_that_names_a_pause_is_left_alone_that_long(model, say, settle):
    model.will("extraction", error(429, headers={"Retry-After": 600}))
    say("mei", "chat-1", ALLERGY)
    close()
    settle()
    assert session().due_at > timezone.now() + timedelta(minutes=9)


@pytest.mark.parametrize(
    ("trouble", "calls"),
    [
        (error(400, f"temperature is not supported: {ALLERGY}"), 1),
        (Answer(None, message={"refusal": "No."}), 1),
        (Answer(None, finish_reason="content_filter"), 1),
        (Answer('{"memories": [', finish_reason="length"), 1),
        (Answer(""), 3),
        (Answer({}), 3),
        (error(503), 4),
    ],
)
def test_a_failed_batch_is_visible_lets_later_messages_on_and_can_be_run_again(
    model, say, settle, trouble, calls, caplog
):
    model.will("extraction", *[trouble] * calls)
    say("mei", "chat-1", ALLERGY)
    close()
    settle()
    assert (model.calls, scheduling.backlog()) == (calls, Backlog(failed=1))
    assert "peanuts" not in FailedBatch.objects.get().error + caplog.text

    model.will_propose("My shoe size is 38")
    say("mei", "chat-1", "My shoe size is 38")
    fall_silent()
    settle()
    assert (remembered(), scheduling.backlog()) == ({"My shoe size is 38"}, Backlog(failed=1))

    model.will_propose(ALLERGY)
    background.retry_failed(actor=OPERATOR)
    assert scheduling.backlog() == Backlog(pending=1)
    settle()
    assert (len(remembered()), scheduling.backlog()) == (2, Backlog())
    assert "shoe" not in str(model.asked("extraction")[-1].material["messages"])


def test_closing_again_runs_a_failed_batch_again(model, say, settle):
    model.will("extraction", error(401))
    model.will_propose(ALLERGY)
    say("mei", "chat-1", ALLERGY, from_bot("Noted."))
    for _ in range(2):
        close()
        settle()
    assert (remembered(), scheduling.backlog()) == ({ALLERGY}, Backlog())


def test_later_words_wait_for_the_vectors_of_messages_but_not_of_their_memories(say):
    say("mei", "chat-1", ALLERGY)
    close()
    assert not later_words.due().exists()

    writer.take_turn()
    sessions.advance(str(session().id))

    assert index.awaiting_vectors().get() == Memory.objects.get().id
    assert later_words.due().exists()


def test_a_plan_made_for_empty_tables_does_not_search_the_outbox_anew_for_each_session(say):
    def rows_read():
        count = "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables"
        with transaction.atomic(), connection.cursor() as cursor:
            [before] = cursor.execute(count).fetchone()
            later_words.sweep()
            return cursor.execute(count).fetchone()[0] - before

    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    for _ in range(12):  # Until Postgres keeps its plan.
        rows_read()
    chats = 30
    for chat in range(chats):
        say(f"customer-{chat}", "chat-1", ALLERGY)
    Session.objects.update(extraction_owed_through=1)

    assert rows_read() < 2 * chats**2
