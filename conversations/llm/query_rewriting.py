"""Having the model turn a vague query into one that can be searched alone."""

import logging
from collections.abc import Sequence

from django.conf import settings

from conversations import llm
from conversations.llm.errors import ModelError
from conversations.llm.replies import Reply
from conversations.llm.transcript import shown
from conversations.turns import Turn
from language.tokens import clip
from language.topics import topics_in
from tenants.scope import current_tenant

logger = logging.getLogger(__name__)

RECENT_TURNS = 4
TEXT_TOKENS = 200
LONGEST_WAIT = 10  # In seconds. A customer is waiting for the bot's answer.

INSTRUCTIONS = """\
Rewrite `query`, a customer's latest words in a support chat, as a search query that can be \
understood alone. Replace "it", "that one" and the like with what they mean in `messages`. Keep \
the customer's language, and keep names, numbers and identifiers exact. Do not answer it."""


class Rewritten(Reply):
    query: str


def rewrite_query(query: str, turns: Sequence[Turn]) -> str:
    """The query made whole from the latest turns, or as it was if the model cannot help."""
    recent = [turn for turn in turns if turn.text][-RECENT_TURNS:]
    messages = [each | {"text": _excerpt(each["text"])} for each in map(shown, recent)]
    if not (llm.configured() and messages) or llm.obstacle():
        return query
    try:
        reply = llm.ask(
            Rewritten,
            INSTRUCTIONS,
            {"messages": messages, "query": _excerpt(query)},
            purpose="rewriting",
            timeout=min(settings.LLM_TIMEOUT, LONGEST_WAIT),
        )
    except ModelError as error:
        logger.warning("A query was searched without rewriting. %s", str(error))
        return query
    return clip(reply.query, TEXT_TOKENS) or query


def _excerpt(text: str) -> str:
    return topics_in(current_tenant().never_remember).cut_from(clip(text, TEXT_TOKENS))
