"""What a clause asserts, reduced to sets of words that can be compared."""

import re
from dataclasses import dataclass
from functools import lru_cache

from memory.cues import CHANGE, NEGATION, cue, is_question
from memory.statements import statements
from memory.words import content_words, exact_terms, fold
from search.keywords import identifiers, keywords

LONGEST_TEXT = 1500  # Characters read of each side, so that a comparison takes bounded time.

_BREAK = re.compile(r"，|,(?!\d)| but | and (?=not )|但是?|而(?=是|不)")
# What stands between a matter and its value.
_LINK = cue(
    r"is|are|am|was|i'm|be|in|at|by|via|(?<=live )on|prefers?|(?:moved?|changed?|switched) (?:\w+ ){0,3}?to",
    "[改换变搬][成为到在用去]|[是在为叫用到]|[:=]",
)
# A statement that has one of these is about something else than a statement that has not.
_QUALIFIER = cue(
    "wife|husband|partner|son|daughter|mother|mom|mum|father|dad|aunt|uncle|sister|brother|friend"
    "|boss|before|after|minimum|least|work|office|billing|weekends?|weekdays?",
    "老婆|妻子|太太|老公|丈夫|儿子|女儿|孩子|[妈爸姨姑叔舅姐妹哥弟]|朋友|同事|[以之点][前后]|最低|至少|公司|办公|周末|工作日",
)
_AGAINST = cue("hates?|dislikes?|quit|stopped", "讨厌|戒")
_LIMIT = cue(
    r"no more than|(?:not|can't|cannot) exceed|at most|up to|max\w*", "不能?超过|最多|上限|以内"
)
# Words of attitude and degree, which are no part of the matter.
_STANCE = cue(
    r"fine|ok|okay|can|may|please|like[sd]?|loves?|wants?|prefers?|happy|feel free|welcome",
    "可以|没问题|请|喜欢|爱|想|要|能|接受|方便",
)
_HEDGE = cue(
    "customer|user|around|roughly|currently|ever|always|make|turns out|years? old",
    "客户|用户|大概|左右|以后|目前|再",
)
_HOME = cue(r"liv(?:e|es|ing)|home|reside\w*", "家住|居住|住|(?<![一这那商])家(?=[在搬])")
_MOVED_HOME = re.compile(
    r"^(?:(?:i|we)(?:'ve| have| just| recently)* )?(?=moved)|^(?:我们?)?(?:已经|刚|最近)?(?=搬)"
)
_CALL = cue(r"(?:phone |telephone )?call(?:s|ing)?|phone(?= me)|ring", "打电话|来电|电话联系")
_WORDINGS = {"home": "home live moved 住 家 搬", "phone": "phone call ring 电话"}
# Of these there can be many, so a second one takes nothing from the first.
_ADDS = cue(
    r"also|too|another|second|as well|allerg\w+|likes?|loves?|enjoys?|interested|bought|ordered|paid"
    r"|visited|went|spent|received|returned|(?:order|ticket|invoice|tracking)(?: number| id)?(?= is)",
    "也|还[有要想]|另|又|第二|过敏|(?<!最)喜欢|买了|订了|去[了过]|付了|花了|单号",
)
# Of these there is one at a time, whatever kind of word its value is.
_SINGLE = cue(
    r"favou?rite|prefer\w*|colou?r|size|plan|tier|level|status|name|address|language|method|email|job",
    "最[喜爱]|首选|颜色|尺码|套餐|等级|状态|名字|地址|语言|方式|邮箱|抬头|职业|[在到叫]",
)
_WHEN = cue(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?|today|tomorrow|mornings?|afternoons?|evenings?"
    "|january|february|march|april|june|july|august|september|october|november|december"
    r"|\d{4}-\d\d-\d\d",
    "(?:周|星期|礼拜)[一二三四五六日天]|[今明后]天|[上下]午|[早晚]上",
)
_NUMBERED = re.compile(r"(?:order|ticket|invoice|room|item|#|单|房间) ?(\d+)")
_AMOUNT = re.compile(r"([$€£¥]?)(\d[\d,]*(?:\.\d+)?)([kmw万千]?)([元块]?)")
_SCALE = {"": 1, "k": 1e3, "千": 1e3, "w": 1e4, "万": 1e4, "m": 1e6}


