"""A client's history that differs from the log loses no words, and brings none back."""

import json
import time

import pytest

from bots.gateway.turn import close_turn, open_turn
from conversations.deletion.actions import forget_words
from conversations.extraction.requests import Forgetting
from conversations.models import Message, ModelUsage
from conversations.turns import tokens_of
from tenants.audit import SYSTEM
from tenants.models import EndUser
from tests.bots.chatting import (
    PROMPT,
    assistant,
    chat,
    events,
    forwarded,
    log,
    respond,
    result,
    streamed,
    user,
)
from tests.support.calls import close, memories, ok, remember
from tests.support.model import Answer, tool_call

START = [user("hi"), assistant("Hello.")]
SECRET = user("My locker is KX-4471")
CALL = assistant(None, tool_calls=[tool_call("open", locker="KX-4471")])


def stored():
    return json.dumps(list(Message.objects.values_list("body", flat=True)))


@pytest.fixture(params=["erasure", "deletion"])
def remove(request, bot, officer):
    def remove():
        if request.param == "deletion":
            ok(bot.delete("sessions", user_id="mei", session_id="chat-1"), 204)
        else:
            asked = ok(officer.post("deletion-requests", {"user_id": "mei"}), 201)
            assert officer.post(f"deletion-requests/{asked['id']}/approve").status_code < 300

    return remove


def test_a_second_message_during_the_first_answer_keeps_both(bot, model):
    ok(chat(bot, START[0]))
    peanuts, shrimp = user("I am allergic to peanuts"), user("I am allergic to shrimp")
    first = open_turn("mei", "chat-1", [*START, peanuts])
    ok(chat(bot, *START, shrimp))
    assert forwarded(model)[-2:] == [peanuts, shrimp]
    close_turn(first, assistant("Noted."))

    ok(chat(bot, *START, peanuts, assistant("Noted."), shrimp, assistant("Hello."), user("Bye")))

    said = [peanuts["content"], shrimp["content"], "Hello.", "Noted."]
    assert log() == ["hi", "Hello.", *said, "Bye", "Hello."]


def test_a_message_that_was_taken_for_an_edit_returns_if_the_client_has_kept_it(bot, model):
    peanuts, shrimp = user("I am allergic to peanuts"), user("I am allergic to shrimp")
    for messages in (START[:1], [*START, peanuts], [*START, shrimp]):
        ok(chat(bot, *messages))
    assert peanuts["content"] not in log()

    history = [*START, peanuts, START[1], shrimp, START[1]]
    for words in ("Any snacks?", "Bye"):
        ok(chat(bot, *history, user(words)))
        history += [user(words), START[1]]

    said = [words for words in log() if words != "Hello."]
    assert said == ["hi", shrimp["content"], peanuts["content"], "Any snacks?", "Bye"]


@pytest.mark.parametrize("role", ["system", "user", "assistant"])
@pytest.mark.parametrize(("head", "tail"), [(0, 0), (0, 2), (2, 0), (2, 2), (4, 2)])
def test_a_history_compacted_to_a_summary_loses_nothing(bot, model, settle, role, head, tail):
    history = []
    for number, words in enumerate(["hi", "Do you ship?", "I have asthma", "Any pillows?", "Blue"]):
        model.will_say(f"Answer {number}.")
        ok(chat(bot, *history, user(words)))
        history += [user(words), assistant(f"Answer {number}.")]
    model.will_propose("I have asthma")
    close(bot, "chat-1")
    settle()

    summary = {"role": role, "content": "So far: the customer wants pillows."}
    ok(
        chat(
            bot,
            *history[:head],
            summary,
            *history[len(history) - tail :],
            user("Do you ship pillows?"),
        )
    )

    assert log()[:10] == [message["content"] for message in history]
    assert log()[10:-2] == ([] if tail or role == "system" else [summary["content"]])
    assert memories(bot) == ["I have asthma"]


