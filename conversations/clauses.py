"""Memories without a language model: the customer's own informative statements."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from itertools import groupby, pairwise
from operator import itemgetter

from conversations.spoken import both_ends, is_outdated, spoken
from conversations.turns import Turn
from memory.claims import is_bare_correction
from memory.contradiction import overrides
from memory.cues import SELF, classify, cue, is_negative, is_question, is_requirement
from memory.drafts import Draft
from memory.models import MemoryType, Speaker
from memory.statements import statements, without_question
from memory.words import content_words, exact_terms, fold
from search.dates import periods
from search.keywords import keywords
from search.rarity import rarity
from tenants.scope import current_tenant

LONGEST_MEMORY = 500  # Characters.
SHORT_ANSWER = 30
MOST_A_TURN = 20
RECENT = 5  # Memories that a bare correction may refer to.
PROMISE_IMPORTANCE = 0.7
TICK = timedelta(microseconds=1)

_REQUEST = re.compile(r"(?:can|could|would|will) you\b|(?:你们?)?(?:能|可以|可不可以|麻烦)|以后")
# A statement that opens so is about the listener, a mood, or something that it does not name.
_ABOUT_ELSE = re.compile(
    r"(?:it|its|that|this|they|those|there|you|your|what|how|i'm (?:so|super|feeling))\b"
    r"|[它你您]|[这那][个样些]?[很真挺太就还]"
)
_ABOUT_SELF = cue(
    "^my|^our|^i'm|^im|^please|(?:i|we) (?:am|have|own|live|work|use|drive|wear|take|can't)",
    "^我|^本人|^请",
)
_YOURS = re.compile(r"(?:\byour |[你您]的|[你您](?=[是在叫住穿]))(.{1,40})$")
_POLICY_WORDS = frozenset(
    keywords("never always remember store keep customer information 记住 记录 保存 客户 信息 不要")
)


def propose(turns: Sequence[Turn], zone: tzinfo) -> list[Draft]:
    """What is worth remembering of these turns, in the order of saying."""
    tenant = current_tenant()
    wanted, unwanted = _matters(tenant.always_remember), _matters(tenant.never_remember)
    questions = {reply.id: turn for turn, reply in pairwise(turns) if turn.role == "assistant"}
    drafts: list[Draft] = []
    for turn, said in groupby(spoken(turns), key=itemgetter(0)):
        first = len(drafts)
        for quote in dict.fromkeys(_assertion(statement) for _, statement in said):
            if not content_words(quote) or len(quote) > LONGEST_MEMORY or is_outdated(quote, turn):
                continue
            matter = _matter_asked(quote, turn, questions.get(turn.id))
            matter = matter or _matter_corrected(quote, drafts)
            draft = _draft(quote, matter, turn, zone)
            stands_out = matter or turn.role == "assistant" or _is_informative(quote, draft, turn)
            if (stands_out or _mentions(quote, wanted)) and not _mentions(draft.content, unwanted):
                drafts.append(draft)
        drafts[first:] = _most_important(drafts[first:])
    return _in_order(drafts)


def _most_important(drafts: list[Draft]) -> list[Draft]:
    """Each memory costs an embedding, so a pasted log must not become hundreds."""
    kept = sorted(drafts, key=lambda draft: -draft.importance)[:MOST_A_TURN]
    return [draft for draft in drafts if draft in kept]


def _assertion(statement: str) -> str:
    """What a statement tells. A rule can be put as a question: "Could you not phone me?"."""
    if _REQUEST.match(fold(statement)) and is_requirement(statement):
        is_rule = is_negative(statement) or classify(statement)[0] == MemoryType.PREFERENCE
        return statement if is_rule else ""
    return without_question(statement)


def _draft(quote: str, matter: str, turn: Turn, zone: tzinfo) -> Draft:
    by_bot = turn.role == "assistant"
    memory_type, importance = (MemoryType.TASK, PROMISE_IMPORTANCE) if by_bot else classify(quote)
    now = turn.created_at if turn.created_at.utcoffset() else turn.created_at.astimezone(zone)
    return Draft(
        content=_dated(f"{matter}: {quote}" if matter else quote, now),
        type=memory_type,
        importance=importance,
        speaker=Speaker.BOT if by_bot else Speaker.CUSTOMER,
        said_at=turn.created_at,
        citations={turn.id: quote},
    )


def _matter_asked(quote: str, turn: Turn, before: Turn | None) -> str:
    """For a bare answer such as "39", what the bot had asked about the customer: "shoe size"."""
    if not before or turn.role != "user" or len(turn.text) > SHORT_ANSWER:
        return ""
    question = "".join(statements(both_ends(before.text))[-1:])
    asked = _YOURS.search(fold(question)) if is_question(question) else None
    if not asked or SELF.search(fold(quote)) or is_negative(quote) or is_requirement(quote):
        return ""
    return _matter_of(asked[1], beside=quote)


def _matter_corrected(quote: str, drafts: list[Draft]) -> str:
    """For a bare correction such as "make it 300k", what was being spoken of: "budget"."""
    if not is_bare_correction(quote):
        return ""
    corrected = (d.content for d in reversed(drafts[-RECENT:]) if overrides(quote, d.content))
    return _matter_of(next(corrected, ""), beside=quote)


def _matter_of(text: str, *, beside: str) -> str:
    for figure in exact_terms(fold(text)):
        text = fold(text).replace(figure, " ")
    words = [word for word in content_words(text) if word not in fold(beside)]
    return (" " if text.isascii() else "").join(words)


def _is_informative(quote: str, draft: Draft, turn: Turn) -> bool:
    folded, words = fold(quote), set(content_words(quote))
    if any(character.isdigit() for character in quote):
        return len(words) > 1 or is_bare_correction(quote)
    if _ABOUT_ELSE.match(folded):
        return is_requirement(quote) and bool(re.match("it|you|[你您]", folded))
    if is_requirement(quote):
        return True
    # A Chinese word is about two characters.
    weight = sum(0.3 if len(word) == 1 else rarity(word) for word in words)
    if draft.type in (MemoryType.PREFERENCE, MemoryType.TASK):
        return weight >= 0.3
    if draft.type == MemoryType.FACT and _ABOUT_SELF.search(folded):
        return weight > 0.3
    # Of a long message, most sentences are only talk. A short one was sent for what it says.
    is_the_point = 2 * len(quote) > len(turn.text)
    return weight >= 1.1 and (is_the_point or draft.type == MemoryType.EVENT or _names(quote))


def _names(quote: str) -> bool:
    return bool(re.search(r"\b(?:is|in|at|to) [A-Z]", quote))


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
    """Set apart what was said at one instant, as the time of saying decides which value leads."""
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
