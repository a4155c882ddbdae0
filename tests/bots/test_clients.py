"""The real clients, the examples and the manual's snippets, against a live server."""

import asyncio
import json
import os
import re
import shlex
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import openai
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from runtime.management.commands.doctor import SAMPLE
from tests.support.live import JIDE, Live, eventually
from tests.support.manual import READMES, ROOT, snippets
from tests.support.model import Answer, ScriptedModel, error, proposal, tool_call

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def upstream():
    with ScriptedModel(tenant=None) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        yield model
        model.ended.set()
        model.shutdown()


@pytest.fixture(scope="module")
def server(upstream):
    with Live(JIDE_LLM_BASE_URL=upstream.url, JIDE_LLM_MODEL="scripted") as live:
        live.bot_key = live.key()
        yield live


@pytest.fixture
def ask(server, request):
    headers = {"X-User-Id": request.node.name, "X-Session-Id": "chat-1"}
    client = openai.OpenAI(
        base_url=f"{server.url}/api/v1",
        api_key=server.bot_key,
        default_headers=headers,
        max_retries=0,
    )
    return lambda *messages, **fields: client.chat.completions.create(
        model="any", messages=messages, **fields
    )


def user(content):
    return {"role": "user", "content": content}


def log(server, user_id):
    _, page = server.call(server.bot_key, f"messages?user_id={user_id}&session_id=chat-1")
    return [message["content"] for message in page["results"]]


def run(server, upstream, *arguments, typed=""):
    environment = os.environ | {
        "JIDE_URL": server.url,
        "JIDE_KEY": server.bot_key,
        "OPENAI_BASE_URL": upstream.url,
        "OPENAI_API_KEY": "none",
        "MODEL": "scripted",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "LANGSMITH_TRACING": "false",
    }
    command = [sys.executable, "-P", *arguments]
    done = subprocess.run(
        command, input=typed, env=environment, cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_sdk_chats_plainly_streamed_and_with_tools(server, upstream, ask, request):
    upstream.will_say(tool_calls=[tool_call("track", order="A7731")])
    upstream.will_say("它在法鲁。")
    history = [user("Where is A7731?")]

    message = (
        ask(*history, tools=[{"type": "function", "function": {"name": "track"}}])
        .choices[0]
        .message
    )
    history += [message.model_dump(), {"role": "tool", "tool_call_id": "call_1", "content": "Faro"}]
    chunks = list(ask(*history, stream=True, stream_options={"include_usage": True}))

    assert json.loads(message.tool_calls[0].function.arguments) == {"order": "A7731"}
    assert "".join(c.delta.content or "" for chunk in chunks for c in chunk.choices) == "它在法鲁。"
    assert chunks[-1].usage.total_tokens == 18
    assert log(server, request.node.name) == ["Where is A7731?", None, "Faro", "它在法鲁。"]


def test_the_sdk_lists_the_models(server):
    client = openai.OpenAI(base_url=f"{server.url}/api/v1", api_key=server.bot_key)
    assert [model.id for model in client.models.list()] == ["scripted"]


def test_the_sdk_raises_its_own_errors(upstream, ask):
    upstream.will("chat", error(429))
    with pytest.raises(openai.RateLimitError):
        ask(user("hi"), stream=True)
    upstream.will_say("A long answer in many pieces.", break_after=3)
    with pytest.raises(openai.APIError, match="JIDE_LLM_BASE_URL"):
        list(ask(user("hi"), stream=True))


def test_a_dropped_stream_is_not_recorded_and_cancels_the_models_call(
    server, upstream, ask, request
):
    hung_up = threading.Event()

    class Endless(Answer):
        def chunks(self, model, *, with_usage):
            return super().chunks(model, with_usage=with_usage)[1:2] * 200_000

    upstream.will("chat", Endless("again"))
    upstream.handle_error = lambda *_: hung_up.set()
    with ask(user("hi"), stream=True) as stream:
        next(stream)

    assert hung_up.wait(60)
    assert log(server, request.node.name) == ["hi"]


def test_waiting_chats_do_not_starve_other_routes(server, upstream, ask):
    release, before = threading.Event(), len(upstream.asked("chat"))
    upstream.will("chat", *[lambda request: release.wait(120) and Answer("Done")] * 40)

    with ThreadPoolExecutor(40) as pool:
        chats = [
            pool.submit(ask, user("hi"), stream=True, extra_headers={"X-Session-Id": str(n)})
            for n in range(40)
        ]
        try:
            eventually(lambda: len(upstream.asked("chat")) == before + 40)
            assert server.call(server.bot_key, "search", {"user_id": "x", "query": "y"})[0] == 200
        finally:
            release.set()
        assert all(list(chat.result()) for chat in chats)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_mcp_client_lists_and_calls_the_same_tools(server, mode):
    async def converse():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {server.bot_key}"}) as http,
            Client(
                streamable_http_client(
                    f"{server.url}/api/v1/mcp?user_id=王{mode}", http_client=http
                ),
                mode=mode,
            ) as mcp,
        ):
            await mcp.call_tool("remember", {"content": "喜欢绿茶"})
            found = await mcp.call_tool("search_user_memory", {"query": "绿茶"})
            return await mcp.list_tools(), found, await mcp.call_tool("forget", {})

    listed, found, mistake = asyncio.run(converse())

    functions = [tool["function"] for tool in server.call(server.bot_key, "tools")[1]["results"]]
    assert {t.name: t.input_schema for t in listed.tools} == {
        f["name"]: f["parameters"] for f in functions
    }
    assert "喜欢绿茶" in found.content[0].text
    assert (found.is_error, mistake.is_error) == (False, True)


