import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection

from config import backups
from config.embedded import stores
from config.settings.env import MILVUS_DIR
from search.rebuild import ask_for_check
from tenants.management.base import ActionCommand
from tenants.models import Tenant
from tenants.scope import tenant_scope


class Command(ActionCommand):
    help = "Restore a backup, and erase again whoever was erased since. Stop Jide first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="discard the present data")

    def handle(self, *, file: Path, replace: bool, **options: Any) -> None:
        with stores.reserved():
            with stores.running():
                if _holds_data() and not replace:
                    raise CommandError("The database is not empty. Add --replace to discard it.")
                backups.load(file.resolve())
            shutil.rmtree(MILVUS_DIR, ignore_errors=True)  # It indexes the discarded data.
            with stores.running():
                stores.apply_migrations()
                _doubt_vectors()
                self._replay_erasures()
        self.stdout.write(f"Restored {file}. The next start rebuilds the vector index.")

    def _replay_erasures(self) -> None:
        if settings.ERASURE_LEDGER.exists():
            call_command("replay_erasures", stdout=self.stdout)
        else:
            self.stderr.write(
                f"There is no ledger at {settings.ERASURE_LEDGER}. If anyone was erased after "
                "this backup, put it there and run `jide replay_erasures` before you start."
            )


def _doubt_vectors() -> None:
    """A Milvus server still indexes the discarded data, and no restart casts doubt on it."""
    for tenant in Tenant.objects.all():
        with tenant_scope(tenant):
            ask_for_check()


def _holds_data() -> bool:
    migrated = Tenant._meta.db_table in connection.introspection.table_names()
    return migrated and Tenant.objects.exists()
