from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from compliance.removal import delete_tenant
from search.milvus import VectorsUnavailable
from tenants.management.base import TenantCommand


class Command(TenantCommand):
    help = "Destroy a tenant: its customers, documents, vectors, keys, receipts and audit trail."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--yes", action="store_true", help="confirm; it cannot be undone")

    def handle(self, *, tenant: str, yes: bool, **options: Any) -> None:
        if not yes:
            raise CommandError(f"This destroys all data of {tenant} for good. Add --yes to go on.")
        try:
            delete_tenant()
        except VectorsUnavailable as error:
            raise CommandError(f"{tenant} was kept, since Milvus failed. {error}") from None
        except OSError as error:
            raise CommandError(f"{tenant} was kept, since the ledger failed: {error}") from None
        self.stdout.write(f"Removed {tenant}. `jide scrub` takes it out of Postgres's files.")
