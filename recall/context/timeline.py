"""Which of a search's results earn a place in the timeline, and in what order of claim."""

from collections.abc import Iterator, Sequence

from conversations.turns import Turn
from language.keywords import keywords
from language.references import names_another, references
from language.tokens import clip
from memory.records import MemoryRecord
from recall import excerpts
from recall.context.chances import chance_among, form_of
from recall.context.request import ContextRequest
from recall.context.searching import Searched
from recall.lines import LIKELY, Line, line_of_memory, lines_of_turn
from recall.notes import Section, Wanted
from recall.results import Result

LEAST = 0.008  # A line with less chance of being needed is left out, whatever the budget.
IDLE, LEAST_IDLE = 0.15, 3  # Words worth less than the first need so many times that chance.
RISK = 0.015  # The chance that a line is both needed and overtaken, above which its sequel is told.
USUAL_TOKENS, OVERHEAD = 24, 16  # Of a line. A longer one must be likelier, to have the same claim.
TOOL_TOKENS = 150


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
    wants_all = asked.recall == "always" or searched.asks_what_is_known
    if not (wants_all or any(each.hit.relevant for each in results)):
        return []

    found: dict[str, Wanted] = {}
    for result, lines, chance in _told(results, searched, asked.limit, 0 if wants_all else LEAST):
        value = chance * (USUAL_TOKENS + OVERHEAD) / (sum(line.tokens for line in lines) + OVERHEAD)
        wanted = Wanted(Section.TIMELINE, lines, result, value, min(LIKELY, RISK / chance))
        found.setdefault(lines[0].about + lines[0].text, wanted)
    return sorted(found.values(), key=lambda each: -each.value)


def _told(
    results: Sequence[Result], searched: Searched, limit: int, least: float
) -> Iterator[tuple[Result, list[Line], float]]:
    """Each result's lines and their chance. A quoted memory is told with the words around it."""
    chance_of = chance_among([each.hit for each in results])
    turns = {each.item.id: each for each in results if isinstance(each.item, Turn)}
    texts = {(r.item.session_id, r.item.position): r.item.text for r in turns.values()}
    stock = excerpts.stock_in([each.item for each in turns.values()])
    wanted, done = frozenset(keywords(searched.text)), set()

    for result in results:
        if not result.hit.relevant and chance_of(result.hit, form_of(remembered=True)) < least:
            continue
        source = result
        if isinstance(result.item, MemoryRecord):
            line = line_of_memory(result.item, result.excerpt)
            if line.message_id not in turns:
                form = form_of(idle=1 - result.item.importance, remembered=True)
                chance = chance_of(result.hit, form)
                if line.message_id:
                    is_told = chance >= least
                else:
                    limit -= 1
                    is_told = limit >= 0 and (result.hit.relevant or chance >= least)
                if is_told:
                    yield result, [line], chance
                continue
            source = turns[line.message_id]
        if (turn := source.item).id in done:
            continue
        done.add(turn.id)
        is_person = turn.role == "user" or (turn.role == "assistant" and "name" in turn.body)
        if is_person:
            said = excerpts.of_person(turn, source.excerpt, wanted, stock)
        elif not result.hit.relevant:
            continue
        elif turn.role == "tool":
            said = excerpts.Excerpt(clip(source.excerpt, TOOL_TOKENS))
        else:
            heard = texts.get((turn.session_id, turn.position - 1), "")
            said = excerpts.of_bot(turn, source.excerpt, wanted, stock, heard)
        form = form_of(
            idle=1 - said.worth, asks=said.asks, remembered=bool(turn.quotes), bot=not is_person
        )
        chance = max(chance_of(each.hit, form) for each in (result, source))
        needed = least * LEAST_IDLE if said.worth < IDLE else least
        if said.text and chance >= needed and (lines := lines_of_turn(turn, said.text)):
            yield result, lines, chance
