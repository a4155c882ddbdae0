from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from compliance.replay.run import replay
from search.milvus import VectorsUnavailable
from tenants import ledger
from tenants.management.base import ActionCommand


class LinesSkipped(CommandError):
    """All the other lines were replayed."""


class Command(ActionCommand):
    help = "After a restore, do again all that the ledger lists."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, help="default: JIDE_ERASURE_LEDGER")

    def handle(self, *, file: Path | None, **options: Any) -> None:
        file = file or settings.ERASURE_LEDGER
        try:
            lines, unreadable = ledger.read(file)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
        try:
            outcome = replay(lines)
        except VectorsUnavailable as error:
            raise CommandError(f"Run this again once Milvus answers. {error}") from None
        again = outcome.again
        self.stdout.write(
            f"Lines in the ledger: {len(lines)}. "
            f"People erased again: {again['people']}. Tenants removed again: {again['tenants']}. "
            f"Memories and sessions deleted again: {again['rows']}. "
            f"Documents, triples, aliases and imports: {again['others']}. "
            f"Changes to requests, holds and links: {again['records']}. "
            f"Changes to keys, members and settings: {again['access']}."
        )
        if again["held"]:
            self.stderr.write(
                f"Deletions that wait for a legal hold: {again['held']}. "
                "Run this again after its release."
            )
        if unreadable := sorted(unreadable + outcome.unreadable):
            numbers = ", ".join(map(str, unreadable[:20]))
            raise LinesSkipped(
                f"These lines of {file} were skipped: {numbers}. "
                "Each must be a JSON object in UTF-8, written by this release or an earlier one."
            )
