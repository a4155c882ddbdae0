"""Turns made without a database, for the functions that only read them."""

import uuid
from datetime import UTC, datetime

from conversations.turns import Turn, tokens_of

NOON = datetime(2026, 5, 2, 12, tzinfo=UTC)


def by_bot(text):
    return {"role": "assistant", "content": text}


def turns(*messages, at=NOON):
    """A plain string is the customer's."""
    bodies = ({"role": "user", "content": m} if isinstance(m, str) else m for m in messages)
    return [
        Turn(uuid.uuid4(), position, body["role"], body, body["content"], tokens_of(body), at)
        for position, body in enumerate(bodies, start=1)
    ]