@pytest.mark.parametrize("session_id", ["chat-1", "another", None])
@pytest.mark.parametrize(
    "old",
    [
        [SECRET],
        [user("hi"), SECRET],
        [SECRET, assistant("Hello.")],
        [*START, SECRET],
        [SECRET, CALL, result("call_1", "KX-4471 is open"), assistant("Done.")],
    ],
)
def test_removed_words_stay_out_however_they_are_resent(bot, model, remove, old, session_id):
    ok(chat(bot, SECRET))
    remove()
    model.always("chat", echo)
    answers = any(message["role"] == "assistant" for message in old)

    history = list(old)
    for words in ("hi", "Any snacks?", "Bye"):
        history.append(user(words))
        for _ in range(1 + answers):  # With answers in it, a history may be sent twice.
            reply = ok(chat(bot, *history, session_id=session_id))["choices"][0]["message"]
        history += [reply] * answers

    assert "KX-4471" not in stored()
    said = Message.objects.filter(role="user")
    assert {message.body["content"] for message in said} == {"hi", "Any snacks?", "Bye"}
    if session_id == "chat-1":
        assert not any("KX-4471" in request.text for request in model.requests[1:])


def echo(request):
    return Answer("Welcome back. KX-4471 is yours." if "KX-4471" in request.text else "Hello.")


@pytest.mark.parametrize("session_id", ["chat-1", "another"])
@pytest.mark.parametrize("resent", [[SECRET, CALL], [CALL], []])
def test_a_tools_result_does_not_bring_back_its_turn(bot, model, remove, resent, session_id):
    model.will_say(tool_calls=CALL["tool_calls"])
    ok(chat(bot, SECRET))
    remove()

    model.will_say("KX-4471 is open now.")
    ok(chat(bot, *resent, result("call_1", "KX-4471 is open"), session_id=session_id))

    assert not Message.objects.exists()


def test_a_returning_customers_new_chat_reaches_the_model_with_its_history(bot, model, remove):
    ok(chat(bot, SECRET))
    remove()
    history = [user("I want a kettle"), assistant("Which colour?"), user("Red")]
    model.will_say(tool_calls=[tool_call("stock")])

    for more in ([], [assistant(None, tool_calls=[tool_call("stock")]), result("call_1", "3")]):
        history += more
        ok(chat(bot, PROMPT, *history, session_id="new"))
        assert forwarded(model)[1:] == history

    assert log("new") == ["Red", "", "3", "Hello."]


@pytest.mark.parametrize("session_id", ["chat-1", "new"])
def test_a_returning_customers_messages_in_a_row_are_kept_once_a_chat_is_under_way(
    bot, model, remove, session_id
):
    ok(chat(bot, SECRET))
    remove()
    ok(chat(bot, user("hi"), session_id=session_id))
    ok(chat(bot, PHONE, PARCEL, session_id=session_id))
    assert log(session_id) == ["hi", "Hello.", "Never phone me.", "Where is A7731?", "Hello."]


PHONE, PARCEL = user("Never phone me."), user("Where is A7731?")


@pytest.mark.parametrize("session_id", ["chat-1", "new"])
@pytest.mark.parametrize("old", [[], [SECRET], [SECRET, assistant("Hello.")]])
def test_messages_that_are_dated_after_a_removal_are_all_kept(bot, model, remove, old, session_id):
    old = [message | {"created_at": time.time()} for message in old]
    ok(chat(bot, SECRET))
    remove()

    ok(chat(bot, *old, PHONE | {"created_at": time.time()}, PARCEL, session_id=session_id))

    assert log(session_id) == ["Never phone me.", "Where is A7731?", "Hello."]
    assert forwarded(model)[-2:] == [PHONE, PARCEL]


def test_the_input_of_a_response_may_be_dated_too(bot, model, remove):
    ok(chat(bot, SECRET))
    remove()
    ok(respond(bot, [SECRET, PHONE | {"created_at": time.time()}, PARCEL]))
    assert log() == ["Never phone me.", "Where is A7731?", "Hello."]


def test_a_time_that_cannot_be_read_dates_nothing(bot, model, remove):
    ok(chat(bot, SECRET))
    remove()
    ok(chat(bot, SECRET | {"created_at": {"seconds": 1}}, PARCEL))
    assert log() == ["Where is A7731?", "Hello."]


def test_a_message_is_kept_though_the_next_repeats_earlier_words(bot, model, remove):
    ok(chat(bot, SECRET))
    remove()
    history = [SECRET, assistant("Hello.")]
    for words in ([user("Thanks")], [PARCEL], [PHONE, user("Thanks")]):
        ok(chat(bot, *history, *words))
        history += [*words, assistant("Hello.")]

    assert log() == [message["content"] for message in history[2:]]


