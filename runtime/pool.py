"""Celery's thread pool, made to serve tenants in turn where it would serve tasks in order."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from celery.concurrency import thread
from celery.concurrency.base import apply_target
from django.db import close_old_connections

from runtime.threads import ElasticThreads

Job = Callable[[], object]
Queue = TypeVar("Queue")


class TenantQueues:
    """Waiting jobs. Tenants take turns, and so do a tenant's kinds of task, so that no backlog
    holds up other work."""

    def __init__(self) -> None:
        self._queues: dict[str, dict[str, dict[str, Job]]] = {}
        self._lock = threading.Lock()

    def add(self, tenant: str, name: str, job: Job, kind: str = "") -> bool:
        """False if that job is waiting already: every sweep asks again for what is still owed."""
        with self._lock:
            queue = self._queues.setdefault(tenant, {}).setdefault(kind, {})
            return queue.setdefault(name, job) is job

    def take(self) -> Job:
        with self._lock, _first_in_turn(self._queues) as kinds, _first_in_turn(kinds) as queue:
            return queue.pop(next(iter(queue)))


@contextmanager
def _first_in_turn(queues: dict[str, Queue]) -> Iterator[Queue]:
    """Afterwards it is the last, or is gone if it is empty."""
    name = next(iter(queues))
    yield (queue := queues.pop(name))
    if queue:
        queues[name] = queue


class FairPool(thread.TaskPool):
    """Threads, since forking would break gRPC and give each process its own copy of the model."""

    executor: Executor

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.executor = ElasticThreads(self.limit)
        self.queues = TenantQueues()

    def on_apply(self, target: Any, args: Any, kwargs: Any, **hooks: Any) -> None:  # type: ignore[override]
        task, _, request = args[:3]
        ids = request["args"]  # A tenant's task names the tenant first.
        accept, finish = hooks["accept_callback"], hooks["callback"]
        job = partial(apply_target, target, args, kwargs, finish, accept)
        if self.queues.add(str(ids[:1]), str(ids), job, kind=task):
            self.executor.submit(self._run_next)
        else:  # Tell Celery that the repeat has succeeded, so that it is acknowledged.
            accept(os.getpid(), time.monotonic())
            finish((False, None, 0.0))

    def _run_next(self) -> None:
        job = self.queues.take()
        close_old_connections()  # As before a request: replace one that Postgres has dropped.
        job()
