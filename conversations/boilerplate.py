"""What a tenant's bots say to everyone: greetings, disclaimers and invitations to a survey."""

from collections.abc import Collection, Iterable

from conversations.models import StockSentence
from conversations.reading import VISIBLE
from conversations.turns import Turn
from language.caching import BriefCache
from language.statements import both_ends, sentences
from memory.drafts import fingerprint
from tenants.scope import select, select_values

SAMPLE = 400  # Of the tenant's latest messages.
CHATS = 3
SHORTEST = 6  # Characters.

_SAMPLE = f"""
    SELECT session_id, end_user_id, left(body->>'content', 2000) AS text FROM (
        SELECT * FROM {VISIBLE} m WHERE tenant_id = %(tenant)s
        ORDER BY created_at DESC LIMIT {SAMPLE}
    ) latest WHERE role = 'assistant' AND body->>'content' IS NOT NULL
"""
_KNOWN = """
    SELECT fingerprint FROM conversations_stocksentence
    WHERE tenant_id = %(tenant)s AND fingerprint = ANY((SELECT %(wanted)s::uuid[])::uuid[])
"""

_fingerprint = BriefCache(fingerprint)


def stock_among(said: Iterable[str]) -> set[str]:
    wanted = {sentence: _fingerprint(sentence) for sentence in said}
    known = set(select_values(_KNOWN, wanted=list(wanted.values()))) if wanted else set()
    return {sentence for sentence in wanted if wanted[sentence] in known}


def learn_stock(turns: Collection[Turn]) -> set[str]:
    """The bot's sentences among these turns that are said in chat after chat."""
    texts = (both_ends(turn.text) for turn in turns if turn.role == "assistant")
    said = {each.strip() for text in texts for each in sentences(text) if len(each) >= SHORTEST}
    stock, shared = stock_among(said), []
    sample = select(dict[str, str], _SAMPLE) if said - stock else []
    for sentence in said - stock:
        saying_it = [row for row in sample if sentence in row["text"]]
        if len({row["session_id"] for row in saying_it}) >= CHATS:
            stock.add(sentence)
            # What only one customer was told is theirs, and must not outlive their erasure.
            if len({row["end_user_id"] for row in saying_it}) > 1:
                shared.append(StockSentence(fingerprint=fingerprint(sentence)))
    StockSentence.objects.bulk_create(shared, ignore_conflicts=True)
    return stock
