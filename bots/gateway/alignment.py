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
    calls: tuple[str, ...]  # The tool calls that it makes, or the one that it answers.
    attachments: str

    @classmethod
    def of(cls, body: Body) -> "Key":
        calls = [call["id"] for call in body.get("tool_calls") or ()] or [body.get("tool_call_id")]
        parts = body["content"] if isinstance(body.get("content"), list) else []
        text = (text_of(body) or str(body.get("refusal") or "")).strip()
        # Clients often drop old images, so these count only in a message that has nothing else.
        attachments = "" if text else str([part for part in parts if part["type"] != "text"])
        return cls(body["role"], text, tuple(filter(None, calls)), attachments)

    @property
    def is_answer(self) -> bool:
        return self.role == "assistant" and not self.calls


class Alignment(NamedTuple):
    known: int  # How many of the sent messages need no storing.
    kept: int  # How many of the logged messages still stand. The client has dropped the rest.


def align(logged: list[Key], sent: list[Key]) -> Alignment:
    # Some clients put a fixed greeting before each new message. That is no history.
    greeting = next((n for n, key in enumerate(sent) if not key.is_answer), 0)
    is_lone = all(key.role == "user" for key in sent[greeting:])
    if greeting and is_lone and logged[:greeting] == sent[:greeting]:
        known, kept = align(logged, sent[greeting:])
        return Alignment(greeting + known, kept)

    if any(key.role == "user" for key in sent):
        # Once a turn is answered, many clients drop or shorten the tool calls that led there.
        ours, theirs = _lasting(logged), _lasting(sent)
        known, kept = _align([logged[n] for n in ours], [sent[n] for n in theirs])
        known, kept = known and theirs[known - 1] + 1, kept and ours[kept - 1] + 1
    else:
        known, kept = _align(logged, sent)
    while known < len(sent) and kept < len(logged) and sent[known] == logged[kept]:
        known, kept = known + 1, kept + 1
    return Alignment(known, kept)


def _lasting(keys: Sequence[Key]) -> list[int]:
    """The places of all but the tool calls and results before the last answer."""
    answered = max((n for n, key in enumerate(keys) if key.is_answer), default=0)
    return [n for n, key in enumerate(keys) if n >= answered or not key.calls]


def _align(logged: list[Key], sent: list[Key]) -> Alignment:
    overlap = _overlap(logged, sent)
    if repeated := _repeated(logged, sent):
        # A window of a repetitive chat also fits as its next turn, and that is the likelier.
        goes_on = 0 < overlap == len(sent) - 1 and repeated > len(sent) and logged[-1].is_answer
        if not goes_on:
            return Alignment(len(sent), repeated)
    if overlap:
        return Alignment(overlap, len(logged))
    if any(key.role == "assistant" for key in sent):
        return _parting(logged, sent)
    return _without_history(logged, sent)


def _overlap(logged: list[Key], sent: list[Key]) -> int:
    """How many messages both end the log and begin the request."""
    sizes = range(min(len(logged), len(sent)), 0, -1)
    return next((n for n in sizes if logged[-1] == sent[n - 1] and logged[-n:] == sent[:n]), 0)


def _repeated(logged: list[Key], sent: list[Key]) -> int:
    """Where in the log's last turn this very request ended, if it is a retry or a regeneration."""
    # A lone "yes" after an answer is a new "yes". With history, it asks for another answer.
    is_lone = all(key.role == "user" for key in sent)
    for end in range(len(logged), 0, -1):
        if logged[:end][-len(sent) :] == sent:
            return end
        if logged[end - 1].role == "user" or (logged[end - 1].is_answer and is_lone):
            break
    return 0


def _parting(logged: list[Key], sent: list[Key]) -> Alignment:
    """Where an edited history leaves the log: after the longest stretch that they share."""
    # Backwards, so that of equal stretches the latest wins.
    matcher = SequenceMatcher(None, logged[::-1], sent[::-1], autojunk=False)
    after_logged, after_sent, size = matcher.find_longest_match()
    known, kept = len(sent) - after_sent, len(logged) - after_logged
    # One message in the middle of both, such as "ok", may be shared by chance.
    if size > 1 or (size and (known == 1 or kept in (1, len(logged)))):
        return Alignment(known, kept)
    return Alignment(0, len(logged))


def _without_history(logged: list[Key], sent: list[Key]) -> Alignment:
    """All is new, but for a tool that was run again, or questions resent without their answers."""
    asked = [key for key in logged if key.role == "user"]
    if asked and sent[: len(asked)] == asked and (sent != asked or logged[-1] == sent[-1]):
        return Alignment(len(asked), len(logged))
    kept, results = len(logged), {key.calls for key in sent}
    while kept and logged[kept - 1].role == "tool" and logged[kept - 1].calls in results:
        kept -= 1
    return Alignment(0, kept)
