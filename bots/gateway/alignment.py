"""Working out which of a client's messages are new, and which logged ones it has replaced.

A client may send its whole history, a window or a summary of it, or only the new message. It may
retry, write again before it is answered, regenerate an answer or edit a question. It gives no ids,
so messages are compared by what they say, in three steps:

1. Find where the client's history meets the log.
2. Pair the messages after that point with their twins in the log. Those with no twin are new.
3. Look at what the log has beyond the last twin. It stays, unless it was plainly replaced.

A "question" is any message of the customer's, and a "place" is an index in a list of messages.
"""

from difflib import SequenceMatcher
from typing import NamedTuple

from conversations.turns import Body, text_of

# An edit keeps at least this share of a message's characters, of which so many are compared.
EDIT_LIKENESS, COMPARED = 0.5, 500


class Key(NamedTuple):
    """What survives of a message when a client stores it and sends it again."""

    role: str
    text: str
    calls: tuple[str, ...] = ()  # The tool calls that it makes, or the one that it answers.
    attachments: str = ""

    @classmethod
    def of(cls, body: Body) -> "Key":
        if calls := body.get("tool_calls"):  # Clients keep, drop or move the words beside them.
            return cls(body["role"], "", tuple(call["id"] for call in calls))
        parts = body["content"] if isinstance(body.get("content"), list) else []
        text = (text_of(body) or str(body.get("refusal") or "")).strip()
        # Clients often drop old images, so these count only in a message that has nothing else.
        attachments = "" if text else str([part for part in parts if part["type"] != "text"])
        answered = (body["tool_call_id"],) if body.get("tool_call_id") else ()
        return cls(body["role"], text, answered, attachments)

    @property
    def is_question(self) -> bool:
        """Whether the customer said it."""
        return self.role == "user"

    @property
    def is_answer(self) -> bool:
        return self.role == "assistant" and not self.calls


class Alignment(NamedTuple):
    new: list[int]  # The places of the sent messages that the log lacks.
    replaced: list[int]  # The places of the logged messages that no longer stand.


def align(logged: list[Key], sent: list[Key], *, compacted: bool = False) -> Alignment:
    """`compacted` if a summary may stand in the place of turns, which were then not edited."""
    history = sent[: _after_last(sent, "assistant")]
    # Some clients put a fixed greeting before each new message. That is no history.
    if history == logged[: len(history)] and all(key.is_answer for key in history):
        return _align_without_history(logged, sent, first=len(history))

    last_questions = last_questions_start(logged)
    log_start, sent_start = _meeting_point(logged, history) or (last_questions, 0)
    twins = _twins(logged, sent, log_start, sent_start, resendable=last_questions)
    # What the log lacks in the midst of a known history is the client's own, such as a summary.
    known = max((min(n + 1, len(history)) for n in twins), default=sent_start)
    new = [n for n in range(known, len(sent)) if n not in twins]
    if not known:
        return Alignment(new, [])

    end = max(twins.values(), default=log_start - 1) + 1
    may_be_edit = new == [len(sent) - 1] and not compacted
    if may_be_edit and (edited := _edited_turn(logged, end, sent[-1])):
        return Alignment(new, edited)
    # A client that has the last questions, and goes on without our answer, wants another.
    asked = range(max(log_start, last_questions), _after_last(logged, "user"))
    answers_anew = set(asked) <= set(twins.values()) and not (new and sent[new[0]].is_question)
    return Alignment(new, list(range(end, len(logged))) if answers_anew else [])


def _align_without_history(logged: list[Key], sent: list[Key], first: int) -> Alignment:
    """For questions alone, or tools' results alone. They can replace only the bot's side."""
    if not sent[-1].is_question:
        calls = [n for n, key in enumerate(logged) if key.role == "assistant" and key.calls]
        resendable = calls[-1] + 1 if calls else len(logged)
    else:  # A "yes" after an answer is a new "yes". Before the answer, it is a retry.
        resendable = max((n + 1 for n, key in enumerate(logged) if key.is_answer), default=0)
    twins = _twins(logged, sent, first, first, resendable)
    new = [n for n in range(first, len(sent)) if n not in twins]

    if not new:  # A retry, so whatever the bot made of the first try is given up.
        end = max([*twins.values(), _after_last(logged, "user") - 1, resendable - 1]) + 1
        return Alignment([], list(range(end, len(logged))))
    run_again = {sent[n].calls for n in new if sent[n].role == "tool"}
    results = (n for n in range(resendable, len(logged)) if logged[n].role == "tool")
    return Alignment(new, [n for n in results if logged[n].calls in run_again])


def _meeting_point(logged: list[Key], history: list[Key]) -> tuple[int, int] | None:
    """Where the longest stretch that they share ends, in the log and in the history."""
    if logged[-len(history) :] == history:  # The usual case, which needs no search.
        return len(logged), len(history)
    # Backwards, so that of equal stretches the latest wins.
    match = SequenceMatcher(None, logged[::-1], history[::-1], autojunk=False).find_longest_match()
    in_log, in_history = len(logged) - match.a, len(history) - match.b
    # A single message in the middle of both, such as "ok", may be shared by chance.
    in_the_middle = in_history > 1 and 1 < in_log <= last_questions_start(logged)
    by_chance = in_the_middle and match.size == len(set(logged) & set(history)) == 1
    return None if by_chance or not match.size else (in_log, in_history)


def _twins(
    logged: list[Key], sent: list[Key], log_start: int, sent_start: int, resendable: int
) -> dict[int, int]:
    """The place in the log of each sent message that is there, in whatever order.

    The last question and its tools' results are sought only from `resendable` on, since a
    customer may well say again what they said long ago.
    """
    free: dict[Key, list[int]] = {}
    for place in range(log_start, len(logged)):
        free.setdefault(logged[place], []).append(place)
    twins, latest = {}, _after_last(sent, "user") - 1
    for n in range(sent_start, len(sent)):
        earliest = resendable if n >= latest else 0
        if (twin := next((at for at in free.get(sent[n], ()) if at >= earliest), None)) is not None:
            free[sent[n]].remove(twin)
            twins[n] = twin
    return twins


def _edited_turn(logged: list[Key], place: int, sent: Key) -> list[int]:
    """The question at this place with its answer, if `sent` is plainly a new wording of it.

    One that has no answer yet was not edited: the customer has only written again.
    """
    following = (n for n in range(place + 1, len(logged)) if logged[n].is_question)
    turn = list(range(place, next(following, len(logged))))
    if not (turn and sent.is_question and logged[place].is_question and logged[turn[-1]].is_answer):
        return []
    return turn if is_alike(logged[place], sent) else []


def is_alike(one: Key, other: Key) -> bool:
    old, new = one.text[:COMPARED], other.text[:COMPARED]
    return bool(old) and SequenceMatcher(None, old, new, autojunk=False).ratio() >= EDIT_LIKENESS


def last_questions_start(keys: list[Key]) -> int:
    """Where the customer's last run of messages begins."""
    start = _after_last(keys, "user")
    while start and keys[start - 1].is_question:
        start -= 1
    return start


def _after_last(keys: list[Key], role: str) -> int:
    return max((n + 1 for n, key in enumerate(keys) if key.role == role), default=0)
