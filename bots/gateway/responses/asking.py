"""A request for a response, as a request for a chat completion."""

from dataclasses import replace
from typing import Any

from bots.gateway.completion import MemoryUse
from bots.gateway.responses.ids import Place
from bots.gateway.responses.reasoning import unpack
from conversations.turns import PROMPT_ROLES, Body, joined
from tenants.errors import invalid

# These ask for something that only OpenAI's own service keeps or does.
UNSUPPORTED = ("background", "conversation", "prompt")
# These change nothing of the answer, and other servers may refuse them.
DROPPED = (
    *("context_management", "include", "max_tool_calls", "metadata", "prompt_cache_key"),
    *("prompt_cache_options", "prompt_cache_retention", "safety_identifier", "service_tier"),
    *("store", "stream_options", "top_logprobs", "truncation"),
)
SPEAKERS = ("user", "assistant", *PROMPT_ROLES)
NOT_STORED = "No stored response of this customer has this id. Send the whole conversation."


def translate(memory: MemoryUse, asked: dict[str, Any]) -> tuple[MemoryUse, dict[str, Any]]:
    request = {name: v for name, v in asked.items() if v is not None and name not in DROPPED}
    for name in UNSUPPORTED:
        if request.pop(name, None):
            raise invalid(name, "Jide does not support this.", "unsupported_parameter")

    prompt = request.pop("instructions", None)
    messages = [{"role": "system", "content": prompt}] if prompt else []
    if previous := request.pop("previous_response_id", None):
        memory, last_reply = _continued(memory, previous)
        messages += last_reply
    request["messages"] = messages + _messages(request.pop("input", []), memory.user_id)

    if limit := request.pop("max_output_tokens", None):
        request["max_tokens"] = limit
    if effort := request.pop("reasoning", {}).get("effort"):
        request["reasoning_effort"] = effort
    match request.pop("text", {}).get("format"):
        case {"type": "json_schema", **described}:
            request["response_format"] = {"type": "json_schema", "json_schema": described}
        case {"type": "json_object"}:
            request["response_format"] = {"type": "json_object"}
    return memory, _with_tools(request)


def _continued(memory: MemoryUse, response_id: str) -> tuple[MemoryUse, list[Body]]:
    """That response's session, and its reply as a history, by which a retry is known."""
    place = Place.of(response_id)
    session = place and place.session(memory.user_id)
    if not (place and session and (user_id := memory.user_id or place.asked_under(session))):
        raise invalid("previous_response_id", NOT_STORED, "previous_response_not_found")
    memory = replace(memory, user_id=user_id, session_id=session.external_id)
    reply = place.reply(session) if memory.store else None
    return memory, [reply] if reply else []


def _with_tools(request: dict[str, Any]) -> dict[str, Any]:
    tools = [_function(tool, f"tools.{n}") for n, tool in enumerate(request.pop("tools", ()))]
    choice = request.pop("tool_choice", None)
    if not tools:  # Servers refuse an empty list, and settings for tools without any.
        request.pop("parallel_tool_calls", None)
        return request
    if choice:
        is_named = isinstance(choice, dict)
        request["tool_choice"] = _function(choice, "tool_choice") if is_named else choice
    return request | {"tools": tools}


def _function(tool: Body, field: str) -> Body:
    if tool.get("type") != "function":
        raise invalid(field, "Only function tools are supported.", "unsupported_value")
    names = ("name", "description", "parameters", "strict")
    return {"type": "function", "function": {n: tool[n] for n in names if tool.get(n) is not None}}


def _messages(items: str | list[Body], user_id: str | None) -> list[Body]:
    """One reply of the bot's is several items: its words, its reasoning and each call."""
    if isinstance(items, str):
        return [{"role": "user", "content": items}]
    messages: list[Body] = []
    reasoning, referred = "", None
    for number, item in enumerate(items):
        field = f"input.{number}"
        is_replying = bool(messages) and messages[-1]["role"] == "assistant"
        match {"type": "message" if "role" in item else "item_reference"} | _given(item):
            case {"type": "message", "role": role, "content": content} if role in SPEAKERS:
                message = {"role": role, "content": _content(content, field)}
                message |= _given({"created_at": item.get("created_at")})
                if role == "assistant" and is_replying and "tool_calls" in messages[-1]:
                    messages[-1]["content"] = joined([messages[-1], message])
                else:
                    messages.append(message)
            case {
                "type": "function_call",
                "call_id": str(call_id),
                "name": name,
                "arguments": given,
            }:
                if not is_replying:
                    messages.append({"role": "assistant", "content": None})
                function = {"name": name, "arguments": given}
                call = {"id": call_id, "type": "function", "function": function}
                calls = messages[-1].setdefault("tool_calls", [])
                if not (referred and any(each["id"] == call_id for each in calls)):
                    calls.append(call)
                unpack(reasoning, messages[-1])
            case {"type": "function_call_output", "call_id": str(call_id), "output": output}:
                content = _content(output, field)
                messages.append({"role": "tool", "tool_call_id": call_id, "content": content})
                reasoning, referred = "", None
            case {"type": "reasoning"}:
                reasoning = str(item.get("encrypted_content") or "")
            case {"type": "item_reference", "id": str(item_id)}:
                if not ((place := Place.of(item_id)) and user_id):
                    raise invalid(field, NOT_STORED, "item_not_found")
                session = place.session(user_id) if place != referred else None
                if session and (reply := place.reply(session)):
                    messages.append(reply)
                referred = place
            case _:
                raise invalid(field, "Give a message, a function call or its output.", "invalid")
    if not messages:
        raise invalid("input", "Give at least one message.", "required")
    return messages


def _given(item: Body) -> Body:
    return {name: value for name, value in item.items() if value is not None}


def _content(content: object, field: str) -> str | list[Body]:
    if isinstance(content, str):
        return content
    parts = [_part(part, field) for part in (content if isinstance(content, list) else [content])]
    # Servers for text alone may refuse a list.
    is_text = all(part["type"] == "text" for part in parts)
    return "\n".join(part["text"] for part in parts) if is_text else parts


def _part(part: object, field: str) -> Body:
    match part:
        case {"text": str(text)} | {"refusal": str(text)}:
            return {"type": "text", "text": text}
        case {"type": "input_image", "image_url": str(url), **rest}:
            detail = {"detail": rest["detail"]} if rest.get("detail") else {}
            return {"type": "image_url", "image_url": {"url": url, **detail}}
        case {"type": "input_file", **file} if file.get("file_data") or file.get("file_id"):
            return {"type": "file", "file": _given(file)}  # type: ignore[arg-type]
        case {"type": "input_audio", "input_audio": audio}:
            return {"type": "input_audio", "input_audio": audio}
    raise invalid(field, "Give text, an image's URL, a file's data or audio.", "invalid")