@pytest.mark.parametrize("example", ["rest_bot", "gateway_bot"])
def test_an_example_bot_carries_a_fact_into_its_next_session(server, upstream, example):
    program = f"examples/{example}.py"
    printed = run(server, upstream, program, example, "1", typed="My locker is KX-4471.\nThanks\n")
    run(server, upstream, program, example, "2", typed="Which locker is mine?\n")

    assert printed == "Hello.\nHello.\n"
    system, _ = upstream.asked("chat")[-1].body["messages"]
    assert system["content"].startswith("You are a shop's") and "KX-4471" in system["content"]


@pytest.mark.parametrize("example", ["openai_agents_bot", "pydantic_ai_bot", "langchain_bot"])
def test_a_framework_streams_two_sessions_with_a_tool_call(server, upstream, example):
    program, thought = f"examples/{example}.py", {"reasoning_content": "Track it."}
    upstream.will_say(tool_calls=[tool_call("track", order="A7731")], message=thought)
    upstream.will_say("It is in Faro now.")
    said = ["Where is A7731? Leave it in locker KX-4471.", "Thanks"]

    printed = run(server, upstream, program, example, "chat-1", typed="\n".join(said))
    with_result = upstream.asked("chat")[-2].body
    run(server, upstream, program, example, "chat-2", typed="Which locker is mine?")

    assert printed == "It is in Faro now.\nHello.\n"
    assert with_result["stream"] and thought.items() <= with_result["messages"][-2].items()
    answered = [said[0], None, "A7731 is in Faro.", "It is in Faro now."]
    assert log(server, example) == [*answered, "Thanks", "Hello."]
    system, _ = upstream.asked("chat")[-1].body["messages"]
    assert system["content"].startswith("You are a shop's") and "KX-4471" in system["content"]


@pytest.mark.parametrize(
    ("answer", "says", "status"),
    [
        ({"memories": [proposal("Allergic to peanuts")]}, "keep 'Allergic to peanuts'", 0),
        ("Noted!", "not the JSON asked for", 1),
    ],
)
def test_the_doctor_shows_a_real_extraction_and_embedding(server, upstream, answer, says, status):
    def extract(request):  # The worker may be asking too.
        return Answer(answer if SAMPLE in request.text else {"memories": []})

    upstream.always("extraction", extract)
    done = server.run("doctor", check=False)

    assert says in done.stdout and "384 dimensions" in done.stdout
    assert done.returncode == status


def test_the_example_agent_remembers_and_searches(server, upstream):
    upstream.will_say(tool_calls=[tool_call("remember", content="Locker is ZQ-9")])
    upstream.will_say("Noted.")
    run(server, upstream, "examples/tool_agent.py", "agent", typed="My locker is ZQ-9\n")
    upstream.will_say(tool_calls=[tool_call("search_user_memory", query="locker")])
    run(server, upstream, "examples/tool_agent.py", "agent", typed="Which is mine?\n")

    assert "ZQ-9" in upstream.asked("chat")[-1].body["messages"][-1]["content"]


@pytest.mark.parametrize("readme", READMES)
def test_the_quick_start_gives_the_notes_that_it_shows(live, readme):
    start, script, _ = snippets(readme, "sh")  # test_install.py runs the first and the last.
    [shown] = snippets(readme, "")
    key = live.key(tenant=readme)
    script = script.replace("localhost:8000", live.url)
    script = script.replace(".venv/bin/jide", shlex.join(JIDE))
    script = script.replace("create_key default", f"create_key {readme}")

    def notes(script):
        printed = subprocess.check_output(["sh", "-ec", script], env=live.environment, text=True)
        assert '"error"' not in printed
        replies = json.loads(f"[{printed.replace('}{', '},{')}]")
        return undated(replies[-1]["notes"])

    def undated(text):
        return re.sub(r"\d{4}-\d\d-\d\d", "DATE", text).splitlines()

    first = notes(script)
    live.settle(key)
    again = notes(re.sub(r"^post (messages|sessions).*?'$", "", script, flags=re.S | re.M))

    assert start == "make run\n"
    assert again == undated(shown)
    assert first[-1] == again[-1]


@pytest.mark.parametrize("guide", ["docs/bots.md", "docs/bots.zh.md"])
def test_every_snippet_in_the_bot_guide_runs(server, upstream, live, tmp_path, guide):
    program = "\n".join(snippets(guide, "python"))
    [cases] = snippets(guide, r"(?!python)\w*")
    (file := tmp_path / "chats.json").write_text(cases)

    assert run(server, upstream, "-c", program) == ""
    assert "1.000      1  recall" in live.run("evaluate", file).stdout


def test_every_snippet_in_the_gateways_guide_runs(server, upstream):
    program = "\n".join(snippets("docs/gateway.md", "python"))
    assert run(server, upstream, "-c", program) == "Hello.\n" * 5


def test_the_demo_shows_recall_replacement_and_savings_in_both_languages(live):
    printed = live.run("demo").stdout

    told = "\n".join(line for line in printed.splitlines() if "│" in line)
    assert all(fact in told for fact in ("A7731", "不要给我打电话", "peanuts", "300 euros"))
    assert printed.count("superseded") == len(re.findall(r": [1-9]\d* saved", printed)) == 2
