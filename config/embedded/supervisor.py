"""Keeping a few processes alive until we are told to stop."""

import logging
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from config.embedded.process import Part

logger = logging.getLogger(__name__)

RESTART_SECONDS = 2  # The least time between two starts of a part that keeps dying.


@contextmanager
def until_stopped() -> Iterator[None]:
    """End the block quietly on Ctrl-C, on SIGTERM, or when the terminal closes."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        signals.append(signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for number in signals:  # A second Ctrl-C must not cut the clean-up short.
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    for number in signals:
        signal.signal(number, interrupt)
    with suppress(KeyboardInterrupt):
        yield


@contextmanager
def started(parts: list[Part]) -> Iterator[None]:
    try:
        for part in parts:
            part.start()
        yield
    finally:
        for part in parts:
            part.ask_to_stop()
        for part in parts:
            part.stop()


def keep_alive(parts: list[Part]) -> NoReturn:
    restarted: dict[str, float] = {}
    while True:
        for part in parts:
            rested = time.monotonic() > restarted.get(part.name, 0) + RESTART_SECONDS
            if rested and not part.is_running():
                logger.warning("The %s process ended, and is being restarted.", part.name)
                restarted[part.name] = time.monotonic()
                part.start()
        time.sleep(0.2)
