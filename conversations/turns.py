"""Messages in OpenAI's chat format, as summaries, extraction and context see them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from language.tokens import count_tokens

Body = dict[str, Any]

MESSAGE_OVERHEAD = 4  # Tokens that a chat template spends on each message.
# OpenAI's prices for an image of 1,024 pixels square, and for one in low detail. An attachment's
# bytes say little of its cost, so sound and files are counted the same.
ATTACHMENT_TOKENS, SMALL_IMAGE_TOKENS = 765, 85
PROMPT_ROLES = ("system", "developer")
SPEAKERS = {"user": "customer", "assistant": "bot", "tool": "tool"}
# Where servers put a model's reasoning. They want it back, as it came, in later requests.
REASONING = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")


@dataclass(slots=True)
class Turn:
    """A message as bots and models may see it."""

    id: UUID
    position: int
    role: str
    body: Body  # With a mark after each of the `outdated` words.
    text: str  # Without those marks.
    tokens: int
    created_at: datetime  # On the speaker's clock, so that "tomorrow" can be worked out from it.
    outdated: Mapping[str, str] = field(default_factory=dict)  # Words of it, each with its mark.
    asked: str = ""  # If it is the customer's: the end of what the bot had just said.
    quotes: Mapping[UUID, str] = field(default_factory=dict)  # For each memory made of it.
    contested: Sequence[UUID] = ()  # Those of them that were ever flagged as in conflict.
    corrections: Sequence[UUID] = ()  # The memories that hold in place of its outdated words.
    followed_by: Mapping[str, float] = field(default_factory=dict)  # As for an `Entry`.
    session_id: str = ""  # The caller's ids.
    message_id: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)


def text_of(body: Body) -> str:
    """The words of a message, without its images or tool calls."""
    content = body.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part.get("type") == "text")


def parts_of(body: Body) -> list[Body]:
    content = body.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def joined(bodies: Sequence[Body]) -> str | list[Body]:
    """The content of several messages as that of one. Parts stay parts, with their own fields."""
    if any(isinstance(body.get("content"), list) for body in bodies):
        return [part for body in bodies for part in parts_of(body)]
    return "\n\n".join(filter(None, map(text_of, bodies)))


def tokens_of(body: Body) -> int:
    """What a message takes of a budget, about as a model counts it. Reasoning is left out."""
    tokens = MESSAGE_OVERHEAD + sum(map(_part_tokens, parts_of(body)))
    if calls := [without_reasoning(call) for call in body.get("tool_calls") or ()]:
        tokens += count_tokens(json.dumps(calls))  # To be safe: each model has its own form.
    return tokens


def without_reasoning(fields: Body) -> Body:
    return {name: value for name, value in fields.items() if name not in REASONING}


def _part_tokens(part: Body) -> int:
    match part:
        case {"type": "text", "text": str(text)} | {"type": "refusal", "refusal": str(text)}:
            return count_tokens(text)
        case {"image_url": {"detail": "low"}}:
            return SMALL_IMAGE_TOKENS
    return ATTACHMENT_TOKENS


def legacy_call_id(name: str) -> str:
    """An id for a `function_call`, which has none. Its result gives only the function's name."""
    return f"call_{name}"[:40]  # OpenAI refuses a longer one.
