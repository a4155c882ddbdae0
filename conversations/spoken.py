"""The statements of a conversation that may be repeated in a summary or a memory."""

from collections.abc import Iterator, Sequence

from conversations.turns import Turn
from memory.cues import SECRET, has_secret
from memory.statements import statements
from memory.words import content_words, fold

# Of a longer message, such as a pasted log, only the two ends are read. Search still sees it all.
LONGEST_TURN = 6000


def spoken(turns: Sequence[Turn]) -> Iterator[tuple[Turn, str]]:
    """What the customer and the bot said, in order and without passwords."""
    secret_expected = False
    for turn in turns:
        if turn.role not in ("user", "assistant"):
            continue
        if not secret_expected and not SECRET.search(fold(turn.text)):
            yield from ((turn, statement) for statement in _both_ends(turn.text))
            continue
        for statement in _both_ends(turn.text):
            # "What is your PIN?" is answered by a few words that hold no cue of their own.
            is_answer = secret_expected and _is_bare(statement)
            if not is_answer and not has_secret(statement):
                yield turn, statement
            secret_expected = secret_expected or bool(SECRET.search(fold(statement)))
        secret_expected = turn.role == "assistant" and bool(SECRET.search(fold(turn.text)))


def _both_ends(text: str) -> list[str]:
    if len(text) <= LONGEST_TURN:
        return statements(text)
    half = LONGEST_TURN // 2
    # The statement at each cut is incomplete, and may have lost its negation.
    return statements(text[:half])[:-1] + statements(text[-half:])[1:]


def _is_bare(statement: str) -> bool:
    return len(content_words(statement)) <= 4
