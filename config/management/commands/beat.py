from typing import Any

from django.core.management import BaseCommand

from config.celery import run_beat
from config.embedded.supervisor import until_stopped


class Command(BaseCommand):
    help = "Ask the workers to sweep for owed work every few seconds. One beat is enough."
    requires_system_checks: list[str] = []

    def handle(self, **options: Any) -> None:
        with until_stopped():
            run_beat()
