"""What the form of a text shows: that it denies, asks, points or speaks of someone else."""

from language.folding import fold
from language.patterns import pattern
from language.words import content_words, exact_terms, stems_of

NEGATION = pattern("grammar", "NEGATION")
CONDITION = pattern("grammar", "CONDITION")
CHANGE = pattern("grammar", "CHANGE")
NOWADAYS = pattern("grammar", "NOWADAYS")  # A weaker sign of change.
LIKING = pattern("grammar", "LIKING")
FORGETTING = pattern("grammar", "FORGETTING")
KEEPING = pattern("grammar", "KEEPING")
OF_RECORDS = pattern("grammar", "OF_RECORDS")
HESITATION = pattern("grammar", "HESITATION")
SAID = pattern("grammar", "SAID")
REPORTED = pattern("grammar", "REPORTED")
SELF = pattern("grammar", "SELF")
SOMEONE = pattern("grammar", "SOMEONE")
THIRD_PERSON = pattern("grammar", "THIRD_PERSON")
_QUESTION = pattern("grammar", "QUESTION")
_POINTER = pattern("grammar", "POINTER")
_SUBJECT = pattern("grammar", "SUBJECT")
_SPEAKER = pattern("grammar", "SPEAKER")


def is_negative(text: str) -> bool:
    return bool(NEGATION.search(fold(text)))


def is_question(text: str) -> bool:
    return bool(_QUESTION.search(fold(text)))


def is_vague(text: str) -> bool:
    """Whether a text points at something said before it, and names too little to stand alone."""
    if not _POINTER.search(fold(text)) or any(len(term) > 3 for term in exact_terms(text)):
        return False
    return sum(2 if word.isascii() else 1 for word in content_words(text)) <= 6


def subject_of(clause: str) -> frozenset[str]:
    """The stems of whom or what a clause is about. None for the speaker, or if it does not say."""
    folded = fold(clause)
    if someone := SOMEONE.findall(folded):
        return stems_of(" ".join(someone))
    found = _SUBJECT.match(folded)
    named = found[found.lastindex or 0] if found else ""
    if THIRD_PERSON.search(named):
        return frozenset({named.strip()})
    return frozenset() if _SPEAKER.search(named) else stems_of(named)


def speaks_of_forgetting(text: str) -> bool:
    """As "delete that" does, and "never delete that" does not."""
    return bool(FORGETTING.search(KEEPING.sub(",", fold(text))))
