from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from compliance.replay import replay
from search.milvus import VectorsUnavailable
from tenants import ledger
from tenants.audit import OPERATOR
from tenants.management.base import ActionCommand


class Command(ActionCommand):
    help = "After a restore, erase again all that the ledger lists."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, help="default: JIDE_ERASURE_LEDGER")

    def handle(self, *, file: Path | None, **options: Any) -> None:
        file = file or settings.ERASURE_LEDGER
        try:
            lines, unreadable = ledger.read(file)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
        try:
            again = replay(lines, actor=OPERATOR)
        except VectorsUnavailable as error:
            raise CommandError(f"Run this again once Milvus answers. {error}") from None
        self.stdout.write(
            f"Erasures in the ledger: {len(lines)}. "
            f"People erased again: {again['people']}. Tenants removed again: {again['tenants']}. "
            f"Memories and sessions deleted again: {again['rows']}."
        )
        if again["held"]:
            self.stderr.write(
                f"Memories and sessions kept for a legal hold: {again['held']}. "
                "Run this again after its release."
            )
        if unreadable:
            numbers = ", ".join(map(str, unreadable[:20]))
            raise CommandError(
                f"These lines of {file} were skipped: {numbers}. "
                "Each must be one erasure, as a JSON object in UTF-8."
            )
