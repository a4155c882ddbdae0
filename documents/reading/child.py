"""Running a reader in a child process, with little memory and time.

A small file can make its parser take any amount of either, or crash it.
"""

import gc
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, TypeVar

from documents.reading.limits import (
    MAX_DEPTH,
    MAX_MEMORY_MB,
    MAX_SECONDS,
    STEP_SECONDS,
    Unreadable,
    too_costly,
)

Result = TypeVar("Result")

# Many uploads at once would otherwise add up to any amount of memory.
_slots = threading.Semaphore(4)


def run_in_child(reader: Callable[..., Result], *arguments: Any) -> Result:
    """What `reader` returns, or the `Unreadable` that it raises. Django is not set up there."""
    try:
        with _slots:
            child = subprocess.run(
                [sys.executable, "-P", "-m", __name__],
                input=pickle.dumps((reader, arguments)),
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # A parser's complaints may quote the file.
                # openpyxl imports numpy, which would reserve memory for a thread on every core.
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                timeout=MAX_SECONDS * 10,  # For one that hangs, and so uses no processor time.
            )
    except subprocess.TimeoutExpired:
        raise too_costly(f"{MAX_SECONDS} seconds") from None
    if child.returncode == -signal.SIGXCPU:
        raise too_costly(f"{MAX_SECONDS} seconds")
    if child.returncode == -signal.SIGPROF:
        raise too_costly(f"{STEP_SECONDS} seconds a page")
    if child.returncode < 0:  # A C library aborts when it is refused memory.
        raise too_costly(f"{MAX_MEMORY_MB} MB of memory")
    if child.returncode:
        raise Unreadable(
            "The file is damaged. Save it again with the program that made it.", "damaged"
        )
    if isinstance(answer := pickle.loads(child.stdout), Unreadable):
        raise answer
    return answer


@contextmanager
def quick_step() -> Iterator[None]:
    """Only for a child, which the signal ends even while it is inside a C library."""
    signal.setitimer(signal.ITIMER_PROF, STEP_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _serve_parent() -> None:
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_MB * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS + 1))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.setrecursionlimit(MAX_DEPTH * 10)
    gc.set_threshold(200_000)  # A parser's tree is not garbage, and looking it over is slow.
    reader, arguments = pickle.load(sys.stdin.buffer)
    try:
        with redirect_stdout(sys.stderr):  # openpyxl prints, which would spoil the answer.
            answer = reader(*arguments)
    except Unreadable as error:
        answer = error
    except MemoryError:
        os.abort()
    pickle.dump(answer, sys.stdout.buffer)


if __name__ == "__main__":
    _serve_parent()
