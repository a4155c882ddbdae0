"""Memories without a language model: the statements that the classifier finds worth keeping."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from conversations.quotable import is_outdated, quotable_statements
from conversations.turns import Turn
from language.classifier import Scores, kind_of
from language.days_meant import days_meant, stated_end
from language.folding import fold
from language.grammar import CHANGE, SELF, is_negative, is_question
from language.redactor import REMOVED
from language.short_answers import question_answered
from language.statements import without_question
from language.topics import topics_in
from language.words import content_words, exact_terms, has_digit
from memory.drafts import Draft
from memory.kinds import KINDS, PROMISE, Kind
from memory.models import MemoryType, Speaker
from memory.wording import Wording
from search.embedding.kinds import by_words, judge
from tenants.scope import current_tenant

LONGEST_MEMORY = 500  # Characters.
MOST_A_TURN = 20  # Each memory costs an embedding, so a pasted log must not become hundreds.
TICK = timedelta(microseconds=1)
# How likely each must be. What is wrongly taken for one of these is in every context.
LEAST_RULE, LEAST_OWN_RULE, LEAST_LASTING, LEAST_TASK = 0.6, 0.45, 0.6, 0.55
STOCK_PROMISE = 0.95  # For a sentence that the bot says in chat after chat.
NOT_WORTH_IT, BENEFIT = 0.68, 0.1  # Of the doubt, for a figure or for speaking of oneself.


def propose(turns: Sequence[Turn], stock: Collection[str] = ()) -> list[Draft]:
    """What is worth remembering of these turns, in the order of saying."""
    said = [(turn, each) for turn in turns if turn.role == "user" for each in _wordings(turn)]
    replies = [
        (turn, each) for turn in turns if turn.role == "assistant" for each in _quotable(turn)
    ]
    found = defaultdict(list)
    for (turn, wording), scores in zip(
        said, judge("statements", [w.quote for _, w in said]), strict=True
    ):
        if kind := _kind(wording, scores):
            found[turn.id].append(_draft(wording, kind, turn))
    for (turn, quote), scores in zip(
        replies, judge("replies", [q for _, q in replies]), strict=True
    ):
        least = STOCK_PROMISE if any(quote in sentence for sentence in stock) else LEAST_TASK
        if scores["promise"] > least and not is_question(quote):
            found[turn.id].append(_draft(Wording(quote), PROMISE, turn))

    drafts, seen = [], Counter[datetime]()
    for turn in turns:
        kept = sorted(found[turn.id], key=lambda draft: -draft.importance)[:MOST_A_TURN]
        for draft in (draft for draft in found[turn.id] if draft in kept):
            # What was said at one instant is set apart, since the time decides which value leads.
            drafts.append(replace(draft, said_at=turn.created_at + seen[turn.created_at] * TICK))
            seen[turn.created_at] += 1
    return drafts


def _wordings(turn: Turn) -> list[Wording]:
    question = question_answered(turn.text, turn.asked)
    is_figure = has_digit(turn.text) and len(content_words(turn.text)) <= 2
    if question and not turn.outdated and (is_figure or _is_personal(question)):
        return [Wording(turn.text.strip(), question)]
    return [Wording(without_question(each) or each) for each in _quotable(turn)]


def _kind(wording: Wording, scores: Scores) -> Kind | None:
    quote, kind = wording.quote, kind_of(scores)
    of_self = bool(SELF.search(fold(quote)))
    if kind == "demand":  # A customer sets rules about themselves, and not the company's policy.
        return None
    if scores["rule"] > (LEAST_OWN_RULE if of_self else LEAST_RULE):
        return KINDS["rule"]
    if _is_personal(wording.question) or topics_in(current_tenant().always_remember).cover(quote):
        return KINDS["fact"]
    if is_question(quote) and scores["preference"] < LEAST_RULE:
        # A change can be put as a question: "Can we make it Thursday?"
        return KINDS["update"] if CHANGE.search(fold(quote)) and exact_terms(quote) else None
    if scores["other"] > NOT_WORTH_IT + BENEFIT * (of_self or has_digit(quote)):
        return KINDS["update"] if wording.question else None
    lasting = scores["rule"] + scores["preference"] + scores["fact"]
    if lasting > LEAST_LASTING:
        found = KINDS["fact" if scores["fact"] > lasting / 2 else "preference"]
        # A profile that cannot hold them all takes the surest.
        return found._replace(importance=round(found.importance - (1 - lasting) / 4, 2))
    # An intent lapses within the hour, which a wish that names a sum or an order should outlast.
    if scores["problem"] > LEAST_TASK or (kind == "plan" and not has_digit(quote)):
        return KINDS[kind]
    return KINDS["update"]


def _is_personal(question: str) -> bool:
    return bool(question) and kind_of(by_words("questions", question)) == "personal"


def _quotable(turn: Turn) -> list[str]:
    parts = (
        part.strip(" ,，")
        for each in quotable_statements(turn.text)
        for part in each.split(REMOVED)
    )
    return [
        part
        for part in dict.fromkeys(parts)
        if content_words(part) and len(part) <= LONGEST_MEMORY and not is_outdated(part, turn)
    ]


def _draft(wording: Wording, kind: Kind, turn: Turn) -> Draft:
    quote, ends = wording.quote, None
    # "Don't come before Thursday" is a rule, though only until then.
    if kind.type == MemoryType.CONSTRAINT or (
        kind.type == MemoryType.INTENT and is_negative(quote)
    ):
        ends = stated_end(quote, turn.created_at)
        kind = KINDS["rule"] if ends else kind
    return Draft(
        content=str(wording._replace(days=days_meant(quote, turn.created_at))),
        type=kind.type,
        importance=kind.importance,
        expires_at=ends,
        metadata=turn.metadata,
        speaker=Speaker.CUSTOMER if turn.role == "user" else Speaker.BOT,
        citations={turn.id: quote},
    )
