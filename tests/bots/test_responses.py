import pytest
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter

from conversations.models import Message, Session
from tenants.models import EndUser
from tests.bots.chatting import assistant, chat, forwarded, log, respond, result, user
from tests.conftest import Api
from tests.support.calls import ok, remember
from tests.support.model import error, tool_call

TOOL = {"type": "function", "name": "track", "parameters": {"type": "object"}, "strict": False}
OUTPUT = {"type": "function_call_output", "call_id": "call_1", "output": "Faro"}
EVENT = TypeAdapter(ResponseStreamEvent)


def events(response):
    """Each is checked against the SDK's own types."""
    found = []
    for block in response.getvalue().decode().split("\n\n")[:-1]:
        name, data = block.split("\n")
        found.append(EVENT.validate_json(data.removeprefix("data: ")))
        assert (name, found[-1].sequence_number) == (f"event: {found[-1].type}", len(found) - 1)
    return found


def answered(response):
    return events(response)[-1].response if response.streaming else Response(**ok(response))


@pytest.mark.parametrize("stream", [False, True])
def test_a_response_has_memory_and_is_recorded_once(bot, model, stream):
    remember(bot, "Allergic to peanuts", type="constraint")
    model.will_say("试试水果盒 吧。")

    response = answered(respond(bot, "Any snacks?", instructions="Be brief.", stream=stream))

    system, question = forwarded(model)
    assert system["content"].startswith("Be brief.") and "peanuts" in system["content"]
    assert question == user("Any snacks?")
    assert (response.status, response.usage.total_tokens) == ("completed", 18)
    assert log() == ["Any snacks?", response.output_text] == ["Any snacks?", "试试水果盒 吧。"]


def test_words_stream_in_pieces_and_calls_follow(bot, model):
    calls = [tool_call("track", "a", order=1), tool_call("track", "b", order=2)]
    model.will_say("Let me look.", tool_calls=calls)

    sent = events(respond(bot, "Where are they?", tools=[TOOL], stream=True))

    kinds = [event.type.removeprefix("response.") for event in sent]
    a_call = ["function_call_arguments.delta", "function_call_arguments.done"]
    assert kinds == [
        *("created", "in_progress", "output_item.added", "content_part.added"),
        *["output_text.delta"] * 3,
        *("output_text.done", "content_part.done", "output_item.done"),
        *["output_item.added", *a_call, "output_item.done"] * 2,
        "completed",
    ]
    assert "".join(e.delta for e in sent if e.type.endswith("text.delta")) == "Let me look."
    assert [e.item for e in sent if e.type.endswith("item.done")] == sent[-1].response.output


@pytest.mark.parametrize("way", ["previous id", "items", "references"])
def test_a_conversation_with_a_tool_call_is_logged_the_same_however_it_is_carried(bot, model, way):
    model.will_say("Let me look.", tool_calls=[tool_call("track")])
    model.will_say("In Faro.")
    items, fields = [], {}
    for new in (user("Where is it?"), OUTPUT, user([{"type": "input_text", "text": "Thanks"}])):
        items.append(new)
        response = ok(respond(bot, items, tools=[TOOL], **fields))
        if way == "previous id":
            items, fields = [], {"previous_response_id": response["id"], "session_id": None}
        elif way == "items":
            items += response["output"]
        else:
            items += [{"type": "item_reference", "id": item["id"]} for item in response["output"]]

    called = assistant("Let me look.", tool_calls=[tool_call("track")])
    turn = [user("Where is it?"), called, result("call_1", "Faro"), assistant("In Faro.")]
    assert forwarded(model) == [*turn, user("Thanks")]
    assert Message.objects.count() == len(log()) == 6


def test_one_session_may_use_both_protocols(bot, model):
    ok(chat(bot, user("hi")))
    ok(respond(bot, [user("hi"), assistant("Hello."), user("Any snacks?")]))
    assert log() == ["hi", "Hello.", "Any snacks?", "Hello."]


def test_the_same_input_after_the_same_response_asks_for_another_answer(bot, model):
    first = ok(respond(bot, "hi"))["id"]
    for answer in ("Crisps.", "Fruit."):
        model.will_say(answer)
        ok(respond(bot, "Any snacks?", previous_response_id=first))
    assert log() == ["hi", "Hello.", "Any snacks?", "Fruit."]


def test_a_previous_id_alone_names_the_customer_and_session(bot, model):
    first = ok(bot.post("responses", {"user": "mei", "input": "hi"}))["id"]
    ok(bot.post("responses", {"input": "Any snacks?", "previous_response_id": first}))
    assert Session.objects.get().last_position == 4