@pytest.mark.parametrize("session_id", ["chat-1", "new"])
def test_rewording_the_first_new_message_brings_back_nothing(bot, model, remove, session_id):
    ok(chat(bot, SECRET))
    remove()
    for words in ("Where is A7713?", "Where is A7731?"):
        ok(chat(bot, SECRET, user(words), session_id=session_id))
    assert "KX-4471" not in stored()


@pytest.mark.parametrize("how", ["deleted", "forgotten"])
@pytest.mark.parametrize("old", [[], [SECRET], [SECRET, assistant("Hello.")]])
def test_after_a_redaction_only_the_redacted_words_stay_out(bot, model, how, old):
    ok(chat(bot, SECRET))
    if how == "deleted":
        ok(bot.delete(f"memories/{remember(bot, SECRET['content'])['id']}"), 204)
    else:
        asked = Forgetting(words={Message.objects.get(role="user").id: [SECRET["content"]]})
        forget_words(EndUser.objects.get(), asked, actor=SYSTEM)

    ok(chat(bot, *old, PHONE, PARCEL, session_id="new"))

    assert log("new") == ["Never phone me.", "Where is A7731?", "Hello."]


def test_under_a_hold_a_tools_result_alone_still_comes_with_its_call(bot, model):
    model.will_say(tool_calls=[tool_call("track")])
    ok(chat(bot, user("Where is it?")))
    EndUser.objects.update(on_hold=True)
    ok(chat(bot, result("call_1", "Faro")))
    assert [message["role"] for message in forwarded(model)] == ["user", "assistant", "tool"]


@pytest.mark.parametrize("stream", [False, True])
def test_a_classifier_with_examples_reads_memory_and_stores_nothing(bot, model, stream):
    remember(bot, "Allergic to peanuts", type="constraint")
    asked = [user("I want a refund"), assistant("billing"), user("Any snacks?")]

    reply = chat(bot, PROMPT, *asked, memory={"store": False}, stream=stream)

    assert events(reply) if stream else ok(reply)
    assert reply.headers["X-Jide-Memory"] == "read-only"
    assert "peanuts" in forwarded(model)[0]["content"]
    assert forwarded(model)[1:] == asked
    assert not Message.objects.exists()


def test_a_call_that_stores_nothing_sees_the_session_and_makes_no_customer(bot, model):
    ok(chat(bot, user("hi")))
    ok(chat(bot, user("Any snacks?"), memory={"store": False}))
    assert forwarded(model) == [*START, user("Any snacks?")]
    ok(chat(bot, user("hi"), memory={"store": False}, user_id="omar"))
    assert (EndUser.objects.count(), Message.objects.count()) == (1, 2)


@pytest.mark.parametrize("repeated", [{}, {"id": ""}, {"id": "a"}])
def test_a_streamed_call_whose_index_drifts_is_one_call(bot, model, repeated):
    pieces = [
        {"id": "a", "type": "function", "function": {"name": "track", "arguments": '{"order"'}},
        {"function": {"arguments": ": "}} | repeated,
        {"function": {"arguments": "1}"}} | repeated,
    ]
    deltas = [{"delta": {"tool_calls": [each | {"index": n}]}} for n, each in enumerate(pieces)]
    model.will("chat", streamed(*deltas, {"finish_reason": "tool_calls"}))
    events(chat(bot, user("Where is it?"), stream=True))

    calls = Message.objects.get(role="assistant").body["tool_calls"]
    assert calls == [tool_call("track", "a", order=1)]


def test_streamed_reasoning_is_put_together_and_given_back(bot, model):
    block = {"type": "reasoning.text", "index": 0}
    pieces = [block | {"text": "Look "}, block | {"text": "it up."}, block | {"signature": "c2ln"}]
    deltas = [{"delta": {"reasoning_details": [piece]}} for piece in pieces]
    model.will("chat", streamed(*deltas, {"delta": {"content": "Hi"}, "finish_reason": "stop"}))
    events(chat(bot, user("hi"), stream=True))
    ok(chat(bot, user("Any snacks?")))

    whole = block | {"text": "Look it up.", "signature": "c2ln"}
    assert forwarded(model)[1] == assistant("Hi", reasoning_details=[whole])


