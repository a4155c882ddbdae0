"""Text to keywords, in the same way for what is stored and what is asked.

Postgres's own text search leaves a run of Chinese as one token, so it is done here: Chinese as
single characters and pairs, other words stemmed, and identifiers such as order numbers kept whole.
"""

import re
import unicodedata
from itertools import pairwise, product

import Stemmer

from search.irregular import BASE_FORMS
from search.stop_words import SMALL_TALK, STOP_CHARACTERS, STOP_PAIRS, STOP_WORDS

# Scripts written without spaces between words: Thai, kana and Chinese. Hangul glues on particles.
_UNSPACED = "\u0e00-\u0e7f\u3041-\u30fa\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af"
_LETTERS = rf"[^\W_{_UNSPACED}]+"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|({_LETTERS}(?:[-_]{_LETTERS})*)")
_PART = re.compile(r"\d+|[^\W\d_]+")
_HYPHEN = re.compile("[-_]")
_DASH = re.compile("[\u2010-\u2013\u2212]")
_CONTRACTION = re.compile(r"n['’]t\b|['’](?:s|m|d|re|ve|ll)\b")
_DATE = re.compile(r"\d{4}-\d\d?-\d\d?(?:t\d+)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_CODE = re.compile(r"\d{4}|[a-z]\d")
_LAST_DIGITS = re.compile(r"\d{3,12}$")


def normalise(text: str) -> str:
    """The text without differences of case, width or kind of hyphen."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return _DASH.sub("-", unicodedata.normalize("NFKC", folded))


def keywords(text: str) -> list[str]:
    """The words that carry the text's meaning, in order and with repeats."""
    found: list[str] = []
    for run, word in _TOKEN.findall(_CONTRACTION.sub("", normalise(text))):
        found += _characters_and_pairs(run) if run else _word_and_parts(word)
    return found


def identifiers(text: str) -> set[str]:
    """Order numbers, phone numbers and other codes, in lower case and without hyphens."""
    words = (word for _, word in _TOKEN.findall(normalise(text)) if not _DATE.fullmatch(word))
    return {code for code in map(_joined, words) if len(code) > 2 and _CODE.search(code)}


def is_small_talk(text: str) -> bool:
    """Whether the text is only a greeting, thanks or assent."""
    return not keywords(SMALL_TALK.sub(" ", STOP_PAIRS.sub(" ", normalise(text))))


def endings(identifier: str) -> list[str]:
    """The last three or more digits, by which people refer to a long number."""
    digits = match[0] if (match := _LAST_DIGITS.search(identifier)) else ""
    return [digits[start:] for start in range(len(digits) - 2)]


def names_another(text: str, wanted: set[str]) -> bool:
    """Whether the text names none of the wanted identifiers, but one that looks like them."""
    if not wanted:
        return False
    named = [code for code in identifiers(text) if not _YEAR.fullmatch(code)]
    pairs = list(product(wanted, named))
    if any(one.endswith(other) or other.endswith(one) for one, other in pairs):
        return False
    return any(_alike(one, other) for one, other in pairs)


def _alike(wanted: str, other: str) -> bool:
    """With about as many digits, or more if `wanted` may be only the last of them."""
    more = sum(map(str.isdigit, other)) - sum(map(str.isdigit, wanted))
    return abs(more) <= 1 or (more > 0 and wanted.isdigit())


def _characters_and_pairs(run: str) -> list[str]:
    found = []
    for stretch in STOP_PAIRS.split(run):
        found += [character for character in stretch if character not in STOP_CHARACTERS]
        found += [a + b for a, b in pairwise(stretch) if not {a, b} <= STOP_CHARACTERS]
    return found


def _word_and_parts(word: str) -> list[str]:
    """A compound counts whole and by its parts, so that `KX-4471` meets `kx4471` and `KX 4471`."""
    parts = _PART.findall(word)
    if len(parts) > 1:
        parts = list(dict.fromkeys([_joined(word), *_HYPHEN.split(word), *parts]))
    return [_stem(part) for part in parts if part not in STOP_WORDS]


def _joined(word: str) -> str:
    return _HYPHEN.sub("", word)


def _stem(word: str) -> str:
    word = BASE_FORMS.get(word, word)
    # A stemmer must not be shared between threads, and a new one costs a microsecond.
    return Stemmer.Stemmer("english", 0).stemWord(word) if word.isalpha() else word
