"""Changes of mind, buried among a customer's other words."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path

from benchmarks import datasets
from conversations.turns import text_of
from language.tokens import count_tokens
from runtime.evaluation.cases import Customer, Message, Question, Session

CHANGES = 10  # For each customer, who has a chat for each wish and later one for each change.
OTHER_TOKENS = 3000  # Of the customer's own words, at least.
DAYS_APART = 3

Exchange = list[Message]


def buried(data: Path, language: str) -> list[Customer]:
    """The other words are the retention set's dialogues."""
    file = Path(__file__).parent / f"data/changes_{language}.json"
    changes = json.loads(file.read_bytes())["changes"]
    log = [m for each in datasets.retention(data, language) for m in each.sessions[0].messages]
    others = cycle(log[n : n + 2] for n, message in enumerate(log) if message.role == "user")
    return [_customer(changes[n : n + CHANGES], others) for n in range(0, len(changes), CHANGES)]


def _customer(changes: list[dict[str, str]], others: Iterator[Exchange]) -> Customer:
    said = [_exchange(each[k], each[f"{k}_reply"]) for k in ("old", "new") for each in changes]
    first = datetime.now(UTC) - timedelta(days=DAYS_APART * len(said))
    half = OTHER_TOKENS / len(said) / 2
    return Customer(
        sessions=[
            Session(
                started_at=first + timedelta(days=DAYS_APART * number),
                messages=[*_stretch(others, half), *exchange, *_stretch(others, half)],
            )
            for number, exchange in enumerate(said)
        ],
        questions=[
            Question(query=each["query"], values=[each["new_value"]], stale=[each["old_value"]])
            for each in changes
        ],
    )


def _exchange(said: str, reply: str) -> Exchange:
    turns = {"user": said, "assistant": reply}
    return [Message.model_validate({"role": role, "content": turns[role]}) for role in turns]


def _stretch(others: Iterator[Exchange], tokens: float) -> Iterator[Message]:
    while tokens > 0:
        exchange = next(others)
        tokens -= count_tokens(text_of(exchange[0].model_dump()))
        yield from (message.model_copy() for message in exchange)