@pytest.mark.parametrize("asks", [False, True])
def test_a_stream_counts_its_tokens_and_tells_them_only_if_asked(bot, model, asks):
    options = {"stream_options": {"include_usage": True}} if asks else {}
    *_, last, _ = events(chat(bot, user("hi"), stream=True, **options))

    assert ("usage" in last, bool(last["choices"])) == (asks, not asks)
    assert ModelUsage.objects.values_list("prompt_tokens", "completion_tokens").get() == (11, 7)


def test_tokens_that_the_server_does_not_count_are_counted_here(bot, model):
    model.will_say("one two three four five six", usage=None)
    events(chat(bot, user("word " * 100), stream=True))

    usage = ModelUsage.objects.get()
    assert 100 <= usage.prompt_tokens <= 110
    assert 6 <= usage.completion_tokens <= 10


def test_the_start_of_the_prompt_is_the_same_from_turn_to_turn(bot, model, say, settle):
    remember(bot, "Allergic to peanuts", type="constraint")
    say("mei", "earlier", "My locker is KX-4471", "The kettle K2 leaks")
    settle()
    for words in ("Which locker is mine?", "What about the kettle K2?", "Thanks"):
        ok(chat(bot, PROMPT, user(words)))

    prompts = [request.body["messages"][0]["content"] for request in model.asked("chat")]
    assert len(set(prompts)) > 1
    assert len({prompt[: prompt.index("peanuts")] for prompt in prompts}) == 1


@pytest.mark.parametrize("window", [1, 2, 3, 100])
def test_a_password_reaches_the_model_in_its_own_turn_and_never_the_log(bot, model, window):
    said = ["I cannot log in", "Qx7788aa", "Thanks", "Bye"]
    answers = ["What is your password?", "Qx7788aa works again.", "Anything else?", "Goodbye."]
    history = []
    for words, answer in zip(said, answers, strict=True):
        history.append(user(words))
        model.will_say(answer)
        ok(chat(bot, *history[-window:]))
        history.append(assistant(answer))

    assert ["Qx7788aa" in request.text for request in model.requests] == [False, True, False, False]
    assert "Qx7788aa" not in stored()
    assert Message.objects.count() == len(log()) == 8


def test_a_password_is_carried_through_a_tool_call(bot, model):
    question, call = user("My password is Qx7788aa"), tool_call("log_in", password="Qx7788aa")
    model.will_say(tool_calls=[call])
    turn = [question, assistant(None, tool_calls=[call]), result("call_1", "Done")]
    for messages in (turn[:1], turn):
        ok(chat(bot, *messages))
        assert forwarded(model) == messages

    assert "Qx7788aa" not in stored()
    assert Message.objects.count() == 4


def test_reasoning_does_not_bring_back_a_deleted_memory(bot, model):
    thought = "The customer has asthma."
    blocks = [{"type": "reasoning.text", "text": thought, "signature": "c2ln"}]
    model.will_say("Noted.", message={"reasoning": thought, "reasoning_details": blocks})
    ok(chat(bot, user("I have asthma")))
    ok(bot.delete(f"memories/{remember(bot, 'I have asthma')['id']}"), 204)

    ok(chat(bot, user("Any pillows?")))
    assert "asthma" not in json.dumps(forwarded(model))


@pytest.mark.parametrize("budget", [40, 90, 150, 230, 2000])
def test_a_contexts_history_begins_with_the_customer_whatever_its_budget(bot, say, budget):
    remember(bot, "Allergic to peanuts", type="constraint")
    turns = [
        (f"Question {n} about kettles", assistant(f"Answer {n}.", reasoning_content="Hm."))
        for n in range(15)
    ]
    say(
        "mei", "chat-1", assistant("Which order is it?"), *(each for turn in turns for each in turn)
    )

    asked = {"user_id": "mei", "session_id": "chat-1", "query": "And?", "max_tokens": budget}
    context = ok(bot.post("context", asked))

    system = [{"role": "system", "content": context["notes"]}] if context["notes"] else []
    assert context["messages"] == [*system, *context["history"]]
    assert (context["history"][0]["role"], context["history"][-1]) == ("user", turns[-1][1])
    assert context["tokens"] == sum(map(tokens_of, context["messages"])) <= budget
    assert budget < 2000 or "Which order is it?" in context["notes"]
