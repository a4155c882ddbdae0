"""Holding a memory that the model proposes to what was really said."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Literal

from pydantic import Field

from conversations.llm.replies import Reply
from conversations.llm.transcript import SPEAKERS
from conversations.turns import Turn
from memory.drafts import Draft
from memory.language.cues import is_negative, says_nothing
from memory.language.passwords import has_secret
from memory.language.promises import may_promise
from memory.language.quotes import find_quote
from memory.language.words import HAN, content_words, exact_terms
from memory.models import Memory, MemoryType, Speaker
from search.keywords import identifiers, keywords, normalise

LONGEST_CONTENT = 1000
LONGEST_NAME = 255
MOST_TRIPLES = 8
_CHINESE = re.compile(f"[{HAN}]")
_NUMBER = re.compile(r"\d+")
_WORKED_OUT = re.compile(r"\d{4}-\d\d-\d\d|\d\d?:\d\d|\d+[年月日]")
_YEAR = re.compile(r"(?:19|20)\d\d")


class Relation(Reply):
    subject: str
    predicate: str
    object: str


class Proposal(Reply):
    # The quotes come first, so that the model writes the rest with them in view.
    quotes: list[str]
    by: Literal["customer", "bot"] = "customer"
    content: str
    # Tool experience is shared by all of a tenant's customers, so no chat can yield it.
    type: Literal["constraint", "preference", "fact", "event", "task", "intent"] = "fact"
    subject: str = ""
    importance: float = Field(0.5, allow_inf_nan=False)
    expires: str | None = None
    repeats: int | None = None
    replaces: list[int] = []
    triples: list[Relation] = []


def ground(proposal: Proposal, turns: Sequence[Turn], known: dict[int, Memory]) -> Draft | None:
    """The proposal as a draft, less whatever the turns do not support. None if nothing is left."""
    cited = _find_quotes(proposal, turns)
    if not cited or has_secret(proposal.content):
        return None
    if proposal.by == "bot" and not _is_promise(proposal, cited[-1][1], known):
        return None
    last, quote = cited[-1]
    said = " ".join(turn.text for turn, _ in cited)
    on_record = " ".join([*(turn.text for turn in turns), *(m.content for m in known.values())])

    content, relations = proposal.content, proposal.triples
    if _is_translated(content, quote) or _is_distorted(proposal, quote, on_record):
        content, relations = quote, []
    elif not set(keywords(content)) & set(keywords(said)):
        return None  # Real words, offered for something that they do not say.
    if says_nothing(content):
        return None
    if (repeated := known.get(proposal.repeats or 0)) and not _differ(content, repeated.content):
        content, relations = repeated.content, []

    return Draft(
        content=content,
        type=MemoryType(proposal.type),
        subject=proposal.subject[:LONGEST_NAME],
        importance=min(max(proposal.importance, 0), 1),
        expires_at=_expiry(proposal.expires, last.created_at),
        speaker=Speaker(proposal.by),
        said_at=last.created_at,
        citations={turn.id: words for turn, words in cited},
        triples=_triples(relations, on_record),
        replaces=[
            memory
            for number, memory in known.items()
            if number in proposal.replaces
            and memory.content != content
            # The bot may take back its own word, but not the customer's or the tenant's.
            and (proposal.by == "customer" or memory.speaker == Speaker.BOT)
        ],
    )


def _invents_identifier(text: str, source: str) -> bool:
    """Years do not count, since a model is asked to work dates out."""
    return any(not _YEAR.fullmatch(code) for code in identifiers(text) - identifiers(source))


def _find_quotes(proposal: Proposal, turns: Sequence[Turn]) -> list[tuple[Turn, str]]:
    """The speaker's own words for each quote, oldest first."""
    latest_first = [turn for turn in reversed(turns) if SPEAKERS[turn.role] == proposal.by]
    cited = []
    for quote in proposal.quotes:
        for turn in latest_first:
            if words := find_quote(quote, turn.text):
                cited.append((turn, words))
                break
    return sorted(cited, key=lambda pair: (pair[0].position, len(pair[1])))


def _is_promise(proposal: Proposal, quote: str, known: dict[int, Memory]) -> bool:
    """Neither a suggestion, nor a memory that the bot was given and has said back."""
    words = set(keywords(proposal.content))
    echo = any(words <= set(keywords(memory.content)) for memory in known.values())
    is_task = proposal.type == MemoryType.TASK
    return is_task and may_promise(quote) and not echo and proposal.repeats not in known


def _is_translated(content: str, quote: str) -> bool:
    return bool(_CHINESE.search(content)) != bool(_CHINESE.search(quote)) and bool(
        re.search(rf"[{HAN}]|[a-z]{{2}}", quote)  # A bare "39" is in no language.
    )


def _is_distorted(proposal: Proposal, quote: str, on_record: str) -> bool:
    # "Has not arrived" may fairly become "is late", but what lasts must keep its "not".
    lasts = proposal.type in (MemoryType.CONSTRAINT, MemoryType.PREFERENCE, MemoryType.FACT)
    written = set(_NUMBER.findall(_WORKED_OUT.sub("", proposal.content)))
    said = set(_NUMBER.findall(quote))
    return (
        len(proposal.content) > LONGEST_CONTENT
        or _invents_identifier(proposal.content, on_record)
        or bool(written and said and not written & said)
        or (lasts and is_negative(quote) and not is_negative(proposal.content))
    )


def _differ(one: str, other: str) -> bool:
    """In a number, a name or a negation. Such statements are never merged."""
    terms = [{normalise(term) for term in exact_terms(text)} for text in (one, other)]
    # No capital marks a Chinese name, so any two new characters may be one.
    new_characters = _CHINESE.findall("".join(set(content_words(one)) - set(content_words(other))))
    return terms[0] != terms[1] or is_negative(one) != is_negative(other) or len(new_characters) > 1


def _expiry(day: str | None, said_at: datetime) -> datetime | None:
    """The end of that day where the customer is. A day that had already passed is a slip."""
    try:
        last_day = date.fromisoformat((day or "")[:10])
    except ValueError:
        return None
    plausible = said_at.date() <= last_day and last_day.year < said_at.year + 100
    return datetime.combine(last_day, time.max, said_at.tzinfo) if plausible else None


def _triples(relations: list[Relation], on_record: str) -> list[tuple[str, str, str]]:
    triples = ((each.subject, each.predicate, each.object) for each in relations)
    return [
        triple
        for triple in triples
        if all(0 < len(name) <= LONGEST_NAME for name in triple)
        and not _invents_identifier(" ".join(triple), on_record)
    ][:MOST_TRIPLES]
