"""Whether a message asks to have something forgotten. It goes by words alone, and so is quick."""

from typing import NamedTuple

from conversations.quotable import quotable_statements
from language.folding import fold
from language.grammar import KEEPING, REPORTED, speaks_of_forgetting
from language.statements import both_ends, own_words
from search.embedding.kinds import by_words

# What is hidden stays hidden, so the classifier is heard only if the form shows a sign too: a verb
# such as "delete", or words such as "what I told you". It must be surer with one than with both.
WITH_ONE_SIGN, WITH_BOTH = 0.65, 0.45
DOUBTFUL, SURE, CERTAIN = 0.2, 0.55, 0.9


class Request(NamedTuple):
    words: list[str]  # The statements that ask.
    is_outright: bool  # If not, it counts only beside something plainly private.


def request_in(message: str) -> Request | None:
    text = both_ends(own_words(message))
    has_verb, looks_back = speaks_of_forgetting(text), REPORTED.search(fold(text))
    if not has_verb and (not looks_back or KEEPING.search(fold(text))):
        return None

    # "That is my business. Scrub it." is a request only as a whole. But a long message can add up
    # to one that no part of it comes near, so both count.
    whole, said = _chance(text), {each: _chance(each) for each in quotable_statements(text)}
    outright = {each: chance for each, chance in said.items() if speaks_of_forgetting(each)}
    is_certain = max(outright.values(), default=0) > CERTAIN and whole > DOUBTFUL
    least = WITH_BOTH if has_verb and looks_back else WITH_ONE_SIGN
    if not said or not (is_certain or (whole + max(said.values())) / 2 > least):
        return None
    likeliest = max(outright or said, key=said.__getitem__)
    words = [each for each, chance in said.items() if chance > SURE or each == likeliest]
    return Request(words, is_outright=is_certain or (bool(outright) and whole > SURE))


def _chance(text: str) -> float:
    return by_words("requests", text)["forget"]
