from dataclasses import dataclass, field
from typing import Any

from conversations.turns import Body


@dataclass
class Reply:
    """The first choice of a completion, put together from one piece or many."""

    text: list[str] = field(default_factory=list)
    calls: dict[int, Body] = field(default_factory=dict)
    usage: object = None
    finished: bool = False

    def add(self, piece: dict[str, Any], part: str) -> None:
        self.usage = piece.get("usage") or self.usage
        for choice in piece.get("choices") or ():
            if choice.get("index"):
                continue
            self.finished = self.finished or bool(choice.get("finish_reason"))
            message = choice.get(part) or {}
            if isinstance(words := message.get("content") or message.get("refusal"), str):
                self.text.append(words)
            for number, call in enumerate(message.get("tool_calls") or ()):
                self._add_call(call.get("index", number), call)

    def _add_call(self, index: int, part: Body) -> None:
        empty = {"id": "", "type": "function", "function": {"name": "", "arguments": ""}}
        call = self.calls.setdefault(index, empty)
        call["id"] = part.get("id") or call["id"]
        function = part.get("function") or {}
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        call["function"]["arguments"] += function.get("arguments") or ""
        # Some servers want their own fields of a call, such as a signature, sent back with it.
        call.update({name: part[name] for name in part.keys() - {"index", *empty}})

    @property
    def message(self) -> Body | None:
        message: Body = {"role": "assistant", "content": "".join(self.text) or None}
        if self.calls:
            message["tool_calls"] = list(self.calls.values())
        return message if self.text or self.calls else None
