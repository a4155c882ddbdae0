"""Working out which of a client's messages the log already has.

A client may send its whole history, a window of it or only the new message, and may have edited
or regenerated a turn. It gives no ids, so messages are compared by what they say.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from conversations.turns import Body, text_of


class Key(NamedTuple):
    """What survives of a message when a client stores it and sends it again."""

    role: str
    text: str
    calls: tuple[str, ...]
    attachments: str

    @classmethod
    def of(cls, body: Body) -> "Key":
        calls = [call["id"] for call in body.get("tool_calls") or ()] or [body.get("tool_call_id")]
        parts = body["content"] if isinstance(body.get("content"), list) else []
        text = text_of(body).strip()
        # Clients often drop old images, so these count only in a message that has nothing else.
        attachments = "" if text else str([part for part in parts if part["type"] != "text"])
        return cls(body["role"], text, tuple(filter(None, calls)), attachments)

    @property
    def is_answer(self) -> bool:
        return self.role == "assistant" and not self.calls


class Alignment(NamedTuple):
    known: int  # How many of the sent messages need no storing.
    kept: int  # How many of the logged messages still stand. The client has dropped the rest.


def align(logged: Sequence[Key], sent: Sequence[Key]) -> Alignment:
    # A lone "yes" after an answer is a new "yes". With history, it asks for another answer.
    has_history = any(key.role != "user" for key in sent)
    for end in range(len(logged), 0, -1):
        if _ends_with(logged[:end], sent):
            return Alignment(len(sent), end)
        if logged[end - 1].role == "user" or (logged[end - 1].is_answer and not has_history):
            break

    for overlap in range(min(len(logged), len(sent)), 0, -1):
        if logged[-1] == sent[overlap - 1] and _ends_with(logged, sent[:overlap]):
            return Alignment(overlap, len(logged))
    if not has_history:
        return Alignment(0, len(logged))

    # The two part ways. They are compared backwards, so that of equal matches the latest wins.
    matcher = SequenceMatcher(None, logged[::-1], sent[::-1], autojunk=False)
    after_logged, after_sent, size = matcher.find_longest_match()
    known, kept = len(sent) - after_sent, len(logged) - after_logged
    if size and known == size:
        return Alignment(known, kept)  # An edit: the client's history is ours up to here.
    return Alignment(known if size and kept == len(logged) else 0, len(logged))


def _ends_with(keys: Sequence[Key], end: Sequence[Key]) -> bool:
    return keys[-len(end) :] == end
