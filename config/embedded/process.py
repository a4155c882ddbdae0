"""A child process that does not outlive its purpose."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import psutil
from django.core.management import CommandError

from config.settings.env import RUN_DIR

# -P keeps a stray config.py in the working folder from standing in for this package.
PYTHON = (sys.executable, "-P", "-m")
START_SECONDS = 300  # Recovery after a crash can take Postgres minutes.
STOP_SECONDS = 15
PR_SET_PDEATHSIG = 1


@dataclass
class Part:
    name: str
    command: Sequence[str]
    stop_signal: signal.Signals = signal.SIGTERM
    prepare: Callable[[], None] = lambda: None
    is_ready: Callable[[], bool] = lambda: True
    options: dict[str, Any] = field(default_factory=dict)
    process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        self.stop()
        self.prepare()
        # In a session of its own it misses the terminal's Ctrl-C, so parts stop in our order.
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
            umask=0o077,
            preexec_fn=self._follow_parent,
            **self.options,
        )
        record(self.name, self.process.pid)

    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.is_ready():
            if not self.is_running() or time.monotonic() > deadline:
                raise CommandError(f"The {self.name} process did not start; see its log above.")
            time.sleep(0.05)

    def stop(self) -> None:
        """Stop this part, even if it was started by a supervisor that has since been killed."""
        if process := recorded(self.name):
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                process.send_signal(self.stop_signal)
                _end(family)
        if self.process:
            self.process.wait()
        forget(self.name)

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            self.start()
            self.wait_until_ready()
            yield
        finally:
            self.stop()

    def _follow_parent(self) -> None:
        signal.signal(self.stop_signal, signal.SIG_DFL)  # A shell's `&` leaves SIGINT ignored.
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(self.stop_signal))


def record(name: str, pid: int | None = None) -> None:
    process = psutil.Process(pid or os.getpid())
    (RUN_DIR / f"{name}.pid").write_text(f"{process.pid}\n{_birth(process)}\n")


def recorded(name: str) -> psutil.Process | None:
    """The live process of that name. Its start time tells it from one that reused the id."""
    with suppress(FileNotFoundError, ValueError, psutil.Error):
        pid, birth = (RUN_DIR / f"{name}.pid").read_text().split()
        process = psutil.Process(int(pid))
        if _birth(process) == birth and _is_alive(process):
            return process
    return None


def forget(name: str) -> None:
    (RUN_DIR / f"{name}.pid").unlink(missing_ok=True)


def _birth(process: psutil.Process) -> str:
    # Linux derives a start time from the boot time, which moves whenever the clock is set.
    since = psutil.boot_time() if sys.platform == "linux" else 0
    return f"{process.create_time() - since:.2f}"


def _is_alive(process: psutil.Process) -> bool:
    # In a container with no init, nothing collects an orphan, so it stays a zombie for ever.
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _end(family: list[psutil.Process]) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    while family := [member for member in family if _is_alive(member)]:
        if time.monotonic() > deadline:
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        time.sleep(0.02)
