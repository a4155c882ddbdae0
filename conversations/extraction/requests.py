"""Noticing a customer's "forget that". `meant` works out which of their words they mean."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from conversations.extraction.meant import Passage, meant_by
from conversations.models import Message, Session
from conversations.quotable import may_ask_to_forget
from conversations.reading import Reader
from conversations.turns import Turn
from language.classifier import kind_of
from language.statements import both_ends, sentences
from language.words import has_digit
from search.embedding.kinds import by_words, judge
from search.models import Source
from search.retrieval import Query, find

SURE, DOUBTFUL = 0.55, 0.3  # A doubtful request counts only beside something plainly private.
LATEST, FOUND = 40, 20  # Messages that are looked at: the latest, and the most like the request.

Words = dict[UUID, list[str]]  # For each message, some of its words.


@dataclass
class Forgetting:
    requests: Words = field(default_factory=partial(defaultdict, list))
    words: Words = field(default_factory=partial(defaultdict, list))  # Cut wherever they were said.
    beside: Words = field(default_factory=partial(defaultdict, list))  # Cut only where they stand.
    memory_ids: list[UUID] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.requests or self.words or self.memory_ids)


def asked_to_forget(session: Session, turns: Sequence[Turn]) -> Forgetting:
    found = Forgetting()
    for turn in (turn for turn in turns if turn.role == "user"):
        requests, is_sure = requests_in(turn.text)
        if not requests:
            continue
        earlier = [each for each in _said_before(session, turn) if each.id not in found.requests]
        passages = meant_by(turn, requests, earlier, is_sure=is_sure)
        if passages or is_sure:
            found.requests[turn.id] += requests
        for each in passages:
            found.words[each.turn.id] += each.gist
            found.beside[each.turn.id] += each.rest
        for message_id, reaction in _reactions(session, passages):
            found.beside[message_id].append(reaction)
    return found


def requests_in(text: str) -> tuple[list[str], bool]:
    """The statements that may ask to forget, and whether the message surely does.

    What is hidden stays hidden, so a statement's form and the classifier must agree.
    """
    if not (said := may_ask_to_forget(text)):
        return [], False
    # "That is my business. Scrub it." is a request only as a whole.
    whole, *each = (s["forget"] for s in judge("requests", [both_ends(text), *said], dull=1))
    scores = [max(score, (score + 2 * whole) / 3) for score in each]
    least = SURE if max(scores) > SURE else DOUBTFUL
    requests = [words for words, score in zip(said, scores, strict=True) if score > least]
    return requests, max(scores) > SURE and (whole > SURE or max(each) > 0.9)


def _reactions(session: Session, passages: Sequence[Passage]) -> Iterator[tuple[UUID, str]]:
    """The bot's reaction to each, which may share no word with it, less promises and figures."""
    said = Message.objects.filter(id__in=[each.turn.id for each in passages])
    reader = Reader(session.end_user_id)
    for session_id, position in said.values_list("session_id", "position"):
        for turn in reader.turns(session_id, position, position + 1):
            reply = sentences(both_ends(turn.text)) if turn.role == "assistant" else []
            yield from ((turn.id, each.strip()) for each in reply if _is_reaction(each))


def _is_reaction(sentence: str) -> bool:
    is_business = has_digit(sentence) or kind_of(by_words("replies", sentence)) == "promise"
    return bool(sentence.strip()) and not is_business


def _said_before(session: Session, request: Turn) -> list[Turn]:
    said = Message.objects.filter(
        end_user=session.end_user_id, role="user", created_at__lte=request.created_at
    ).exclude(session=session, position__gte=request.position)
    latest = list(said.order_by("-created_at", "-position").values_list("id", flat=True)[:LATEST])
    hits = find(Query(request.text, session.end_user_id, [Source.MESSAGES], FOUND)).hits
    older = said.filter(id__in=[hit.item_id for hit in hits]).values_list("id", flat=True)
    return list(Reader(session.end_user_id).messages({*latest, *older}).values())
