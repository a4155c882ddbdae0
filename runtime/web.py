"""The web server: Granian, which reads and writes every socket in one event loop."""

import errno
import os
import resource
import shutil
import signal
import socket
from argparse import ArgumentParser
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, Self

import django
from django.conf import settings
from django.core.management import CommandError
from django.db import connections
from django.utils.module_loading import import_string
from granian import Granian
from granian.constants import HTTPModes, Interfaces, Loops, RuntimeModes
from granian.http import HTTP1Settings
from granian.log import LogLevels
from granian.net import SocketSpec

from runtime.embedded.process import end_with_parent
from runtime.folders import claim_temporary, make_private

LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def local(self) -> Self:
        """Where a client on this machine finds the server."""
        return replace(self, host=LOOPBACK_FOR.get(self.host, self.host))

    @property
    def url(self) -> str:
        return f"http://{self.local}"

    def require_free(self) -> Self:
        if not 0 <= self.port <= 65535:
            raise CommandError("--port must be a number from 0 to 65535.")
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            with socket.create_server((self.host, self.port), family=family) as probe:
                return replace(self, port=probe.getsockname()[1])
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                reason = f"Port {self.port} is already in use: choose another with --port."
            else:
                reason = f"Cannot listen on {self}: {error.strerror}."
            raise CommandError(reason) from None

    def is_healthy(self) -> bool:
        try:
            with closing(HTTPConnection(self.local.host, self.port, timeout=5)) as connection:
                connection.request("GET", "/healthz")
                return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False


class Server(Granian):  # type: ignore[misc, valid-type]
    def __init__(self, address: Address) -> None:
        self.address = address
        super().__init__(
            "runtime.bridge.Bridge",
            address=address.host,
            port=address.port,
            interface=Interfaces.ASGINL,
            http=HTTPModes.http1,
            websockets=False,
            loop=Loops.uvloop,
            runtime_mode=RuntimeModes.st,
            workers=settings.WEB_PROCESSES,
            respawn_failed_workers=True,
            workers_kill_timeout=4,
            backlog=4096,
            backpressure=2**20,  # Any lower number could be reached by requests that stall.
            http1_settings=HTTP1Settings(
                header_read_timeout=settings.WEB_TIMEOUT * 1000, max_buffer_size=2**16
            ),
            log_level=LogLevels.error,
            log_dictconfig=settings.LOGGING,
        )

    def run(self) -> None:
        # Many systems allow a process 1,024 sockets until it asks for more.
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        if settings.METRICS_TOKEN and settings.WEB_PROCESSES > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(_folder_for_metrics(self.address.port))
        connections.close_all()
        self.serve(target_loader=partial(_load, self.address))

    def _init_shared_socket(self) -> None:
        """None is shared: whichever process woke first would take a whole burst of connections."""

    def _spawn_worker(self, *args: Any, **kwargs: Any) -> Any:
        """Granian has no timeout for a client that stops reading, and Linux has. So we make each
        process's socket for it, with an option that its connections inherit.
        """
        self._shd = SocketSpec(self.bind_addr, self.bind_port, self.backlog).build()
        self._sso = socket.socket(fileno=self._shd.get_fd())
        self._sso.setsockopt(
            socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, settings.WEB_TIMEOUT * 1000
        )
        return super()._spawn_worker(*args, **kwargs)


def _load(address: Address, bridge: str) -> Any:
    """Runs in each web process, before it takes any request."""
    end_with_parent(signal.SIGTERM)
    settings.ALLOWED_HOSTS.append(str(address.local).rpartition(":")[0])
    django.setup(set_prefix=False)
    os.environ["PGAPPNAME"] = "jide web"  # Reading the settings anew has cleared it.
    return import_string(bridge)(import_string(settings.WSGI_APPLICATION))


def _folder_for_metrics(port: int) -> Path:
    """Processes add up their counts through mapped files, which on a full disk would kill them."""
    folder = claim_temporary("jide", root="/dev/shm") / f"metrics-{port}"
    shutil.rmtree(folder, ignore_errors=True)
    return make_private(folder)
