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
from memory.language.cues import cue, is_negative, is_small_talk
from memory.language.passwords import WITHHELD, has_secret
from memory.language.words import HAN, content_words, exact_terms, fold
from memory.models import Memory, MemoryType, Speaker
from search.keywords import identifiers, keywords, normalise

LONGEST_CONTENT = 1000
LONGEST_NAME = 255
MOST_TRIPLES = 8
_CHINESE = re.compile(f"[{HAN}]")
_CLAUSE_BREAK = re.compile(r"[,.;:!?_\n，。；：！？]|\b(?:and|but|so)\b|但是?")
# Small models file "You might like premium" as a promise, so the bot's words must bear it out.
_UNDERTAKING = cue(
    r"will|shall|won't|\w+'ll|going to|promise\w*|guarantee\w*|expect|within|(?:i|we)(?:'ve| have)"
    r"|(?:i|we)(?:'m|'re| am| are) \w+ing|(?:has|have) been",
    "会|将|已|[为帮给][您你]|马上|立即|稍后|尽快|保证|承诺|安排|[天日时]内",
)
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
    if is_small_talk(content):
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


def may_promise(text: str) -> bool:
    return bool(_UNDERTAKING.search(fold(text)))


def _invents_identifier(text: str, source: str) -> bool:
    """Years do not count, since a model is asked to work dates out."""
    return any(not _YEAR.fullmatch(code) for code in identifiers(text) - identifiers(source))


def _find_quotes(proposal: Proposal, turns: Sequence[Turn]) -> list[tuple[Turn, str]]:
    """The speaker's own words for each quote, oldest first, forgiving case and punctuation."""
    spoken = [turn for turn in reversed(turns) if SPEAKERS[turn.role] == proposal.by]
    cited = []
    for quote in proposal.quotes:
        if not (words := re.findall(rf"[{HAN}]|[^\W{HAN}]+", quote)):
            continue
        # No letter or digit may adjoin it: "size 3" is no quote of "size 39".
        pattern = r"(?<![a-z0-9]){}(?![a-z0-9])" if quote.isascii() else "{}"
        wanted = re.compile(pattern.format(r"\W*".join(words)), re.IGNORECASE)
        for turn in spoken:
            if found := wanted.search(turn.text.replace(WITHHELD, "_")):
                cited.append((turn, _with_negation(found)))
                break
    return sorted(cited, key=lambda pair: (pair[0].position, len(pair[1])))


def _with_negation(found: re.Match[str]) -> str:
    """Widen a quote to the start of its clause if a negation stands there."""
    lead_in = _CLAUSE_BREAK.split(found.string[: found.start()])[-1]
    return (lead_in + found[0]).strip() if is_negative(lead_in) else found[0]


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
