"""Which of a search's results earn a place in the timeline, and in what order of claim."""

from collections.abc import Sequence
from uuid import UUID

from conversations.turns import Turn
from language.keywords import keywords
from language.references import names_another, references
from language.tokens import clip
from language.words import content_words
from memory.models import MemoryType
from memory.records import MemoryRecord
from recall import excerpts
from recall.context.chances import chance_among, form_of
from recall.context.request import ContextRequest
from recall.context.searching import Searched
from recall.excerpts import Excerpt
from recall.lines import POSSIBLY, Line, line_of_memory, lines_of_turn
from recall.notes import Section, Wanted
from recall.results import Result
from search.retrieval import Hit

LEAST = 0.008  # A line with less chance of being needed is left out, whatever the budget.
TRIFLING, LEAST_FOR_TRIFLES = 0.15, 0.016  # Words that are worth so little need a better chance.
RISK = 0.03  # The chance that a line is both needed and overtaken, above which its sequel is told.
USUAL_TOKENS, OVERHEAD = 24, 16  # Of a line. A longer one must be likelier, to have the same claim.
TOOL_TOKENS = 150

Told = tuple[Sequence[Line], float]  # With their chance of being needed.
NOTHING: Told = (), 0


def worth_reading(searched: Searched, asked: ContextRequest) -> list[Hit]:
    """The hits that may earn a place, whatever their words turn out to be."""
    if searched.is_small_talk:
        return []
    chance_of, best_form = (
        chance_among(searched.hits),
        form_of(Excerpt(worth=1, wish=1), remembered=True),
    )
    least = _least(searched, asked)
    return [hit for hit in searched.hits if hit.relevant or chance_of(hit, best_form) >= least]


def timeline(results: Sequence[Result], searched: Searched, asked: ContextRequest) -> list[Wanted]:
    """The most valuable first. Nothing, if the query is on another subject than all of them."""
    codes = references(searched.text)
    results = [
        each
        for each in results
        if not isinstance(each.item, dict)
        and each.content != searched.text
        and not names_another(each.hit.text, codes)
    ]
    if _least(searched, asked) and not any(each.hit.relevant for each in results):
        return []

    found: dict[str, Wanted] = {}
    teller = _Teller(results, searched, asked)
    for result in results:
        lines, chance = teller.tell(result)
        if lines:
            tokens = sum(line.tokens for line in lines)
            value = chance * (USUAL_TOKENS + OVERHEAD) / (tokens + OVERHEAD)
            wanted = Wanted(Section.TIMELINE, lines, result, value, min(POSSIBLY, RISK / chance))
            found.setdefault(lines[0].about + lines[0].text, wanted)
    return sorted(found.values(), key=lambda each: -each.value)


def _least(searched: Searched, asked: ContextRequest) -> float:
    return 0 if asked.recall == "always" or searched.asks_what_is_known else LEAST


class _Teller:
    """Turns results into lines, best first, so that each message is told once."""

    def __init__(
        self, results: Sequence[Result], searched: Searched, asked: ContextRequest
    ) -> None:
        self.least, self.always = _least(searched, asked), asked.recall == "always"
        self.memories_left = asked.limit
        self.chance_of = chance_among([each.hit for each in results])
        self.wanted = frozenset(keywords(searched.text))
        self.found = {each.item.id: each for each in results if isinstance(each.item, Turn)}
        turns = [each.item for each in self.found.values()]
        self.texts = {(turn.session_id, turn.position): turn.text for turn in turns}
        self.stock = excerpts.stock_in(turns)
        self.done: set[UUID | None] = set()

    def tell(self, result: Result) -> Told:
        if isinstance(result.item, Turn):
            return self._message(result, result)
        line = line_of_memory(result.item, result.excerpt)
        if line.message_id and (source := self.found.get(line.message_id)):
            return self._message(source, result)  # A quotation is told with the words around it.
        return self._memory(result, line)

    def _memory(self, result: Result, line: Line) -> Told:
        memory: MemoryRecord = result.item
        is_wish = memory.type in (MemoryType.CONSTRAINT, MemoryType.PREFERENCE)
        said = Excerpt(
            worth=memory.importance, wish=is_wish, errand=memory.type == MemoryType.INTENT
        )
        chance = self.chance_of(result.hit, form_of(said, remembered=True))
        if line.message_id:
            return ([line], chance) if chance >= self.least else NOTHING
        self.memories_left -= 1
        if self.memories_left < 0 or not (result.hit.relevant or chance >= self.least):
            return NOTHING
        for source in memory.sources:  # A message may say no more than this paraphrase of it.
            cited = self.found.get(UUID(source["id"]))
            if cited and len(content_words(cited.content.replace(source["quote"], ""))) <= 1:
                self.done.add(cited.item.id)
        return [line], chance

    def _message(self, result: Result, found_by: Result) -> Told:
        turn: Turn = result.item
        is_person = turn.role == "user" or (turn.role == "assistant" and turn.body.get("name"))
        if turn.id in self.done or not (is_person or found_by.hit.relevant):
            return NOTHING
        self.done.add(turn.id)
        if is_person:
            said = excerpts.of_person(turn, result.excerpt, self.wanted, self.stock)
        elif turn.role == "tool":
            said = Excerpt(clip(result.excerpt, TOOL_TOKENS))
        else:
            heard = self.texts.get((turn.session_id, turn.position - 1), "")
            said = excerpts.of_bot(turn, result.excerpt, self.wanted, self.stock, heard)
        form = form_of(said, remembered=bool(turn.quotes), bot=not is_person)
        chance = max(self.chance_of(each.hit, form) for each in (result, found_by))
        needed = LEAST_FOR_TRIFLES if said.worth < TRIFLING and not self.always else self.least
        if not said.text or chance < needed:
            return NOTHING
        return lines_of_turn(turn, said.text), chance
