"""The statements of a conversation that may be repeated in a summary or a memory."""

from collections.abc import Iterable, Iterator

from conversations.turns import Turn
from memory.cues import PROMISE, SECRET, has_secret, is_promise
from memory.statements import statements
from memory.words import content_words, fold

# Of a longer message, such as a pasted log, only the two ends are read. Search still sees it all.
LONGEST_TURN = 6000


def spoken(turns: Iterable[Turn]) -> Iterator[tuple[Turn, str]]:
    """What the customer said and the bot promised, in order and without passwords."""
    secret_expected = False
    for turn in turns:
        folded = fold(both_ends(turn.text))
        names_secret = bool(SECRET.search(folded))
        if turn.role == "user" or (turn.role == "assistant" and PROMISE.search(folded)):
            said = _statements(turn.text)
            if names_secret or secret_expected:
                said = list(_without_secrets(said, secret_expected))
            yield from ((turn, each) for each in said if turn.role == "user" or is_promise(each))
        secret_expected = names_secret and turn.role == "assistant"


def both_ends(text: str) -> str:
    half = LONGEST_TURN // 2
    return text if len(text) <= LONGEST_TURN else f"{text[:half]}\n{text[-half:]}"


def is_outdated(words: str, turn: Turn) -> bool:
    """Whether these words of a turn overlap a quote that is no longer true."""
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


def _without_secrets(said: list[str], expected: bool) -> Iterator[str]:
    for statement in said:
        # "What is your PIN?" is answered by a few words that hold no cue of their own.
        is_answer = expected and len(content_words(statement)) <= 4
        if not is_answer and not has_secret(statement):
            yield statement
        expected = expected or bool(SECRET.search(fold(statement)))
