"""Changing the words of a message, wherever in it they are."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from conversations.turns import REASONING, Body

_PLAIN = {"role", "name", "content"}  # All that nearly every message has.


def reworded(body: Body, change: Callable[[str], str]) -> Body:
    if body.keys() <= _PLAIN and isinstance(content := body.get("content"), str):
        return body | {"content": change(content)}
    rest = dict(body)
    for name in ("content", "refusal", *REASONING):
        if isinstance(text := body.get(name), str):
            rest[name] = change(text)
    if isinstance(parts := body.get("content"), list):
        rest["content"] = [
            part | {"text": change(part["text"])} if part["type"] == "text" else part
            for part in parts
        ]
    if calls := body.get("tool_calls"):
        rest["tool_calls"] = [_reworded_call(call, change) for call in calls]
    # Reasoning in blocks is signed or encrypted, so it cannot be cut, and may hold the same words.
    blocks = {name: body[name] for name in REASONING if isinstance(body.get(name), dict | list)}
    if blocks and (rest != body or any(change(text) != text for text in _words_in(blocks))):
        return {name: value for name, value in rest.items() if name not in blocks}
    return rest


def texts_of(body: Body) -> list[str]:
    """The texts that `reworded` would change, in its order."""
    texts: list[str] = []

    def note(text: str) -> str:
        texts.append(text)
        return text

    reworded(body, note)
    return texts


def marked(text: str, outdated: Mapping[str, str]) -> str:
    for words, mark in outdated.items():
        text = text.replace(words, words + mark)
    return text


def _words_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            is_words = name in ("text", "summary") and isinstance(inner, str)
            yield from [inner] if is_words else _words_in(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _words_in(inner)


def _reworded_call(call: Body, change: Callable[[str], str]) -> Body:
    """Input goes whole, since JSON in a string would not parse with a clause cut out."""
    for kind, field, empty in (("function", "arguments", "{}"), ("custom", "input", "")):
        if isinstance(details := call.get(kind), dict):
            given = _readable(details.get(field))
            if change(given) != given:
                call = call | {kind: details | {field: empty}}
    return call


def _readable(value: object) -> str:
    """Chinese in JSON is often escaped, and some clients send arguments already parsed."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return json.dumps(value, ensure_ascii=False)
