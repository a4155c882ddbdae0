"""Putting the model's reply together, to record it. The client gets the pieces as they came."""

import json
from dataclasses import dataclass, field
from typing import Any

from conversations.llm.errors import ModelError, Remedy
from conversations.turns import Body, legacy_call_id, text_of


@dataclass
class Reply:
    """The first choice of a completion, from one piece or many."""

    text: str = ""
    reasoning: str = ""
    calls: list[Body] = field(default_factory=list)
    usage: object = None
    finished: bool = False
    _open_calls: dict[int, Body] = field(default_factory=dict)

    def add(self, piece: dict[str, Any], part: str) -> None:
        self.usage = piece.get("usage") or self.usage
        try:
            for choice in piece.get("choices") or ():
                if not choice.get("index"):
                    self._add_message(choice.get(part) or {})
                    self.finished |= choice.get("finish_reason") not in (None, "", "error")
        except (AttributeError, KeyError, TypeError):
            raise ModelError("The model's reply is not in OpenAI's format.", Remedy.WAIT) from None

    def _add_message(self, message: Body) -> None:
        self.text += text_of(message) or message.get("refusal") or ""
        self.reasoning += message.get("reasoning_content") or ""
        for number, part in enumerate(message.get("tool_calls") or _legacy_call(message)):
            index = part.get("index", number)
            call = self._open_calls.get(index)
            # Some servers give every call the index 0, and tell them apart by id alone.
            if call is None or (call["id"] and (part.get("id") or call["id"]) != call["id"]):
                call = self._open_calls[index] = {"id": "", "type": "function"}
                self.calls.append(call)
            _extend(call, {name: part[name] for name in part.keys() - {"index"}})

    @property
    def message(self) -> Body | None:
        message: Body = {"role": "assistant", "content": self.text or None}
        if self.calls:
            message["tool_calls"] = self.calls
            if self.reasoning:  # Thinking models want it back with the calls' results.
                message["reasoning_content"] = self.reasoning
        return message if self.text or self.calls else None


def _legacy_call(message: Body) -> list[Body]:
    """A `function_call`, or a piece of one, as the tool call that the log keeps for it."""
    if not (function := message.get("function_call")):
        return []
    name = function.get("name")
    return [{"id": name and legacy_call_id(name), "function": function}]


def _extend(whole: Body, part: Body) -> None:
    """Add a piece of a tool call, keeping a server's own fields, such as a signature."""
    for name, value in part.items():
        if name in ("arguments", "input"):
            text = json.dumps(value) if isinstance(value, dict) else value or ""
            whole[name] = whole.get(name, "") + text
        elif value and name in ("function", "custom"):
            _extend(whole.setdefault(name, {}), value)
        elif value:
            whole[name] = str(value) if name == "id" else value
