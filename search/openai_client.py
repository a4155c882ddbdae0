"""The one door to the openai SDK, for chat models and embedding endpoints alike."""

import os

from openai import (
    APIConnectionError,
    APIError,
    APIStatusError,
    APITimeoutError,
    OpenAI,
    OpenAIError,
)

__all__ = [
    "APIConnectionError",
    "APIError",
    "APIStatusError",
    "APITimeoutError",
    "OpenAI",
    "OpenAIError",
    "connect",
]


def connect(base_url: str, api_key: str, timeout: float) -> OpenAI:
    """A client that knows only what it is given here, and leaves retrying to its caller."""
    # The SDK adds keys, organisations and headers from these variables to its requests, and has
    # no switch to stop it. They were meant for another program, and perhaps another server.
    for name in list(os.environ):
        if name.startswith("OPENAI_"):
            os.environ.pop(name, None)
    # The SDK insists on a key, and local servers ignore it.
    return OpenAI(base_url=base_url, api_key=api_key or "none", timeout=timeout, max_retries=0)
