import warnings
from typing import Any

from celery.exceptions import SecurityWarning
from django.conf import settings
from django.core.management import BaseCommand

from config.celery import app


class Command(BaseCommand):
    help = "Run background tasks. Any number of workers may run."
    requires_system_checks: list[str] = []

    def handle(self, **options: Any) -> None:
        # Celery warns root against pickled messages, and we accept only JSON.
        warnings.simplefilter("ignore", SecurityWarning)
        worker = app.Worker(
            pool_cls="config.pool:FairPool",
            concurrency=settings.WORKER_THREADS + settings.LLM_CONCURRENCY,
            quiet=True,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )
        worker.start()
        raise SystemExit(worker.exitcode)
