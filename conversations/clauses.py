"""Memories without a language model: the customer's own informative statements."""

from collections.abc import Sequence
from datetime import tzinfo

from memory.actions import Draft

from conversations.turns import Turn
from memory.cues import classify, has_secret, is_negative, is_question
from memory.models import Speaker
from memory.statements import statements
from memory.words import content_words, exact_terms

__all__ = ["exact_terms", "has_secret", "is_negative", "propose"]


def propose(turns: Sequence[Turn], zone: tzinfo) -> list[Draft]:
    drafts = []
    for turn in turns:
        for statement in statements(turn.text) if turn.role == "user" else ():
            if (
                content_words(statement)
                and not is_question(statement)
                and not has_secret(statement)
            ):
                type, importance = classify(statement)
                drafts.append(
                    Draft(
                        content=statement,
                        type=type,
                        importance=importance,
                        speaker=Speaker.CUSTOMER,
                        said_at=turn.created_at,
                        citations={turn.id: statement},
                    )
                )
    return drafts
