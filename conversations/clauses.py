"""Memories without a language model: the customer's own informative statements."""

import heapq
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from itertools import groupby, pairwise

from conversations.spoken import both_ends, is_outdated, spoken
from conversations.turns import Turn
from memory.cues import CHANGE, SELF, classify, cue, is_negative, is_question, is_requirement
from memory.drafts import Draft
from memory.models import MemoryType, Speaker
from memory.statements import statements, without_question
from memory.words import content_words, exact_terms, fold
from search.dates import periods
from search.keywords import keywords
from search.rarity import rarity
from tenants.scope import current_tenant

LONGEST_MEMORY = 500  # Characters.
MOST_A_TURN = 12
PROMISE_IMPORTANCE = 0.7
TICK = timedelta(microseconds=1)

_REQUEST = re.compile(r"^(?:can|could|would|will) you\b|^(?:你们?)?(?:能|可以|可不可以|麻烦)|^以后")
# A statement that opens so is about the listener, or about something that it does not name.
_ABOUT_ELSE = re.compile(
    r"^(?:(?:it|its|that|this|they|those|there|you|your|what|how)\b|[它你您]|[这那][个样些]?[很真挺太就还])"
)
_ABOUT_SELF = cue(
    r"^my|^our|(?:i|we)(?: am| have|'ve got| own| live| work| use| drive| wear| take)|^i'm|^im",
    "^(?:我|本人)|[是在叫]",
)
_YOUR = cue("your", "[你您]的|[你您][是在叫住穿]")
_POLICY_WORDS = frozenset(
    keywords(
        "never always remember store keep customer user information 记住 记录 保存 客户 用户 信息 不要"
    )
)


def propose(turns: Sequence[Turn], zone: tzinfo) -> list[Draft]:
    """What is worth remembering of these turns, in the order of saying."""
    tenant = current_tenant()
    wanted, unwanted = _matters(tenant.always_remember), _matters(tenant.never_remember)
    asked = {answer.id: turn for turn, answer in pairwise(turns) if turn.role == "assistant"}
    drafts: list[Draft] = []
    for turn, said in groupby(spoken(turns), key=lambda pair: pair[0]):
        quotes = (_assertion(statement) for _, statement in said)
        found = [
            draft
            for quote in dict.fromkeys(quotes)
            if 0 < len(quote) <= LONGEST_MEMORY and not is_outdated(quote, turn)
            if (draft := _draft(quote, turn, asked.get(turn.id), wanted))
            if not _mentions(draft.content, unwanted)
        ]
        kept = heapq.nlargest(MOST_A_TURN, found, key=lambda draft: draft.importance)
        now = turn.created_at if turn.created_at.utcoffset() else turn.created_at.astimezone(zone)
        drafts += (replace(d, content=_dated(d.content, now)) for d in found if d in kept)
    return _in_order(drafts)


def _assertion(statement: str) -> str:
    """ "Could you not phone me?" asks nothing, whatever its form."""
    if _REQUEST.match(fold(statement)) and is_requirement(statement):
        is_rule = is_negative(statement) or classify(statement)[0] == MemoryType.PREFERENCE
        return statement if is_rule else ""
    return without_question(statement)


def _draft(quote: str, turn: Turn, before: Turn | None, wanted: set[str]) -> Draft | None:
    draft = Draft(
        quote, speaker=Speaker.CUSTOMER, said_at=turn.created_at, citations={turn.id: quote}
    )
    if turn.role == "assistant":
        return replace(
            draft, type=MemoryType.TASK, importance=PROMISE_IMPORTANCE, speaker=Speaker.BOT
        )
    if question := _question_answered(quote, turn, before):
        return replace(draft, content=f"{question} — {quote}")
    memory_type, importance = classify(quote)
    if _is_informative(quote, memory_type) or _mentions(quote, wanted):
        return replace(draft, type=memory_type, importance=importance)
    return None


def _question_answered(quote: str, turn: Turn, before: Turn | None) -> str:
    """The bot's question about the customer, if this is the bare answer: "39" says nothing alone."""
    is_bare = len(turn.text) <= 30 and content_words(quote) and not SELF.search(fold(quote))
    if not before or not is_bare or is_requirement(quote):
        return ""
    question = "".join(statements(both_ends(before.text))[-1:])
    asks = is_question(question) and _YOUR.search(fold(question)) and len(question) <= 80
    return question if asks and not is_negative(quote) else ""


def _is_informative(quote: str, memory_type: MemoryType) -> bool:
    folded, words = fold(quote), content_words(quote)
    if not words:
        return False
    if memory_type == MemoryType.CONSTRAINT or is_requirement(quote):
        return True
    if any(term[-1].isdigit() or not term.isalpha() for term in exact_terms(quote)):
        return len(words) > 1 or bool(CHANGE.search(folded))
    if _ABOUT_ELSE.match(folded):
        return False
    # A Chinese word is about two characters.
    weight = sum(0.3 if len(word) == 1 else rarity(word) for word in words)
    if memory_type in (MemoryType.PREFERENCE, MemoryType.TASK):
        return weight >= 0.3
    if memory_type != MemoryType.FACT:
        return weight >= 0.9
    return weight >= 0.5 and bool(_ABOUT_SELF.search(folded) or _names_a_place(quote))


def _names_a_place(quote: str) -> bool:
    return bool(re.search(r"\b(?:is|in|at|to) [A-Z]|[搬改换][到成为]|instead", quote))


def _dated(text: str, now: datetime) -> str:
    """The text with the dates of "tomorrow" and the like beside those words."""
    for start, end, (begin, after) in reversed(periods(text, now)):
        if not re.search(r"\d{4}", text[begin:after]):
            first, last = start.date(), end.date() - timedelta(days=1)
            days = f"{first}" if first == last else f"{first} – {last}"
            space = " " if text[after - 1].isascii() else ""
            text = f"{text[:after]}{space}({days}){text[after:]}"
    return text


def _in_order(drafts: list[Draft]) -> list[Draft]:
    """Set apart what was said at one instant, since the time of saying decides which value leads."""
    seen: Counter[datetime] = Counter()
    ordered = []
    for draft in drafts:
        ordered.append(replace(draft, said_at=draft.said_at + seen[draft.said_at] * TICK))
        seen[draft.said_at] += 1
    return ordered


def _matters(policy: str) -> set[str]:
    """The words of a tenant's instruction. Only a model could tell that asthma is "health"."""
    return {word for word in keywords(policy) if len(word) > 1} - _POLICY_WORDS


def _mentions(text: str, matters: set[str]) -> bool:
    return bool(matters) and not matters.isdisjoint(keywords(text))
