"""Holding a memory that the model proposes to what was really said."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from difflib import SequenceMatcher
from itertools import product

from conversations.extraction.proposals import Done, Forget, Proposal, Relation
from conversations.extraction.requests import Forgetting
from conversations.turns import SPEAKERS, Turn
from language.figures import WHEN, figures
from language.folding import fold, has_chinese
from language.grammar import is_negative, is_question
from language.keywords import keywords
from language.quotes import find_quote
from language.references import identifiers
from language.secrets import has_secret
from language.statements import is_bare, last_question, statements
from language.words import content_words, exact_terms, stems_of
from memory.drafts import Draft
from memory.models import Memory, MemoryType, Speaker
from memory.wording import Wording
from search.embedding.kinds import by_words
from tenants.scope import current_tenant

LONGEST_CONTENT = 1000
LONGEST_NAME = 255
MOST_TRIPLES = 8
OFFER_REACH = 3  # Messages.
MAY_PROMISE = 0.08
ROUNDING = timedelta(seconds=1)
_NUMBER = re.compile(r"\d+")
_WORKED_OUT = re.compile(r"\d{4}-\d\d-\d\d|\d\d?:\d\d|\d+[年月日]")
_YEAR = re.compile(r"(?:19|20)\d\d")


def ground(proposal: Proposal, turns: Sequence[Turn], known: dict[int, Memory]) -> Draft | None:
    """The proposal as a draft, less whatever the turns do not support. None if nothing is left."""
    cited = _find_quotes(proposal.quotes, turns, proposal.by)
    if not cited or has_secret(proposal.content):
        return None
    last, quote = cited[-1]
    if proposal.by == "bot" and not _is_promise(proposal, quote, known):
        return None
    # An offer that the customer accepted is in the bot's words, just before their "yes".
    offers = [turn for turn in turns if 0 < last.position - turn.position <= OFFER_REACH]
    others = [each for each in proposal.quotes if not find_quote(each, last.text)]
    accepted = _find_quotes(others, offers, "bot") if proposal.by == "customer" else []
    cited = accepted + cited

    said = " ".join([last_question(last.asked), *(turn.text for turn, _ in cited)])
    on_record = " ".join(
        [said, *(turn.text for turn in turns), *(m.content for m in known.values())]
    )
    content, subject, relations = proposal.content, proposal.subject, proposal.triples
    quoted = " ".join(words for _, words in cited)
    if _is_translated(content, quoted, said) or _is_distorted(proposal, quoted, said, on_record):
        wording = _standing_alone(quote, last)
        content, relations, cited = str(wording), [], [(last, wording.quote)]
    elif not set(keywords(content)) & set(keywords(said)):
        return None  # Real words, offered for something that they do not say.
    if not content_words(content):
        return None
    if (day := _day(proposal.day)) and str(day) not in content:
        content = f"{content} ({day})"
    if (repeated := known.get(proposal.repeats or 0)) and not _differ(content, repeated):
        content, subject, relations = repeated.content, repeated.subject, []

    return Draft(
        content=content,
        type=MemoryType(proposal.type),
        subject=subject[:LONGEST_NAME],
        importance=min(max(proposal.importance, 0), 1),
        expires_at=_expiry(proposal.expires, last.created_at),
        metadata=last.metadata,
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
        read_beside=[memory.id for memory in known.values()],
    )


def settled(done: Done, turns: Sequence[Turn], known: dict[int, Memory]) -> Memory | None:
    """The task, if the words that end it were really said, and after it."""
    task = known.get(done.n)
    if not task or task.type != MemoryType.TASK:
        return None
    later = (turn for turn in turns if turn.created_at + ROUNDING >= task.last_said_at)
    return task if any(find_quote(done.quote, turn.text) for turn in later) else None


def add_forgotten(
    found: Forgetting,
    forget: Forget,
    turns: Sequence[Turn],
    known: dict[int, Memory],
    *,
    requested: bool,
) -> None:
    """Words are forgotten only if the customer really asked, or the tenant has a list."""
    for turn, words in _find_quotes([forget.request], turns, "customer"):
        found.requests[turn.id].append(words)
        requested = True
    if requested:
        found.memory_ids += [known[n].id for n in forget.known if n in known]
    if requested or current_tenant().never_remember:
        for quote, turn in product(forget.quotes, turns):
            if words := find_quote(quote, turn.text):
                found.words[turn.id].append(words)


def may_promise(text: str) -> bool:
    """A loose test, for what a model calls a promise: small ones call any suggestion so."""
    said = (each for each in statements(text) if not is_question(each))
    return any(by_words("replies", each)["promise"] > MAY_PROMISE for each in said)


def _standing_alone(quote: str, turn: Turn) -> Wording:
    """The whole statement that a quote is from, with the question if that is a bare answer."""
    whole = next((each for each in statements(turn.text) if quote in each), quote)
    question = last_question(turn.asked) if is_bare(turn.text) else ""
    return Wording(whole if len(whole) <= LONGEST_CONTENT else quote, question)


def _invents_identifier(text: str, source: str) -> bool:
    """Years do not count, since a model is asked to work dates out."""
    return any(not _YEAR.fullmatch(code) for code in identifiers(text) - identifiers(source))


def _find_quotes(quotes: list[str], turns: Sequence[Turn], by: str) -> list[tuple[Turn, str]]:
    """The speaker's own words for each quote, oldest first."""
    latest_first = [turn for turn in reversed(turns) if SPEAKERS[turn.role] == by]
    cited = []
    for quote in quotes:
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


