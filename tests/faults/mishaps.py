"""The things that go wrong, and the services of our own that they go wrong with."""

import os
import shutil
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress

import psutil

from tests.faults.clients import markers
from tests.support.live import eventually, free_port
from tests.support.model import Answer, ScriptedModel, proposal


def kill(live, name, *, with_children):
    """Kill a process of `jide serve`, and wait until it has been replaced."""
    victim = psutil.Process(live.pid(name))
    for process in [victim, *(victim.children() if with_children else [])]:
        with suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGKILL)

    def replaced():
        with suppress(FileNotFoundError, IndexError):
            return live.pid(name) != victim.pid

    eventually(replaced)


class Redis:
    """It saves nothing, so each kill loses every waiting task."""

    PROGRAM = shutil.which("redis-server")

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        flags = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen([self.PROGRAM, *flags], stdout=subprocess.DEVNULL)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Model(ScriptedModel):
    """Proposes a memory of every message that it is shown, unless it is stalled."""

    def __init__(self):
        super().__init__(tenant=None)
        self.stalls = 0
        self._awake = threading.Event()
        self._awake.set()
        self.always("extraction", self._extract)

    def _extract(self, request):
        if not self._awake.is_set():
            self.stalls += 1
            self._awake.wait()
        said = sorted(markers(request.material["messages"]))
        return Answer({"memories": [proposal(f"I own {each}.", subject=each) for each in said]})

    @contextmanager
    def stalled(self):
        self._awake.clear()
        try:
            yield
        finally:
            self._awake.set()
