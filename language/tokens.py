"""Counting and clipping text in o200k_base tokens, the unit of every budget."""

from functools import cache
from typing import Any

CLIPPED = " […clipped]"


def count_tokens(text: str) -> int:
    return tokenizer().count(text)


def clip(text: str, budget: int) -> str:
    """As much of the start of `text` as fits the budget, visibly marked if it was cut."""
    if _fits(text, budget):
        return text
    if not _fits(CLIPPED, budget):
        return ""
    kept, too_long = 0, len(text)
    while too_long - kept > 1:
        middle = (kept + too_long) // 2
        if _fits(text[:middle] + CLIPPED, budget):
            kept = middle
        else:
            too_long = middle
    return text[:kept] + CLIPPED


def head(text: str, budget: int) -> str:
    """Like `clip`, without the mark: for text that is searched for and not shown."""
    return clip(text, budget).removesuffix(CLIPPED)


def _fits(text: str, budget: int) -> bool:
    if len(text) <= budget and len(text.encode(errors="surrogatepass")) <= budget:
        return True  # A token is at least a byte.
    return budget >= 0 and tokenizer().count_till_limit(text, budget) is not None


@cache
def tokenizer() -> Any:
    from bpe_openai import _bindings, registry  # Slow to import, and most commands count nothing.

    # Importing the package loads tables that only its Python wrapper reads.
    for function in vars(registry).values():
        if hasattr(function, "cache_clear"):
            function.cache_clear()
    # tiktoken would download its tables. This package bundles them, and its Rust tokenizer, unlike
    # the wrapper around it, has no length limit and reads "<|endoftext|>" as plain text.
    return _bindings.tokenizer_for_encoding("o200k_base")