def _is_translated(content: str, quote: str, said: str) -> bool:
    if has_chinese(content):
        # A bare "39" is in no language, and a Chinese message may be quoted for an English name.
        return not has_chinese(said) and bool(re.search("[a-z]{2}", quote))
    return has_chinese(quote)


def _is_distorted(proposal: Proposal, quote: str, said: str, on_record: str) -> bool:
    """`said` is the quoted messages, and `on_record` all that the model was shown."""
    content = proposal.content
    undated = _WORKED_OUT.sub(" ", content)
    written, quoted = set(_NUMBER.findall(undated)), set(_NUMBER.findall(quote))
    # "Has not arrived" may fairly become "is late", but what lasts must keep its "not".
    lasts = proposal.type in (MemoryType.CONSTRAINT, MemoryType.PREFERENCE, MemoryType.FACT)
    lost_not = is_negative(quote) and not is_negative(content)
    gained_not = is_negative(content) and not is_negative(said) and bool(content_words(quote))
    return (
        len(content) > LONGEST_CONTENT
        or _invents_identifier(content, on_record)
        or _invents_number(undated, on_record)
        or _invents_name(content, on_record)
        or bool(written and quoted and not written & quoted)
        or (lasts and (lost_not or gained_not))
    )


def _invents_number(text: str, source: str) -> bool:
    """Writing 八百 as 800 invents nothing."""
    digits = set(_NUMBER.findall(fold(source)))
    known = figures(fold(source))
    return any(
        not (set(_NUMBER.findall(term)) <= digits or figures(term) <= known)
        for term in exact_terms(fold(text))
        if not _YEAR.fullmatch(term)
    )


def _invents_name(text: str, source: str) -> bool:
    names = (fold(term) for term in exact_terms(text) if term.isalpha() and term.istitle())
    known = f"{fold(source)} customer user bot may"
    return any(name not in known and not WHEN.fullmatch(name) for name in names)


def _differ(new: str, known: Memory) -> bool:
    """In a number, a name, a negation or the thing meant. Such statements are never merged."""
    figures_in = [figures(fold(_WORKED_OUT.sub("", text))) for text in (new, known.content)]
    if figures_in[0] - figures_in[1] or is_negative(new) != is_negative(known.content):
        return True
    # No capital marks "penicillin" or a Chinese name, but it takes another word's place.
    ours, theirs = content_words(new), content_words(known.content)
    edits = [tag for tag, *_ in SequenceMatcher(None, theirs, ours).get_opcodes() if tag != "equal"]
    has_same_frame = len(edits) == 1 and not set(ours).isdisjoint(theirs)
    is_news = edits == ["replace"] or (edits == ["insert"] and known.type == MemoryType.CONSTRAINT)
    return has_same_frame and is_news and bool(stems_of(new) - stems_of(known.content))


def _day(written: str | None) -> date | None:
    try:
        return date.fromisoformat((written or "")[:10])
    except ValueError:
        return None


def _expiry(written: str | None, said_at: datetime) -> datetime | None:
    """The end of that day where the customer is. A day that had already passed is a slip."""
    day = _day(written)
    if day and said_at.date() <= day and day.year < said_at.year + 100:
        return datetime.combine(day, time.max, said_at.tzinfo)
    return None


def _triples(relations: list[Relation], on_record: str) -> list[tuple[str, str, str]]:
    triples = ((each.subject, each.predicate, each.object) for each in relations)
    return [
        triple
        for triple in triples
        if all(0 < len(name) <= LONGEST_NAME for name in triple)
        and not _invents_identifier(" ".join(triple), on_record)
    ][:MOST_TRIPLES]
