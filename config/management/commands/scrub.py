from typing import Any

from django.core.management import CommandError

from config.embedded.scrub import scrub_postgres
from config.settings.env import RUNS_POSTGRES
from search.milvus import VectorsUnavailable
from search.removal import purge_deleted
from tenants.management.base import ActionCommand
from tenants.models import Tenant
from tenants.scope import tenant_scope


class Command(ActionCommand):
    help = "Remove erased data from the embedded stores' files. Requests may wait meanwhile."

    def handle(self, **options: Any) -> None:
        if RUNS_POSTGRES:
            scrub_postgres()
            self.stdout.write("Rewrote Postgres's tables, indexes, statistics and log.")
        else:
            self.stdout.write("Left Postgres alone, since Jide does not run it: see VACUUM FULL.")
        try:
            for tenant in Tenant.objects.all():
                with tenant_scope(tenant):
                    purge_deleted()
        except VectorsUnavailable as error:
            raise CommandError(f"Deleted vectors may remain in Milvus's files. {error}") from None
        self.stdout.write("Had Milvus purge its deleted vectors.")
