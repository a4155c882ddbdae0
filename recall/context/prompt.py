"""Messages in the one order that every model's server accepts.

Qwen's templates refuse a second system message, Gemini keeps only the last, and many templates
refuse a history that the bot begins.
"""

import json
from collections.abc import Sequence
from dataclasses import replace

from conversations.turns import PROMPT_ROLES, Body, joined, text_of, tokens_of
from recall.context.packing import Context

OPENING = "Before the first message below, you had said: "


def prompt_and_history(messages: Sequence[Body]) -> tuple[str | list[Body], list[Body]]:
    """What belongs in the one system message, and the rest from the customer's first words on."""
    prompts = [body for body in messages if body["role"] in PROMPT_ROLES]
    chat = [body for body in messages if body["role"] not in PROMPT_ROLES]
    start = next((n for n, body in enumerate(chat) if body["role"] == "user"), None)
    if start is None:  # The customer is still to speak, unless the bot is busy with its tools.
        start = (
            0 if chat and (chat[-1]["role"] == "tool" or chat[-1].get("tool_calls")) else len(chat)
        )
    # Without the bot's question, the customer's first words may mean nothing.
    if opening := "\n".join(
        filter(None, (text_of(b) for b in chat[:start] if b["role"] != "tool"))
    ):
        prompts.append({"content": OPENING + json.dumps(opening, ensure_ascii=False)})
    return joined(prompts), chat[start:]


def customer_first(context: Context, budget: int) -> Context:
    """What the bot said before the customer's first words joins the notes, if there is room."""
    notes, history = prompt_and_history(context.messages)
    prompts = [body for body in context.messages if body["role"] in PROMPT_ROLES]
    if not history or len(prompts) + len(history) == len(context.messages):
        return context
    messages = [{"role": "system", "content": notes}, *history]
    if not notes or (tokens := sum(map(tokens_of, messages))) > budget:
        messages = [*prompts, *history]
        tokens = sum(map(tokens_of, messages))
    return replace(context, messages=messages, tokens=tokens)
