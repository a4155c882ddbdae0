"""Deciding what to search for, and searching while the rest of the context is read."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from conversations.llm.query_rewriting import rewrite_query
from conversations.turns import Turn
from language.grammar import is_vague
from language.tokens import clip
from recall.context.request import ContextRequest
from recall.search import Search, allowed_items
from search.embedding import embedder
from search.embedding.kinds import by_words, fitted
from search.retrieval import Found, Hit, Query, start

TOKENS_A_HIT = 25
FEWEST_HITS, MOST_HITS = 64, 200
PREVIOUS_TURN_TOKENS = 60
CARD_DIGITS = 13
LONGEST_ANSWER = 2000  # Characters: more than is searched for.
# Taking a query for small talk leaves more out, so it must be surer.
SMALL_TALK, ABOUT_ME = 0.7, 0.4


@dataclass(frozen=True)
class Searched:
    text: str
    hits: list[Hit]
    degraded: bool
    is_small_talk: bool
    asks_what_is_known: bool
    allowed: Mapping[str, Collection[UUID]]  # What passes the caller's filters, if there are any.


def needs_turns(asked: ContextRequest) -> bool:
    """Whether the search must wait until the session has been read."""
    if not asked.query or asked.rewrite:
        return True
    # Whether a bare number is a card, and must be masked, depends on the question before it.
    return (
        is_vague(asked.query) or sum(map(str.isdigit, asked.query[:LONGEST_ANSWER])) >= CARD_DIGITS
    )


def start_search(
    asked: ContextRequest, end_user_id: UUID | None, query: str, turns: Sequence[Turn]
) -> Callable[[], Searched]:
    """Milvus works on it until the result of this is called."""
    only = allowed_items(
        Search("", metadata=asked.metadata, collection=asked.collection), end_user_id
    )
    if asked.recall == "never" or not query:
        return lambda: Searched(
            "", [], degraded=False, is_small_talk=True, asks_what_is_known=False, allowed=only
        )
    text = _search_text(query, turns, rewrite=asked.rewrite)
    limit = min(MOST_HITS, max(FEWEST_HITS, asked.max_tokens // TOKENS_A_HIT))
    finish = start(Query(text, end_user_id, asked.sources, limit, only=only, rerank=asked.rerank))

    def searched() -> Searched:
        found = finish()
        scores = _kinds(query, found if text == query else None)
        return Searched(
            text,
            found.hits,
            degraded=found.degraded,
            is_small_talk=asked.recall == "auto" and scores["small_talk"] > SMALL_TALK,
            asks_what_is_known=scores["about_me"] > ABOUT_ME,
            allowed=only,
        )

    return searched


def _kinds(query: str, found: Found | None) -> dict[str, float]:
    """The search has embedded the query already, so its meaning costs nothing more."""
    if found is None or found.vector is None:
        return by_words("queries", query)
    return fitted("queries", embedder(found.model)).scores(query, found.vector)


def _search_text(query: str, turns: Sequence[Turn], *, rewrite: bool) -> str:
    earlier = [turn for turn in turns if turn.text and turn.role != "tool" and turn.text != query]
    if rewrite and (rewritten := rewrite_query(query, earlier)) != query:
        return rewritten
    if is_vague(query):
        return " ".join([query, *(clip(t.text, PREVIOUS_TURN_TOKENS) for t in earlier[:-3:-1])])
    return query
