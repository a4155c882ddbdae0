"""When two spellings are one name."""

import unicodedata

from memory.models.triple import MAX_NAME

# The key of whoever owns the graph. No other name has it, since keys are in lower case.
SELF = "I"
_OWNER_NAMES = frozenset(
    {"i", "me", "myself", "user", "theuser", "customer", "thecustomer"}
    | {"我", "我自己", "本人", "用户", "该用户", "客户", "顾客", "用戶", "客戶", "顧客"}
)


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def name_key(name: str) -> str:
    """The same for every case, width and spacing of a name, and with `_` for a space."""
    return "".join(fold(name).replace("_", " ").split())[:MAX_NAME]


def entity_key(name: str) -> str:
    key = name_key(name)
    return SELF if key in _OWNER_NAMES else key
