"""Tenants' own servers, on loopback. No test asks a name server, or dials any other address."""

import socket
import threading
from collections import deque
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpcore2
import pytest
import standardwebhooks

from tenants import addresses, dialling, lanes
from tests.support.calls import ok
from tests.support.model import ScriptedModel

OWN_KEY = "sk-own-4Hn8"
_start_thread = lanes.start_thread


class Network:
    def __init__(self):
        self.names = {}  # For each name that resolves, its addresses.
        self.ports = set()  # Of the test's own servers.
        self.dialled = []

    def resolve(self, host):
        if host in self.names:
            return self.names[host]
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
        return [address[0] for *_, address in found]


class _OwnServersOnly(httpcore2.SyncBackend):
    """Goes between the guard and the socket."""

    network = None

    def connect_tcp(self, host, port, *arguments, **options):
        self.network.dialled.append(host)
        if host != "127.0.0.1" or port not in self.network.ports:
            raise httpcore2.ConnectError
        return super().connect_tcp(host, port, *arguments, **options)


class _Backend(dialling._Backend, _OwnServersOnly):
    pass


@pytest.fixture(autouse=True)
def network(monkeypatch):
    """It also runs a lane's work in the caller's thread, so that `settle` waits for it."""
    network = Network()
    monkeypatch.setattr(addresses, "resolve", network.resolve)
    monkeypatch.setattr(dialling, "_Backend", _Backend)
    monkeypatch.setattr(_OwnServersOnly, "network", network)
    monkeypatch.setattr(lanes, "start_thread", lambda job: job())
    return network


@pytest.fixture
def real_lanes(monkeypatch):
    monkeypatch.setattr(lanes, "start_thread", _start_thread)


class Received(NamedTuple):
    body: bytes
    headers: dict


class Receiver(ThreadingHTTPServer):
    """Each of `answers` is a status, or a function that writes to the handler. Then it says 204."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.received, self.answers, self.ended = [], deque(), threading.Event()
        self.id = self.secret = None

    def events(self):
        """What has come, as the library verifies it."""
        return [standardwebhooks.Webhook(self.secret).verify(*each) for each in self.received]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.received.append(Received(body, headers))
        answer = self.server.answers.popleft() if self.server.answers else 204
        if callable(answer):
            self.close_connection = True
            with suppress(ConnectionError):
                answer(self)
        else:
            self.answer(answer)

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def hang(handler):
    handler.server.ended.wait()


def trickle(opening):
    def answer(handler):
        handler.wfile.write(opening)
        while not handler.server.ended.wait(0.02):
            handler.wfile.write(b"x")

    return answer


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()


@pytest.fixture
def serve(settings, network):
    """Start a server, at an address that the operator has listed."""
    with ExitStack() as stack:

        def serve(server):
            network.ports.add(port := server.server_port)
            settings.ALLOWED_PRIVATE_HOSTS = [*settings.ALLOWED_PRIVATE_HOSTS, f"127.0.0.1:{port}"]
            return stack.enter_context(serving(server))

        yield serve


@pytest.fixture
def subscribe(admin, serve):
    """A new receiver, with a webhook for these events."""

    def subscribe(*events, api=admin):
        receiver = serve(Receiver())
        made = ok(api.post("webhooks", {"url": receiver.url, "events": events}), 201)
        receiver.id, receiver.secret = made["id"], made["secret"]
        return receiver

    return subscribe


def put_model(api, base_url, **fields):
    return api.call("PUT", "settings/model", {"base_url": base_url, "model": "own", **fields})


@pytest.fixture
def own(tenant, admin, model, serve):
    """The tenant's own scripted model. `model` is the operator's."""
    server = serve(ScriptedModel(tenant))
    ok(put_model(admin, server.url, api_key=OWN_KEY))
    tenant.refresh_from_db()
    yield server
    assert not server.faults
