"""Gathering what a customer's "forget that" must hide. `meant` guesses which words they mean."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from conversations.asking import request_in
from conversations.extraction.meant import meant_by
from conversations.extraction.passages import Passage
from conversations.models import Message, Session
from conversations.reading import Reader
from conversations.turns import Turn
from language.classifier import kind_of
from language.statements import both_ends, sentences
from language.words import has_digit
from search.embedding.kinds import by_words
from search.models import Source
from search.retrieval import Query, find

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
        if not (request := request_in(turn.text)):
            continue
        earlier = [each for each in _said_before(session, turn) if each.id not in found.requests]
        passages = meant_by(turn, request, earlier)
        if passages or request.is_outright:
            found.requests[turn.id] += request.words
        for each in passages:
            found.words[each.turn.id] += each.gist
            found.beside[each.turn.id] += each.rest
        for message_id, reaction in _reactions(session, passages):
            found.beside[message_id].append(reaction)
    return found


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
