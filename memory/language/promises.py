"""Whether a bot's words commit it to something."""

from memory.language.cues import NEGATION, asks_to_recall, cue, is_question
from memory.language.words import fold

_ECHO = cue("only|always|in mind|noted|prefer\\w*|allerg\\w+", "只[在会用]|记住|记下|偏好|过敏")
PROMISE = cue(
    r"(?:(?:i|we)(?:'ll| will|'ve| have)|will be|(?:has|have) been) (?:\w+ ){0,2}?"
    r"(?:refund|sen[dt]|call|email|contact|ship|deliver|replac|credit|waiv|issu|arrang|book"
    r"|cancel|escalat|schedul|reserv|follow up|get back|process|giv|appl)\w*"
    r"|you(?:'ll| will) (?:receive|hear)|(?:i|we) (?:promise|guarantee)"
    r"|your (?:ticket|case|reference|confirmation) (?:number|id|code)",
    "(?:[会将]|已经?)[^，。]{0,14}(?:退[款还回]|补[发偿]|赔|发[货出送]|寄|送[达到]|联系|回电|上门|安排|处理|到账)"
    "|已经?[为帮给][您你]|承诺|保证|工单号",
)
_UNDERTAKING = cue(
    r"will|shall|won't|\w+'ll|going to|promise\w*|guarantee\w*|expect|within|(?:i|we)(?:'ve| have)"
    r"|(?:i|we)(?:'m|'re| am| are) \w+ing|(?:has|have) been",
    "会|将|已|[为帮给][您你]|马上|立即|稍后|尽快|保证|承诺|安排|[天日时]内",
)


def is_promise(text: str) -> bool:
    """Whether a bot commits to something, and does not just echo a rule or an earlier chat."""
    folded = fold(text)
    found = PROMISE.search(folded)
    if not found or is_question(text) or asks_to_recall(text) or _ECHO.search(folded):
        return False
    return not NEGATION.search(folded, max(0, found.start() - 1), found.end())


def may_promise(text: str) -> bool:
    """A looser test, for what a model calls a promise: small ones call any suggestion so."""
    return bool(_UNDERTAKING.search(fold(text)))
