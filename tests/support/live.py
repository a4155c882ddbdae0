"""A real `jide serve`, for tests that go through the front door."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from runtime.folders import socket_safe

JIDE = [sys.executable, "-P", "-m", "runtime"]
SHARED_STORES = ("JIDE_DATABASE_URL", "JIDE_MILVUS_URI", "JIDE_BROKER_URL")


def eventually(condition, seconds=120):
    """Wait until `condition()` is true, and return what it gave."""
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.1)
    return outcome


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def request(url, method, path, body=None, **headers):
    """The status, headers and text of the reply. An underscore in a header's name is a hyphen."""
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode()


def call(url, key, route, body=None, **headers):
    """GET a route of the API, or POST it a body. Returns the status and the JSON reply."""
    headers |= {"Authorization": f"Bearer {key}", "Content_Type": "application/json"}
    method, data = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
    status, _, text = request(url, method, f"/api/v1/{route}", data, **headers)
    return status, json.loads(text)


# These two share no word, so only the message's vector gives it a score for meaning.
MESSAGE, QUESTION = "I am allergic to peanuts.", "食物过敏"


def found_by_meaning(search, user_id):
    """`search` posts a body and returns the reply. A lone message is listed even with no vector."""
    reply = search({"user_id": user_id, "query": QUESTION, "explain": True})
    scores = [hit["signals"].get("meaning", 0) for hit in reply["results"]]
    return not reply["degraded"] and any(score > 0 for score in scores)


def files_holding(marker, folder):
    found = []
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # The stores are running, and files come and go.
            if path.is_file() and marker.encode() in path.read_bytes():
                found.append(path)
    return found


class Live:
    """`with Live(JIDE_LLM_MODEL="…") as live:` serves on a free port, with stores of its own."""

    def __init__(self, data_dir=None, **environment):
        self._scratch = tempfile.TemporaryDirectory(prefix="jide-live-")
        self._log = Path(self._scratch.name, "log")
        self.data_dir = Path(data_dir or Path(self._scratch.name, "data"))
        inherited = {name: value for name, value in os.environ.items() if name not in SHARED_STORES}
        # One web process starts sooner, and has the only share of threads.
        ours = {"JIDE_DATA_DIR": str(self.data_dir), "JIDE_WEB_PROCESSES": "1"}
        self.environment = inherited | ours | environment
        self.process = None
        self._tenants = set()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *error):
        self.stop()
        self._scratch.cleanup()

    @property
    def log(self):
        """All that the server has printed, over every start."""
        return self._log.read_text()

    @property
    def postgres(self):
        return f"postgres://jide@/postgres?host={socket_safe(self.data_dir)}/postgres"

    @property
    def milvus(self):
        return f"unix:{socket_safe(self.data_dir)}/run/milvus.sock:0"

    def start(self):
        with self._log.open("a") as log:
            earlier = len(self.log)
            self.process = subprocess.Popen(
                [*JIDE, "serve", "--port", "0"], env=self.environment, stdout=log, stderr=log
            )
        # The very first start downloads the embedding model.
        eventually(lambda: "is ready" in self.log[earlier:] or self.process.poll() is not None, 900)
        assert self.process.poll() is None, self.log
        self.url = (self.data_dir / "run/address").read_text()
        return self

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait(120)

    def pid(self, name):
        """The process id of web, worker, postgres or milvus."""
        return int((self.data_dir / f"run/{name}.pid").read_text().split()[0])

    def run(self, *arguments, check=True):
        """Run a `jide` command on this server's data, and return the finished process."""
        command = [*JIDE, *map(str, arguments)]
        result = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=300
        )
        assert not (check and result.returncode), result.stderr
        return result

    @property
    def first_key(self):
        return re.search(r"Bot key: +(\S+)", self.log)[1]

    def key(self, tenant="default", role="bot"):
        """A new key for the tenant of that name, which is made if need be."""
        if tenant not in {"default", *self._tenants}:
            self.run("create_tenant", tenant, check=False)
            self._tenants.add(tenant)
        return self.run("create_key", tenant, "--role", role).stdout.strip()

    def call(self, key, route, body=None):
        return call(self.url, key, route, body)

    def settle(self, key):
        """Wait until the key's tenant is owed no background work."""
        eventually(lambda: self.call(key, "status")[1].get("pending") == 0)


@pytest.fixture(scope="session")
def live():
    with Live() as server:
        yield server
