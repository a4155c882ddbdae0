"""Keeping the memory and processor time of long-lived processes modest."""

import ctypes
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from language.tokens import tokenizer

NICENESS = 5  # A third of a request's share. Much less would stop indexing under steady load.


def drop_unused_imports() -> None:
    """Call before a web or worker process loads its models. Saves about 90 MB."""
    tokenizer()  # Which frees some tables as it loads.
    # pymilvus imports pandas for an API that we do not use, and pandas imports Arrow if it can.
    if "pyarrow" not in sys.modules:
        sys.modules["pyarrow"] = None  # type: ignore[assignment]
        import_module("pandas")
        del sys.modules["pyarrow"]


def release_freed_memory() -> None:
    """glibc otherwise keeps all that a busy spell needed."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def lower_priority() -> None:
    """Let requests have the processor first. Threads that begin after this inherit it."""
    os.nice(NICENESS)
    # Linux may share the processor between sessions, and apply niceness only within each.
    if os.getsid(0) == os.getpid():
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(NICENESS))
