"""The things that go wrong, and the services of our own that they go wrong with."""

import os
import shutil
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random

import psutil

from tests.faults.clients import markers
from tests.support.live import Live, eventually, free_port, request
from tests.support.model import Answer, ScriptedModel, proposal
from tests.support.strain import filled, read_to_the_end, sockets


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


@dataclass
class Havoc:
    """Each fault is a method, and returns once its cause has passed."""

    live: Live
    redis: Redis
    model: Model
    clients: list
    disk: Path | None
    scratch: Path
    random: Random

    def kill_postgres(self):
        self._kill("postgres")

    def kill_milvus(self):
        self._kill("milvus")

    def kill_worker(self):
        self._kill("worker")

    def kill_web(self):
        self._kill("web")

    def kill_redis(self):
        self.redis.kill()
        self._linger()
        self.redis.start()

    def stall_model(self):
        before = self.model.stalls
        with self.model.stalled():
            eventually(lambda: self.model.stalls > before)
            self._linger()

    def race_a_link(self):
        """It meets an erasure of the account, while the visitor's words wait for the model."""
        client = self.random.choice(self.clients)
        visitor = self.random.choice(list(client.accounts))
        with client.acting:
            if visitor in client.linked:
                client.link_or_unlink(visitor)
            with self.model.stalled():
                before = self.model.stalls
                client.write(visitor)
                client.call("sessions/close", {"user_id": visitor, "session_id": "chat"})
                eventually(lambda: self.model.stalls > before)
                route = client.link_while_erasing(visitor)
            client.learn_outcome(visitor, route)

    def stall_clients(self):
        with sockets(self.live.url, 200) as stalled:
            self.wait_for_a_write()
            for each in stalled:
                read_to_the_end(each)

    def fill_disk(self):
        reader = self.clients[0]
        with filled(self.disk):
            status, _, text = request(self.live.url, "GET", "/readyz")
            assert (status, '"disk": "full"' in text) == (503, True)
            reader.call("search", {"user_id": reader.users[0], "query": "own"})
            self._linger()

    def back_up_and_restore(self):
        """Between the two, each client links or unlinks and erases, a key goes and a hold comes."""
        live, backup, first = self.live, self.scratch / "jide.dump", self.clients[0]
        key = live.key(first.tenant)
        written = [client.written for client in self.clients]
        live.run("backup", backup)
        live.run("revoke_key", first.tenant, key)
        with ExitStack() as paused:
            for client in self.clients:
                paused.enter_context(client.acting)
                client.link_or_unlink(self.random.choice(client.users))
                client.erase(self.random.choice(client.users))
            hold = first.call("holds", {"user_id": "witness", "reason": "Case"}, key=first.officer)
            live.stop()
            live.run("restore", backup, "--replace")
            live.start()

            for client, before in zip(self.clients, written, strict=True):
                client.go_back_to(before)
            assert live.call(key, "status")[0] == 401, "A revoked key is back."
            holds = first.call("holds?user_id=witness&released=false", key=first.officer)
            assert hold["id"] in str(holds), "A hold is lost."

    def wait_for_a_write(self):
        before = [client.written for client in self.clients]
        eventually(lambda: [client.written for client in self.clients] != before)

    def _kill(self, name):
        kill(self.live, name, with_children=self.random.random() < 0.5)

    def _linger(self):
        time.sleep(self.random.uniform(0.3, 2))
