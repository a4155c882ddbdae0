"""Passing a chat-completions request on to the model, with memory in place of its history."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from bots.gateway.reply import Reply
from bots.gateway.sessions import find_session
from bots.gateway.turn import OpenTurn, close_turn, open_turn, query_of
from conversations import llm
from conversations.llm.errors import ModelError, Remedy
from conversations.llm.providers import current_provider
from conversations.log import masked
from conversations.turns import PROMPT_ROLES, Body, joined, text_of, tokens_of
from recall.context import ContextRequest, SessionState, build_context, recall_ahead
from recall.context.prompt import prompt_and_history
from tenants.scope import current_tenant, tenant_scope
from tenants.seats import take_seat
from tenants.text import storable

USAGE = "gateway"


class UnknownModel(Exception):
    pass


class Obstructed(Exception):
    def __init__(self, obstacle: llm.Obstacle) -> None:
        self.obstacle = obstacle


@dataclass(frozen=True)
class MemoryUse:
    """Whose memory a call uses, and how."""

    user_id: str | None
    session_id: str | None
    store: bool
    options: dict[str, Any]  # As for a context.


@dataclass(frozen=True)
class Call:
    memory: MemoryUse
    request: dict[str, Any]
    turn: OpenTurn | None  # None if nothing is stored.
    reply: Reply = field(default_factory=Reply)  # It fills as the model answers.


def prepare(memory: MemoryUse, request: dict[str, Any]) -> Call:
    """Record the client's turn, and make the model's request."""
    take_seat()  # Before anything is stored.
    if obstacle := llm.obstacle():
        raise Obstructed(obstacle)
    model = _allowed_model(request.get("model"))
    prompts = _for_model([body for body in request["messages"] if body["role"] in PROMPT_ROLES])
    chat = [body for body in request["messages"] if body["role"] not in PROMPT_ROLES]
    turn = None
    if memory.user_id is None:
        messages = _for_model(chat)
    elif memory.store and chat:
        # A system message in the midst of a history is where clients put their summary of it.
        compacted = any(b["role"] in PROMPT_ROLES for b in request["messages"][len(prompts) :])
        turn, messages = _record_and_recall(memory.user_id, memory, chat, compacted)
    else:
        messages = _recall_only(memory.user_id, memory, chat)
    return Call(memory, request | {"model": model, "messages": _arranged(prompts + messages)}, turn)


def complete(call: Call) -> dict[str, Any]:
    completion = llm.chat(**call.request)
    if not completion.get("choices"):  # Some servers report a failure with status 200.
        raise ModelError("The model's server answered without a reply.", Remedy.WAIT)
    call.reply.add(completion, "message")
    _count(call)
    if call.turn:
        close_turn(call.turn, call.reply.message)
    return completion


def stream(call: Call) -> Generator[dict[str, Any], None, None]:
    """The model's chunks. Closing this cancels the model's call, and records no reply."""
    tenant, reply, ending = current_tenant(), call.reply, []
    options = call.request.get("stream_options")
    options = options if isinstance(options, dict) else {}
    request = call.request | {"stream_options": options | {"include_usage": True}}
    try:
        with closing(llm.chat_stream(**request)) as upstream:
            for chunk in upstream:
                reply.add(chunk, "delta")
                if chunk.get("usage") and not (
                    chunk.get("choices") or options.get("include_usage")
                ):
                    continue  # A client that did not ask for it may trip over its lack of choices.
                # The client may write again as soon as it hears of the end, so that waits until
                # the reply is recorded. Some servers announce it after each of several calls.
                if reply.finish_reason:
                    ending.append(chunk)
                else:
                    yield chunk
    finally:
        if reply.message or reply.reasoning or reply.usage:
            with tenant_scope(tenant):  # The request's own scope ended with the first chunk.
                _count(call)
    if not reply.finish_reason:
        raise ModelError("The model's stream ended before its reply did.", Remedy.WAIT)
    if call.turn:
        with tenant_scope(tenant):
            close_turn(call.turn, reply.message)
    yield from ending


def offered_models() -> list[str]:
    provider = current_provider()
    return list(dict.fromkeys([provider.model, *provider.other_models]))


def _record_and_recall(
    user_id: str, memory: MemoryUse, chat: list[Body], compacted: bool
) -> tuple[OpenTurn, list[Body]]:
    # The question is embedded and searched for while it is being stored.
    words = text_of(chat[-1]) if chat[-1]["role"] == "user" else ""
    asked = ContextRequest(user_id, memory.session_id, words, **memory.options)
    ahead = recall_ahead(asked)
    turn = open_turn(user_id, memory.session_id, chat, compacted=compacted)

    session = turn.session
    budget = _budget(memory, session.window, [*turn.opening, *turn.messages])
    asked = replace(asked, session_id=session.external_id, query=turn.query, max_tokens=budget)
    state = _state_before(turn)
    is_usable = turn.query == words and state.end_user_id  # A hold may have come since it began.
    context = build_context(asked, state=state, recall=ahead if is_usable else None)
    return turn, [*turn.opening, *context.messages, *turn.messages]


def _recall_only(user_id: str, memory: MemoryUse, chat: list[Body]) -> list[Body]:
    """The client's messages go as they are. If they hold no history, the session's comes first."""
    own = _for_model(chat)
    has_history = any(body["role"] == "assistant" for body in chat)
    session_id = None if has_history else memory.session_id or find_session(user_id, chat)
    asked = ContextRequest(user_id, session_id, query_of(masked(chat)), **memory.options)
    asked = replace(asked, max_tokens=_budget(memory, current_tenant().window_tokens, own))
    return [*build_context(asked, leave_trace=False).messages, *own]


def _for_model(messages: list[Body]) -> list[Body]:
    return masked(messages, keep_passwords=True)


def _budget(memory: MemoryUse, window: int, beside: list[Body]) -> int:
    return memory.options.get("max_tokens") or max(
        window // 4, window - sum(map(tokens_of, beside))
    )


def _arranged(messages: list[Body]) -> list[Body]:
    """The bot's prompt leads the one system message, and the profile follows, so caches hit."""
    if any(body["role"] == "user" for body in messages):
        system, chat = prompt_and_history(messages)
    else:  # The bot is talking to itself, and nothing can be put first.
        system = joined([body for body in messages if body["role"] in PROMPT_ROLES])
        chat = [body for body in messages if body["role"] not in PROMPT_ROLES]
    return [{"role": "system", "content": system}, *chat] if system or not chat else chat


def _state_before(turn: OpenTurn) -> SessionState:
    session = turn.session
    if session.end_user.on_hold:
        return SessionState()
    return SessionState(
        session.end_user_id,
        session.id,
        session.summary,
        session.summarized_through,
        through=turn.earlier,
    )


def _count(call: Call) -> None:
    """By the server's own figures. A dropped stream has none, and some servers give none."""
    if not call.reply.usage:
        call.reply.usage = {
            "prompt_tokens": sum(map(tokens_of, call.request["messages"])),
            "completion_tokens": tokens_of(storable(call.reply.message or {})),
        }
    llm.record_usage(USAGE, call.reply.usage, model=call.request["model"])


def _allowed_model(name: str | None) -> str:
    """Unless the operator has listed models, every request goes to the configured one."""
    provider = current_provider()
    if not provider.other_models or not name:
        return provider.model
    if name not in (allowed := offered_models()):
        raise UnknownModel(f"This model is not allowed. Use one of: {', '.join(allowed)}.")
    return name
