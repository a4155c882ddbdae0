"""Folding older turns into a session's summary. `checks` tests what the model writes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.conf import settings

from conversations import llm
from conversations.llm.attempts import check_unchanged
from conversations.llm.errors import ModelError, Remedy
from conversations.llm.replies import Reply
from conversations.llm.transcript import Failure, read_in_parts, shown, turn_before
from conversations.log import read_turns
from conversations.models import Session
from conversations.summary import Summary, condense
from conversations.summary.checks import lines_of, made_faithful, summary_of
from conversations.turns import Turn

INSTRUCTIONS = """\
You keep the running summary of a support chat. Merge `messages` into `summary` and give the whole \
new summary, in at most {budget} tokens, as short lines in the customer's language:
- goal: what the customer wants.
- constraints: their requirements. Copy a negative one ("no", "never", "不要") word for word.
- decisions: what was chosen or agreed.
- progress: what has been done or found out.
- follow_ups: what is still open, and what the bot has promised.
Copy numbers, dates, identifiers and names exactly, and invent none. When a value changes, write \
the new one and add "(was …)". Leave out small talk. Lines in `left_out` did not fit last time: \
make room for those that still matter. `record`, if given, is the customer's own earlier words: \
correct the summary wherever it has strayed from them."""


class Folded(Reply):
    goal: list[str]
    constraints: list[str]
    decisions: list[str]
    progress: list[str]
    follow_ups: list[str]


@dataclass(frozen=True)
class Fold:
    summary: Summary
    overflow: Summary

    @classmethod
    def of(cls, session: Session) -> "Fold":
        return cls(Summary.from_json(session.summary), Summary.from_json(session.summary_overflow))


def summary_budget(session: Session) -> int:
    return min(settings.SUMMARY_TOKENS, session.window // 4)


def fold(session: Session, turns: Sequence[Turn]) -> tuple[Fold, list[Failure]]:
    """The summary with these turns in it, and which of them the model could not be made to read."""
    result, budget = Fold.of(session), summary_budget(session)
    if not llm.configured():
        return without_model(result, turns, budget), []
    recalibrating = (session.folds + 1) % settings.SUMMARY_RECALIBRATE_FOLDS == 0
    log = read_turns(session.id, through=session.summarized_through) if recalibrating else []

    def read(part: list[Turn]) -> None:
        nonlocal result, log
        check_unchanged(session.end_user)
        result, log = _with_model(result, part, log, budget), []

    failures = read_in_parts(turns, read, turn_before(session, turns))
    for failure in failures:
        result = without_model(result, failure.turns, budget)
    return result, failures


def without_model(previous: Fold, turns: Sequence[Turn], budget: int) -> Fold:
    return replace(previous, summary=condense(previous.summary, turns, budget))


def _with_model(previous: Fold, turns: list[Turn], log: list[Turn], budget: int) -> Fold:
    """Given the raw `log` behind the previous summary, trust that and not the summary."""
    material: dict[str, Any] = {"summary": previous.summary and previous.summary.to_json()}
    if log:
        # The log has no bound, so the model sees its gist: verbatim, and so free of drift.
        record = condense(Summary(), log, budget)
        material["record"] = record.render()
        earlier, source = lines_of(record), [turn.text for turn in log]
    else:
        material["left_out"] = [line.text for line in lines_of(previous.overflow)]
        earlier = lines_of(previous.overflow) + lines_of(previous.summary)
        source = [line.text for line in earlier]
    source += [turn.text for turn in turns]
    owed = earlier + lines_of(condense(Summary(), turns, budget))

    # Shown an empty summary, a small model may hand it back.
    material = {name: value for name, value in material.items() if value}
    material["messages"] = [shown(turn) for turn in turns]
    reply = llm.ask(Folded, INSTRUCTIONS.format(budget=budget), material, purpose="summary")
    written = lines_of(Summary.from_json(reply.model_dump()))
    if owed and not written:
        raise ModelError("The model's summary was empty.", Remedy.REPEAT)
    kept, overflow = made_faithful(written, owed, "\n".join(source), budget)
    return Fold(summary_of(kept), summary_of(overflow))
