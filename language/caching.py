"""A cache for functions of customers' text, which must not outlive an erasure for long."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Result = TypeVar("Result")

PERIOD_SECONDS = 300
CHARACTERS = 400_000  # Of the arguments of one period. More than these end it early.


class BriefCache(Generic[Result]):
    """Keeps a function's results until they have gone unused for a whole period.

    An erasure cannot reach into every process, and a TTL cache lets go only when it is next used.
    So a timer ends each period, even in an idle process. A chat that goes on keeps its entries.
    """

    def __init__(self, function: Callable[..., Result], share: float = 1) -> None:
        """A `share` of the usual size is for results that are far larger than their texts."""
        self._function, self._share = function, share
        self._current: dict[tuple[Hashable, ...], Result] = {}
        self._previous: dict[tuple[Hashable, ...], Result] = {}
        self._characters = 0
        self._timer: threading.Timer | None = None
        self._lock = threading.RLock()

    def __call__(self, *texts: Hashable) -> Result:
        if (result := self._current.get(texts)) is not None:
            return result
        if (result := self._previous.get(texts)) is None:
            result = self._function(*texts)
        with self._lock:
            if self._characters > self._share * CHARACTERS:
                self._end_period()
            self._current[texts] = result
            self._characters += sum(len(str(text)) for text in texts)
            self._start_timer()
        return result

    def _end_period(self) -> None:
        with self._lock:
            self._previous, self._current, self._characters = self._current, {}, 0
            if self._timer:
                self._timer.cancel()
            if self._previous:
                self._start_timer()

    def _start_timer(self) -> None:
        # A timer that was started before a fork is not alive in the child.
        if not (self._timer and self._timer.is_alive()) or self._timer.finished.is_set():
            self._timer = threading.Timer(PERIOD_SECONDS, self._end_period)
            self._timer.daemon = True
            self._timer.start()
