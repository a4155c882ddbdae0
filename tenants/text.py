"""Making text safe to store."""

import re
from collections.abc import Callable
from typing import Any

# Postgres refuses NUL, and half an emoji cannot be encoded as UTF-8.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(value: Any) -> Any:
    """A string, or any JSON value, with each unstorable character replaced by U+FFFD."""
    return map_strings(lambda text: _UNSTORABLE.sub("\ufffd", text), value)


def map_strings(change: Callable[[str], str], value: Any) -> Any:
    """A copy of a JSON value with every string in it changed, keys included."""
    match value:
        case str():
            return change(value)
        case list():
            return [map_strings(change, item) for item in value]
        case dict():
            return {change(key): map_strings(change, item) for key, item in value.items()}
    return value
