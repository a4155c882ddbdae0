"""The worker's threads, which serve tenants in turn."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from typing import Any

from celery.concurrency import thread
from celery.concurrency.base import apply_target
from django.db import close_old_connections

from config.threads import ElasticThreads

Job = Callable[[], object]


class Turns:
    """Waiting jobs, in one line for each tenant, so that no backlog holds up another's."""

    def __init__(self) -> None:
        self._lines: dict[str, dict[str, Job]] = {}
        self._lock = threading.Lock()

    def add(self, tenant: str, name: str, job: Job) -> bool:
        """False if that job is waiting already: every sweep asks again for what is still owed."""
        with self._lock:
            return self._lines.setdefault(tenant, {}).setdefault(name, job) is job

    def take(self) -> Job:
        with self._lock:
            tenant = next(iter(self._lines))
            line = self._lines.pop(tenant)
            job = line.pop(next(iter(line)))
            if line:
                self._lines[tenant] = line
            return job


class FairPool(thread.TaskPool):
    """Threads, since forking would break gRPC and give each process its own copy of the model."""

    executor: Executor

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.executor = ElasticThreads(self.limit)
        self.turns = Turns()

    def on_apply(self, target: Any, args: Any, kwargs: Any, **hooks: Any) -> None:  # type: ignore[override]
        task, _, request = args[:3]
        ids = request["args"]  # A tenant's task names the tenant first.
        accept, finish = hooks["accept_callback"], hooks["callback"]
        job = partial(apply_target, target, args, kwargs, finish, accept)
        if self.turns.add(str(ids[:1]), f"{task}{ids}", job):
            self.executor.submit(self._run_next)
        else:
            accept(os.getpid(), time.monotonic())
            finish((False, None, 0.0))

    def _run_next(self) -> None:
        job = self.turns.take()
        close_old_connections()  # As before a request: replace one that Postgres has dropped.
        job()
