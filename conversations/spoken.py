"""The statements of a conversation that may be repeated in a summary or a memory."""

from collections.abc import Iterable, Iterator

from conversations.turns import Turn
from memory.cues import PROMISE, SECRET, has_secret, is_promise, is_requirement
from memory.statements import statements
from memory.words import content_words, fold

# Of a longer message, such as a pasted log, only the two ends are read. Search still sees it all.
LONGEST_TURN = 6000

Exchange = tuple[Turn, str]


def exchanges(turns: Iterable[Turn], before: Turn | None = None) -> Iterator[Exchange]:
    """Each turn, with the bot's words that it answers if it is the customer's."""
    for turn in turns:
        asked = before.text if before and before.role == "assistant" else ""
        yield turn, asked if turn.role == "user" else ""
        before = turn


def spoken(role: str, text: str, asked: str) -> list[str]:
    """What the customer says in a turn, or the bot promises, without passwords."""
    folded = fold(both_ends(text))
    if role != "user" and not (role == "assistant" and PROMISE.search(folded)):
        return []
    said = _statements(text)
    if SECRET.search(folded) or asks_for_secret(asked):
        withheld = set(secrets_among(said, asked))
        said = [statement for statement in said if statement not in withheld]
    return [statement for statement in said if role == "user" or is_promise(statement)]


def asks_for_secret(text: str) -> bool:
    return bool(SECRET.search(fold(both_ends(text))))


def secrets_among(said: Iterable[str], asked: str) -> Iterator[str]:
    expected = asks_for_secret(asked)
    for statement in said:
        # "What is your PIN?" is answered by a few words that hold no cue of their own.
        words = content_words(statement) if expected else []
        is_answer = len(words) <= 4 and any(word.isascii() for word in words)
        if has_secret(statement) or (is_answer and not is_requirement(statement)):
            yield statement
        elif asks_for_secret(statement):
            expected = True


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
