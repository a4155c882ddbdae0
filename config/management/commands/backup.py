from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from config import backups
from tenants.management.base import ActionCommand


class Command(ActionCommand):
    help = "Write every tenant's data to one file. Jide may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            backups.dump(file)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from None
        self.stdout.write(
            f"Wrote {file}. A restore also needs the latest {settings.ERASURE_LEDGER}, "
            "so keep that apart and up to date."
        )
