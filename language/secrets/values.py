"""Finding the passwords and codes that hold a digit or a symbol.

The less a value looks like a secret, the more plainly the words around it must call it one.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from language.patterns import pattern
from language.secrets.spans import WITHHELD, Kind, Span
from language.secrets.tokens import Looks, looks, span_of, tokens_in
from language.secrets.topic import WINDOW, Name, Topic, without, words

LINK = words("LINK").pattern
_ANY_LINK = f"{LINK}|{words('LOOSE_LINK').pattern}"
_DIRECT = re.compile(rf"[\"']?(?:{_ANY_LINK})?[\s:=,，.#>\"'“‘「『(（*`-]{{0,6}}", re.ASCII)
_OWN_VALUE = re.compile(rf"{_DIRECT.pattern}(?:\0|\*{{3}}|[!-~]{{0,32}}\d)", re.ASCII)
_AND = re.compile(rf"[\s,，]{{0,3}}(?:{pattern('long_numbers', 'LIST').pattern})? ?")
_LINK_BACK = re.compile(rf"[\"'”」]?(?:{words('LINK_BACK').pattern})", re.ASCII)
_LEADS, _TYPED, _VERDICT, _COUNTED = map(words, ("LEADS", "TYPED", "VERDICT", "COUNTED"))
_OTHER_BEFORE, _OTHER_BEHIND, _LABEL = map(words, ("OTHER_BEFORE", "OTHER_BEHIND", "LABEL"))
_LOGS_IN_WITH = words("LOGS_IN_WITH")

_SENTENCE_END = re.compile(r"[.?!]\s|[。？！\n]")
_PAUSE = re.compile(r"[,.;!?，。；！？\n]")
_CLAUSE_END = re.compile(rf" ?(?:$|{_PAUSE.pattern})")
_CITED = re.compile(f"{_CLAUSE_END.pattern}|{_VERDICT.pattern}", re.ASCII)
_BRIEF = 48  # Characters of a turn that is an answer and little else.
_NEAR = 8  # Characters between a name and a value that need not be understood.


def is_something_else(text: str, start: int, end: int) -> bool:
    """Whether the words beside a value make it an order, a price, a year or the like."""
    lead = text[max(0, start - 32) : start].rstrip("\"'“「")
    return bool(_OTHER_BEFORE.search(lead) or _OTHER_BEHIND.match(text, end))


def find_values(
    said: str, text: str, names: list[Name], topic: Topic | None, role: str, earlier: Sequence[str]
) -> Iterator[Span]:
    """`text` is what was `said`, folded. The `earlier` turns are folded and masked."""
    bare = without(names, text)
    answers: list[tuple[Looks, Span]] = []
    last = None  # The latest value that has a name.
    is_answered = WITHHELD in text  # Masking again must find nothing more.
    for start, end in tokens_in(bare):
        token = said[start:end]
        place = bisect_right(names, start, key=lambda name: name.start)
        before, behind = names[max(0, place - 1) : place], names[place : place + 1]
        if name := _named(token, bare, start, end, before, behind, is_answered):
            is_answered = True
            yield (last := span_of(token, start, end, name.kind))
        elif last and _is_another(last, token, bare, start, end):
            yield (last := Span(start, end, last.kind))
        elif topic and (fit := _expected(token, bare, start, end, topic, role)):
            was_kept = any(text[start:end] in turn for turn in earlier)
            if not was_kept:
                answers.append((fit, span_of(token, start, end, topic.kind)))
    likely = [span for fit, span in answers if fit >= Looks.LIKELY]
    spans = likely if likely or is_answered else [span for _, span in answers]
    if not (topic and topic.among_others):
        yield from spans
    elif not is_answered:
        yield from spans[-1:]


def _named(
    token: str,
    text: str,
    start: int,
    end: int,
    before: list[Name],
    behind: list[Name],
    is_answered: bool,
) -> Name | None:
    """The name in this turn that a token is the value of."""
    lead = text[max(0, start - 24) : start]
    is_labelled = (before or behind) and _LABEL.search(lead)
    for name in before:
        if start - name.end > WINDOW or not (fit := looks(token, name.kind)):
            continue
        gap = text[name.end : start]
        if not name.vague and _DIRECT.fullmatch(gap):
            is_plain = len(token) > 3 and gap.strip() not in (",", "，", ".")
            if is_plain or not _OTHER_BEHIND.match(text, end):
                return name
        is_near = len(gap) < _NEAR and not (name.vague or _PAUSE.search(gap))
        if is_labelled and not is_near and span_of(token, start, end, name.kind).start == start:
            needed = Looks.UNMISTAKABLE
        elif name.is_login:  # What follows it may be a user's name.
            needed = Looks.LIKELY if _LOGS_IN_WITH.search(lead) else Looks.UNMISTAKABLE
        elif name.vague:
            is_led = token.isdigit() and (_DIRECT.fullmatch(gap) or _LEADS.search(lead))
            needed = Looks.POSSIBLE if is_led else Looks.LIKELY
        elif _LEADS.search(lead):
            needed = Looks.POSSIBLE
        elif name.is_lacking:
            needed = Looks.LIKELY if token.isdigit() else Looks.UNMISTAKABLE
        elif is_answered:
            needed = Looks.UNMISTAKABLE if _SENTENCE_END.search(gap) else Looks.LIKELY
        else:  # The name still waits for its value.
            is_last = name.kind is not Kind.PASSWORD and _CLAUSE_END.match(text, end)
            is_close = is_near or (is_last and not _SENTENCE_END.search(gap))
            needed = Looks.POSSIBLE if token.isdigit() and is_close else Looks.LIKELY
        if fit >= needed and not is_something_else(text, start, end):
            return name
    for name in behind:
        if name.start - end > WINDOW or (fit := looks(token, name.kind)) < Looks.POSSIBLE:
            continue
        if _LINK_BACK.fullmatch(text, end, name.start) or _TYPED.search(lead):
            is_sure = not name.vague or (token.isdigit() and not name.is_login)
            needed = Looks.POSSIBLE if is_sure else Looks.LIKELY
        elif is_labelled or name.is_login or name.is_lacking or _OWN_VALUE.match(text, name.end):
            needed = Looks.UNMISTAKABLE
        else:  # What opens talk of a password is more often a device or a user's name.
            is_cited = name.kind is not Kind.PASSWORD or _CITED.match(text, end)
            needed = Looks.LIKELY if is_cited else Looks.UNMISTAKABLE
        if fit >= needed and not is_something_else(text, start, end):
            return name
    return None


def _is_another(last: Span, token: str, text: str, start: int, end: int) -> bool:
    """Whether a token goes on with a list of secrets, as backup codes are given."""
    is_alike = abs(last.end - last.start - len(token)) < 2 and looks(token, last.kind)
    is_next = is_alike and _AND.fullmatch(text, last.end, start)
    return bool(is_next) and not is_something_else(text, start, end)


def _expected(token: str, text: str, start: int, end: int, topic: Topic, role: str) -> Looks:
    """How well a token fits as the answer to an earlier question, or as the echo of one."""
    fit = looks(token, topic.kind)
    if not fit or is_something_else(text, start, end):
        return Looks.UNLIKE
    if fit is Looks.BARELY:
        return fit if topic.asked and topic.age == 0 and text.strip() == token else Looks.UNLIKE
    lead = text[max(0, start - 24) : start]
    is_fresh = topic.given and topic.age < 2
    is_led, is_last = bool(_LEADS.search(lead)), bool(_CLAUSE_END.match(text, end))
    if is_fresh and (_TYPED.search(lead) or _VERDICT.match(text, end)):
        return fit
    is_free = not _LABEL.search(lead)
    if is_fresh and role != "user":  # An echo, unless it counts something.
        is_taken = fit >= Looks.LIKELY or (is_free and not _COUNTED.match(text, end))
    elif role == "assistant" or not (is_free or topic.asked):
        is_taken = fit >= (Looks.LIKELY if is_free else Looks.UNMISTAKABLE)
    elif topic.asked:
        is_taken = fit >= Looks.LIKELY or len(text) < _BRIEF or is_last or is_led
    elif token.isdigit() and (role or fit < Looks.LIKELY):  # Unasked, as likely an order's.
        is_alone = len(text) <= 20 and (is_last or fit >= Looks.LIKELY)
        is_taken = is_alone or (is_led and not topic.given and topic.age == 0)
    else:
        is_taken = fit >= Looks.LIKELY
    return fit if is_taken else Looks.UNLIKE
