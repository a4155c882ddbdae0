"""Deciding what to search for, and searching while the rest of the context is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from bots.context.notes import is_bare
from bots.context.request import ContextRequest
from bots.records import MemoryRecord, latest_memories, standing_memories
from bots.results import Loaded, Result, latest_first, load
from bots.search import PERSONAL
from conversations.llm.query_rewriting import rewrite_query
from conversations.turns import Turn
from documents.citations import chunk_ids
from memory.graph.context import paths_for_context
from memory.graph.paths import Path
from memory.language.cues import asks_to_recall, is_vague, says_nothing
from memory.models import MemoryType
from search.keywords import identifiers
from search.models import Source
from search.retrieval import Found, Hit, Query, start
from search.tokens import clip

HITS = 9  # Beyond the limit on memories: room for messages, documents and what is shown already.
FEWEST = 3  # How many come, however weak, when the customer asks what is remembered.
NEAR_BEST = 0.55  # Beside a clear answer, what scores under this share of it is noise.
LATEST_TASKS = 3
PREVIOUS_TURN_TOKENS = 60
CARD_DIGITS = 13
LONGEST_ANSWER = 2000  # Characters: more than is searched for.


@dataclass
class Recalled:
    standing: list[MemoryRecord]
    results: list[Result] = field(default_factory=list)
    latest: list[MemoryRecord] = field(default_factory=list)  # Brought by recency, not by search.
    paths: list[Path] = field(default_factory=list)
    memories: dict[UUID, MemoryRecord] = field(default_factory=dict)  # These, and their rivals.
    degraded: bool = False


def needs_turns(asked: ContextRequest) -> bool:
    """Whether the search must wait until the session has been read."""
    if not asked.query or asked.rewrite:
        return True
    # Whether a bare number is a card, and must be masked, depends on the question before it.
    return (
        is_vague(asked.query) or sum(map(str.isdigit, asked.query[:LONGEST_ANSWER])) >= CARD_DIGITS
    )


def start_recall(
    asked: ContextRequest, end_user_id: UUID | None, query: str, turns: Sequence[Turn]
) -> Callable[[], Recalled]:
    """Begin the search. Milvus works on it until the result of this is called."""
    wanted = asked.recall == "always" or (asked.recall == "auto" and not says_nothing(query))
    text = _search_text(query, turns, rewrite=asked.rewrite) if wanted and query else ""
    found = _start_search(asked, end_user_id, text) if text else lambda: Found([], degraded=False)
    # "What did I say last time?" resembles no memory, yet any is a better answer than none.
    eager = asked.recall == "always" or (wanted and asks_to_recall(query))
    eager = eager and not identifiers(query)
    opening = not query and asked.recall != "never"

    def finish() -> Recalled:
        recalled = Recalled(standing_memories(end_user_id))
        if Source.MEMORIES in asked.sources and (eager or opening):
            recalled.latest = latest_memories(end_user_id, [MemoryType.TASK], LATEST_TASKS)
        if Source.MEMORIES in asked.sources and opening:
            profile: list[str] = [MemoryType.PREFERENCE, MemoryType.FACT, MemoryType.EVENT]
            recalled.latest += latest_memories(end_user_id, profile, asked.limit)
        if text:
            recalled.paths = paths_for_context(text, end_user_id)
        answer = found()
        unconditional = 0 if not eager else asked.limit if asked.recall == "always" else FEWEST
        loaded = _load_best(answer.hits, query, recalled, unconditional)
        recalled.results = latest_first(loaded, add_missing=Source.MEMORIES in asked.sources)
        recalled.memories, recalled.degraded = loaded.memories, answer.degraded
        return recalled

    return finish


def _load_best(hits: Sequence[Hit], query: str, recalled: Recalled, unconditional: int) -> Loaded:
    """Read the relevant hits, the answers that follow them, and a number of the first anyway."""
    standing = {memory.id for memory in recalled.standing}
    others = [hit for hit in hits if hit.item_id not in standing and hit.source in PERSONAL]
    # The query may itself be in the log by now, and is no measure of a good answer.
    best = max((hit.score for hit in hits if hit.text != query), default=0)
    strong = [hit for hit in hits if hit.score >= NEAR_BEST * best]
    relevant = {hit.item_id for hit in strong if hit.relevant}
    kept = relevant | {hit.item_id for hit in others[:unconditional]}
    # Beside the order that was asked for, a short message may well be about another.
    maybe = strong if relevant and not identifiers(query) else []
    short = {hit.item_id for hit in maybe if hit.source == Source.MESSAGES and is_bare(hit.text)}

    wanted = [hit for hit in hits if hit.item_id in kept or hit.item_id in short]
    loaded = load(wanted, known=[*recalled.standing, *recalled.latest])
    kept |= _answers_after(relevant, loaded.results)
    loaded.results = [result for result in loaded.results if result.hit.item_id in kept]
    return loaded


def _answers_after(relevant: set[UUID], results: Sequence[Result]) -> set[UUID]:
    """What the customer replied when the bot asked back. "The AX3000" resembles no query."""
    messages = [result.item for result in results if result.hit.source == Source.MESSAGES]
    places = {(each.session_id, each.position) for each in messages if each.id in relevant}
    answers = set()
    for message in sorted(messages, key=lambda each: each.position):
        exchange = {(message.session_id, message.position - back) for back in (1, 2)}
        if message.asked and exchange & places:
            places.add((message.session_id, message.position))
            answers.add(message.id)
    return answers


def _search_text(query: str, turns: Sequence[Turn], *, rewrite: bool) -> str:
    earlier = [turn for turn in turns if turn.text and turn.role != "tool" and turn.text != query]
    if rewrite and (rewritten := rewrite_query(query, earlier)) != query:
        return rewritten
    if is_vague(query):
        return " ".join([query, *(clip(t.text, PREVIOUS_TURN_TOKENS) for t in earlier[:-3:-1])])
    return query


def _start_search(
    asked: ContextRequest, end_user_id: UUID | None, text: str
) -> Callable[[], Found]:
    only: dict[str, list[UUID]] = {}
    if asked.collection is not None:
        only[Source.DOCUMENTS] = chunk_ids(asked.collection)
    limit = asked.limit + HITS
    return start(Query(text, end_user_id, asked.sources, limit, only=only, rerank=asked.rerank))