@dataclass(frozen=True)
class Claim:
    topic: frozenset[str]  # Every word but the figures.
    subject: frozenset[str]  # The words before the link, as in "the office | is in Braga".
    value: frozenset[str]  # Those after it.
    figures: frozenset[tuple[str, float | str]]  # Numbers and times, each with its kind.
    codes: frozenset[str]  # Identifiers that say which thing is meant.
    qualifiers: frozenset[str]
    negative: bool
    stance: bool
    changes: bool
    adds: bool
    single: bool


@lru_cache(maxsize=256)  # One statement is compared with many in a row.
def claims(text: str) -> tuple[Claim, ...]:
    parts = (
        part.strip() for each in statements(text[:LONGEST_TEXT]) for part in _BREAK.split(each)
    )
    changes = bool(CHANGE.search(fold(text[:LONGEST_TEXT])))
    return tuple(
        _claim(part, changes) for part in parts if part and (changes or not is_question(part))
    )


def other_words_for(text: str) -> list[str]:
    """Keywords under which the same matter may have been stated, beside the text's own."""
    topic = {word for claim in claims(text) for word in claim.topic}
    return keywords(" ".join(words for matter, words in _WORDINGS.items() if matter in topic))


def _claim(clause: str, changes: bool) -> Claim:
    folded = _LIMIT.sub(" ", fold(clause))
    plain = _CALL.sub(" phone ", _HOME.sub(" home ", _MOVED_HOME.sub(" home ", folded)))
    link = _LINK.search(plain)
    before, after = (plain[: link.start()], plain[link.end() :]) if link else (plain, "")
    codes = {code for code in identifiers(before) if not _AMOUNT.fullmatch(code)}
    codes.update(_NUMBERED.findall(before))
    terms = [term for term in exact_terms(folded) if not {term, *identifiers(term)} & codes]
    figures = {_figure(term) for term in terms if not _WHEN.fullmatch(term)}
    figures |= {("when", when.removesuffix("s")) for when in _WHEN.findall(folded)}
    subject, value = _words(before), _words(after)
    named = link is not None and any(term.istitle() for term in exact_terms(clause))
    return Claim(
        topic=_words(plain),
        subject=subject,
        value=value,
        figures=frozenset(figures),
        codes=frozenset(codes),
        qualifiers=frozenset(word.removesuffix("s") for word in _QUALIFIER.findall(folded)),
        negative=bool(NEGATION.search(folded) or _AGAINST.search(folded)),
        stance=bool(_STANCE.search(folded)),
        changes=changes,
        adds=bool(_ADDS.search(folded)),
        single=named or bool(_SINGLE.search(folded)),
    )


def _words(text: str) -> frozenset[str]:
    for term in exact_terms(text):
        text = text.replace(term, " ", 1)
    for noise in (_WHEN, CHANGE, _HEDGE, _AGAINST, _STANCE):
        text = noise.sub(" ", text)
    words = (word for word in content_words(text) if not NEGATION.fullmatch(word))
    return frozenset(keywords(" ".join(words)))


def _figure(term: str) -> tuple[str, float | str]:
    """A term's kind and value, such that 200k, $200,000 and 20万 are one figure."""
    if match := _AMOUNT.fullmatch(term):
        currency, digits, scale, yuan = match.groups()
        number = float(digits.replace(",", "")) * _SCALE[scale]
        return "sum" if currency or scale or yuan else "", number
    if match := re.fullmatch(r"(\d+)(\D+)", term):
        return re.sub("[ap]m|点", "time", re.sub("st|nd|rd|th|号", "日", match[2])), float(match[1])
    return "", term
