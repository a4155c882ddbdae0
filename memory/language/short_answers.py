"""Short answers, which mean something only beside the bot's question."""

import re

from memory.language.cues import SELF, cue, is_negative, is_question, is_requirement
from memory.language.passwords import asks_for_secret
from memory.language.statements import both_ends, statements
from memory.language.words import content_words, exact_terms, fold

SHORT_ANSWER = 30  # Characters.
LONGEST_QUESTION = 200

_YOURS = re.compile(r"(?:\byour |[你您]的|[你您](?=[是在叫住穿]))(.{1,40})$")
_YES_OR_NO = re.compile(
    r"(?:yes|yeah|yep|no|nope)(?:,? i(?:'m| am| do| have)(?: not|n't)?)?(?=\W*$|[,.!])"
    r"|(?:[是对有]的?|不是|没有|嗯+)(?=\W*$|[，,。！])",
    re.IGNORECASE,
)
_ABOUT_CUSTOMER = re.compile(r"(?:are|do) you |(?:请问)?[你您](?:家里?)?[是对有]")
# These ask about the conversation, and the answer is of no use after it.
_ABOUT_THE_CHAT = cue(
    r"you (?:\w+ing|want|need|wish|mean|see|agree|sure|there|still|ready|ok|okay|able|happy"
    r"|satisfied)|else|other|questions?|this|that|it",
    "需要|想|要|其他|别的|问题|满意|[这那]|是说",
)


def confirmation(text: str, asked: str) -> tuple[str, str] | None:
    """The bot's question about the customer, such as "Are you a member?", and their yes or no."""
    if not (answer := _YES_OR_NO.match(text.strip())):
        return None
    question = last_question(asked)
    folded = fold(question)
    is_personal = _ABOUT_CUSTOMER.match(folded) and not _ABOUT_THE_CHAT.search(folded)
    return (question, answer[0]) if is_personal and not asks_for_secret(question) else None


def matter_asked(text: str, asked: str) -> str:
    """For a bare answer such as "39", what the bot had asked about the customer: "shoe size"."""
    if len(text) > SHORT_ANSWER or SELF.search(fold(text)) or is_negative(text):
        return ""
    matter = _YOURS.search(fold(last_question(asked)))
    return matter_of(matter[1], beside=text) if matter and not is_requirement(text) else ""


def matter_of(text: str, *, beside: str) -> str:
    """What a text is about, without its figures or the words of `beside`."""
    text = fold(text)
    for figure in exact_terms(text):
        text = text.replace(figure, " ")
    words = [word for word in content_words(text) if word not in fold(beside)]
    return (" " if text.isascii() else "").join(words)


def last_question(text: str) -> str:
    """The question that a message ends with, if it does."""
    last = "".join(statements(both_ends(text))[-1:])
    return last if len(last) <= LONGEST_QUESTION and is_question(last) else ""
