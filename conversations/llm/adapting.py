"""Rewording a request that a server has refused for its form.

Servers that call themselves compatible differ from model to model and month to month. So there is
no list of them here: a refusal says what is wrong, and what cured it is done from then on.
"""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

from conversations.llm.errors import ModelError, Remedy
from conversations.turns import REASONING, Body, joined, without_reasoning

Sent = TypeVar("Sent")


class Adaptation(NamedTuple):
    pattern: str  # Found in the server's refusal.
    change: Callable[[Body], Body]
    lasting: bool = True  # False if the fault may lie in this one request.


def _without(fields: Body, *names: str) -> Body:
    return {name: value for name, value in fields.items() if name not in names}


def _any_json(request: Body) -> Body:
    return request | {"response_format": {"type": "json_object"}}


def _tools_without_reasoning(request: Body) -> Body:
    return request | {"reasoning_effort": "none"} if request.get("tools") else request


def _thinking_only_in_streams(request: Body) -> Body:
    return request if request.get("stream") else request | {"enable_thinking": False}


def _newer_token_limit(request: Body) -> Body:
    if "max_tokens" not in request:
        return request
    return _without(request, "max_tokens") | {"max_completion_tokens": request["max_tokens"]}


def _reasoning_on_every_answer(request: Body) -> Body:
    """Some have none to give back, such as a greeting or a human agent's words."""
    messages = [
        message | {"reasoning_content": message.get("reasoning_content") or ""}
        if message["role"] == "assistant"
        else message
        for message in request["messages"]
    ]
    return request | {"messages": messages}


def _no_reasoning(request: Body) -> Body:
    """It may be another server's, from before the operator changed models."""
    return request | {"messages": list(map(without_reasoning, request["messages"]))}


def _alternating(request: Body) -> Body:
    """Messages in a row from one speaker become one."""
    messages = []
    for role, group in groupby(request["messages"], lambda message: message["role"]):
        run = list(group)
        is_one = len(run) > 1 and role != "tool"
        messages += [run[-1] | {"content": joined(run)}] if is_one else run
    return request | {"messages": messages}


ADAPTATIONS = (
    Adaptation("tools.*reasoning_effort", _tools_without_reasoning),
    Adaptation("reasoning.effort", lambda asked: _without(asked, "reasoning_effort"), False),
    Adaptation("enable_thinking", _thinking_only_in_streams),
    Adaptation("max_completion_tokens", _newer_token_limit),
    Adaptation("stream_options|include_usage", lambda asked: _without(asked, "stream_options")),
    Adaptation(
        "reasoning_content.*(passed back|missing)|missing.*reasoning_content",
        _reasoning_on_every_answer,
    ),
    Adaptation("|".join(REASONING), _no_reasoning, False),
    Adaptation("alternat|successive", _alternating),
)
# For Jide's own calls, whose prompts hold the schema too. A client's format is its own affair.
_FORMAT = "response.format|json.(schema|object|mode)|structured output|guided|grammar"
PLAINER_FORMATS = (
    Adaptation(_FORMAT, _any_json),
    Adaptation(_FORMAT, lambda asked: _without(asked, "response_format")),
)

_learnt: dict[tuple[str, str], set[Adaptation]] = {}


def send_adapted(
    send: Callable[[Body], Sent], request: Body, *, server: str, more: Sequence[Adaptation]
) -> Sent:
    """Send a request, and again with a change for as long as a refusal suggests one."""
    learnt = _learnt.setdefault((server, request["model"]), set())
    untried, used = [], []
    for adaptation in (*ADAPTATIONS, *more):
        if adaptation in learnt:
            request = adaptation.change(request)
        else:
            untried.append(adaptation)
    while True:
        try:
            sent = send(request)
        except ModelError as error:
            if (cure := _cure(error, request, untried)) is None:
                raise
            untried.remove(cure)
            used.append(cure)
            request = cure.change(request)
        else:
            learnt.update(adaptation for adaptation in used if adaptation.lasting)
            return sent


def _cure(error: ModelError, request: Body, untried: list[Adaptation]) -> Adaptation | None:
    # llama.cpp answers 500 to what a chat template refuses.
    if error.status not in (400, 422, 500) or error.remedy is Remedy.SHRINK:
        return None
    said = str(error.said).lower()
    fitting = (each for each in untried if re.search(each.pattern, said))
    return next((each for each in fitting if each.change(request) != request), None)
