"""Finding passwords that are plain words, as in "my password is purple otter"."""

import re
from itertools import takewhile

from language.patterns import vocabulary
from language.secrets.spans import WITHHELD, Kind, Span
from language.secrets.topic import WINDOW, Name, Topic, without, words
from language.secrets.values import LINK

_GRAMMAR, _DESCRIPTIONS = vocabulary("secrets", "GRAMMAR"), vocabulary("secrets", "DESCRIPTIONS")
_DESCRIBES, _CHANGED_TO = words("DESCRIPTION_ENDINGS"), words("CHANGED_TO")

_QUOTED = r"[\"“「『'‘`](?P<quoted>[^\"”」』'`\n\[]{2,64})[\"”」』'`]"
_END = rf"(?= ?(?:$|[.,;!?)](?!\w)|[^ -~])|{words('PHRASE_END').pattern})"
_PLAIN = rf"(?P<plain>[a-z][a-z'_.-]{{1,62}}[a-z](?: [a-z\d][\w'-]{{0,30}}){{0,6}}?){_END}"
_AFTER_CHINESE = r"(?<![ -~]) ?(?=[a-z]{6})"  # Where the change of script does for a link.
_GIVEN = re.compile(
    rf"[\"']?(?:(?:{LINK})[ :]*| ?[:=]\s*| (?=[\"“'‘])|{_AFTER_CHINESE})(?:{_QUOTED}|{_PLAIN})",
    re.ASCII,
)
_TO_VALUE = re.compile(rf"{words('TO').pattern} ?(?:{_QUOTED}|{_PLAIN})", re.ASCII)
_FILLER, _TYPED, _VERDICT = (words(name).pattern for name in ("FILLER", "TYPED", "VERDICT"))
_ANSWER = re.compile(
    rf"\s*(?:(?:{_FILLER})[ ,，:.]*){{0,3}}(?:{_QUOTED}|{_PLAIN})"
    rf"(?:[ ,，]*(?:{_FILLER})){{0,3}}[\s.。!?]*",
    re.ASCII,
)
# A word is cited if it stands where no noun of a sentence could, with no article before it.
_CITED = re.compile(
    rf"{_QUOTED}|(?<![!-'*-~])(?:(?<![^ -~])|(?=[a-z]{{7}}))(?P<plain>[a-z_-]{{5,64}})"
    rf"(?:(?=(?P<mine>{words('IS_MINE').pattern})\0)|(?<!s){_END}|(?={_VERDICT}))",
    re.ASCII,
)
_CITES = re.compile(rf"{_TYPED}|{words('ECHOES').pattern}|(?:^|[,.:] |[^ -~] ?|\0 \(?)$", re.ASCII)
_ODD = 9  # Letters in a word that is more likely a password than a part of the talk about one.


def find_phrases(
    said: str, text: str, names: list[Name], topic: Topic | None, role: str
) -> list[Span]:
    found: list[re.Match[str] | None] = []
    names = [name for name in names if name.kind is Kind.PASSWORD and not name.vague]
    for name in names:
        found.append(_GIVEN.match(text, name.end))
        if _CHANGED_TO.search(text, max(0, name.start - WINDOW), name.start):
            found.append(_TO_VALUE.match(text, name.end))
    is_due = False  # Whether this turn is the place for an answer or an echo.
    if topic and topic.kind is Kind.PASSWORD:
        is_due = topic.given and topic.age == 0 and role != "user"
        if topic.asked and role != "assistant" and len(text) < 2 * WINDOW:
            found.append(_ANSWER.fullmatch(text))
            is_due = WITHHELD not in text
    for word in _CITED.finditer(bare := without(names, text)) if names or is_due else ():
        lead = bare[max(0, word.start() - 24) : word.start()]
        is_beside = len(word["plain"] or "") >= _ODD and lead.endswith(("\0 ", "\0 ("))
        # With a capital, it is more likely the customer's name or the label of a button.
        is_meant = word["mine"] or ((is_due or is_beside) and said[slice(*word.span())].islower())
        if is_meant and (word["quoted"] or _CITES.search(lead)):
            found.append(word)
    return [Span(*span, Kind.PASSWORD) for one in found if one and (span := _secret(one))]


def _secret(found: re.Match[str]) -> tuple[int, int] | None:
    if found["quoted"]:
        return found.span("quoted")
    phrase = found["plain"].split()
    start, end = found.span("plain")
    opening = list(takewhile(lambda word: word not in _GRAMMAR, phrase))
    edges = opening[:1] + opening[-1:] if len(opening) < 4 else []  # More make a passphrase.
    if not opening or any(word in _DESCRIPTIONS or _DESCRIBES.search(word) for word in edges):
        return None
    if opening == phrase:
        return start, end
    if found.re is _ANSWER and (len(opening) == 1 or len(phrase) < 4):  # "wife knows it"
        return None
    # One word is a password and then talk. More are a phrase, which may hold any word.
    return start, end if len(opening) > 1 else start + len(opening[0])
