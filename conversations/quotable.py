"""The statements of a turn that may be repeated in a summary or a memory."""

from conversations.turns import Turn
from language.secrets import WITHHELD
from language.statements import LONGEST_TURN, own_words, statements


def quotable_statements(text: str) -> list[str]:
    """What the speaker says in their own words, less the statements that gave a secret."""
    return [each for each in _statements(own_words(text)) if WITHHELD not in each]


def is_outdated(words: str, turn: Turn) -> bool:
    """Whether these words of a turn overlap some that are no longer true."""
    return any(
        words in quote or any(part.rstrip(".。") in words for part in statements(quote))
        for quote in turn.outdated
    )


def _statements(text: str) -> list[str]:
    if len(text) <= LONGEST_TURN:
        return statements(text)
    half = LONGEST_TURN // 2
    # The statement at each cut is incomplete, and may have lost its negation.
    return statements(text[:half])[:-1] + statements(text[-half:])[1:]