def test_a_previous_id_goes_on_under_the_linked_id_that_asked(bot, admin, model):
    def ask(words, **fields):
        return bot.post("responses", {"input": words, **fields})

    visitors = ok(ask("hi", user="visitor", session_id="chat-1"))["id"]
    ok(bot.post("customers/link", {"user_id": "visitor", "into": "mei"}))
    ok(ask("My locker is KX-4471", previous_response_id=visitors))
    meis = ok(ask("Hello again", user="mei", session_id="chat-1"))["id"]
    ok(admin.post("customers/unlink", {"user_id": "visitor"}))

    assert "KX-4471" in str(ok(bot.get("messages", user_id="visitor", session_id="chat-1")))
    ask("Which locker?", previous_response_id=meis)
    assert "Which locker?" not in str(
        ok(bot.get("messages", user_id="visitor", session_id="chat-1"))
    )


def test_a_previous_id_opens_nobody_elses_session_and_none_that_is_gone(bot, model, other_tenant):
    def refused(api, response_id, **fields):
        fault = ok(respond(api, "And?", previous_response_id=response_id, **fields), 400)["error"]
        return fault["code"] == "previous_response_not_found"

    response = ok(respond(bot, "My locker is KX-4471"))
    assert refused(bot, response["id"], user_id="omar")
    assert refused(Api(other_tenant, "bot"), response["id"])
    assert refused(bot, "resp_1")
    assert refused(bot, ok(respond(bot, "hi", user_id=None))["id"])
    ok(respond(bot, [{"id": response["output"][0]["id"]}, user("And?")], user_id="omar"))
    assert forwarded(model) == [user("And?")]
    ok(bot.delete("sessions", user_id="mei", session_id="chat-1"), 204)
    assert refused(bot, response["id"])


def test_a_previous_id_tells_the_model_nothing_of_a_held_customer(bot, model):
    model.will_say("Your locker is KX-4471.")
    first = ok(respond(bot, "Which locker?"))["id"]
    EndUser.objects.update(on_hold=True)
    ok(respond(bot, "Thanks", previous_response_id=first))
    assert forwarded(model) == [user("Thanks")]


def test_settings_and_images_are_translated(bot, model):
    described = {"name": "Verdict", "schema": {"type": "object"}, "strict": True}
    image = {"type": "input_image", "image_url": "data:image/png;base64,iVBO", "detail": "low"}
    fields = {
        "tools": [TOOL],
        "tool_choice": {"type": "function", "name": "track"},
        "text": {"format": {"type": "json_schema", **described}, "verbosity": "low"},
        "reasoning": {"effort": "low"},
        "max_output_tokens": 50,
        "include": ["reasoning.encrypted_content"],
        "top_p": None,
        "top_k": 3,
    }
    ok(respond(bot, [user([{"type": "input_text", "text": "Cracked?"}, image])], **fields))

    shown = {"type": "image_url", "image_url": {"url": image["image_url"], "detail": "low"}}
    function = {"name": "track", "parameters": {"type": "object"}, "strict": False}
    assert model.requests[0].body == {
        "model": "scripted",
        "messages": [user([{"type": "text", "text": "Cracked?"}, shown])],
        "tools": [{"type": "function", "function": function}],
        "tool_choice": {"type": "function", "function": {"name": "track"}},
        "response_format": {"type": "json_schema", "json_schema": described},
        "reasoning_effort": "low",
        "max_tokens": 50,
        "top_k": 3,
        "stream": False,
    }


@pytest.mark.parametrize("stream", [False, True])
def test_an_answer_that_was_cut_off_is_incomplete(bot, model, stream):
    model.will_say("Once upon", finish_reason="length")
    response = answered(respond(bot, "A story", stream=stream))
    assert (response.status, response.incomplete_details.reason) == (
        "incomplete",
        "max_output_tokens",
    )


def test_a_refusal_is_a_status_and_a_broken_stream_a_failed_response(bot, model):
    model.will("chat", error(429))
    assert ok(respond(bot, "hi", stream=True), 429)["error"]["type"] == "rate_limit_error"
    model.will_say("A long answer in many pieces.", break_after=3)
    assert answered(respond(bot, "hi", stream=True)).status == "failed"
    assert log() == ["hi"]


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"input": []}, "input"),
        ({"input": 7}, "input"),
        ({"input": [{"type": "web_search_call"}]}, "input.0"),
        ({"input": [{"role": "user"}]}, "input.0"),
        ({"input": [user([{"type": "input_image", "file_id": "f"}])]}, "input.0"),
        ({"input": [{"role": "king", "content": "hi"}]}, "input.0"),
        ({"input": [OUTPUT | {"call_id": {}}]}, "input.0"),
        ({"input": [{"type": "reasoning"}]}, "input"),
        ({"input": [{"type": "item_reference", "id": "msg_1"}]}, "input.0"),
        ({"tools": [{"type": "web_search"}]}, "tools.0"),
        ({"background": True}, "background"),
        ({"conversation": "conv_1"}, "conversation"),
    ],
)
def test_what_cannot_be_translated_is_refused_by_name(bot, model, fields, param):
    body = {"user_id": "mei", "input": "hi"} | fields
    assert ok(bot.post("responses", body), 400)["error"]["param"] == param
    assert not (model.calls or Message.objects.exists())
