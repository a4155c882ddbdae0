from typing import Any

from celery.beat import Scheduler, Service
from django.core.management import BaseCommand

from config.celery import app
from config.embedded.supervisor import until_stopped


class Command(BaseCommand):
    help = "Ask the workers to sweep for owed work every few seconds. One beat is enough."
    requires_system_checks: list[str] = []

    def handle(self, **options: Any) -> None:
        with until_stopped():
            # The plain scheduler keeps no file: what is due is recorded in Postgres.
            Service(app, scheduler_cls=Scheduler).start()
