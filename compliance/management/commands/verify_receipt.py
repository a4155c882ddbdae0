import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from compliance import receipts
from tenants.management.base import ActionCommand


class Command(ActionCommand):
    help = "Check the signature of an erasure receipt. It needs no database and no network."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a receipt, or its deletion request, as JSON")
        parser.add_argument("--public-key", help="in base64 (default: this installation's)")

    def handle(self, *, file: Path, public_key: str | None, **options: Any) -> None:
        try:
            saved = json.loads(file.read_bytes())
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
        except (ValueError, RecursionError) as error:
            raise CommandError(f"{file} is not JSON: {error}") from None
        is_request = isinstance(saved, dict) and "signature" not in saved
        receipt = saved.get("receipt") if is_request else saved
        receipts.verify(receipt, public_key or receipts.public_key())
        # Show what was signed, since the file may hold more than that.
        self.stdout.write(
            f"This receipt is valid:\n{json.dumps(receipt, indent=2, sort_keys=True)}"
        )
