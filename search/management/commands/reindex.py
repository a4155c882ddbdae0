from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from tqdm import tqdm

from search.milvus import VectorsUnavailable
from search.vectors import outbox, rebuild, writer
from tenants.management.base import ActionCommand
from tenants.models import Tenant
from tenants.scope import tenant_scope


class Command(ActionCommand):
    help = "Rebuild the vector index beside the live one, then switch. Run it again to resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("tenant", nargs="?", help="a tenant's name (default: every tenant)")
        parser.add_argument("--model", help="the embedding model (default: JIDE_EMBEDDING_MODEL)")

    def handle(self, *args: Any, tenant: str | None, model: str | None, **options: Any) -> None:
        tenants = Tenant.objects.filter(name=tenant) if tenant else Tenant.objects.order_by("name")
        if tenant and not tenants:
            raise CommandError(f"No tenant is named {tenant!r}.")
        for each in tenants:
            with tenant_scope(each):
                try:
                    self.reindex(each.name, model)
                except VectorsUnavailable as error:
                    raise CommandError(f"{error}\nOnce that is mended, run this again.") from None
        if model and model != settings.EMBEDDING_MODEL and not tenant:
            self.stdout.write(f"Now set JIDE_EMBEDDING_MODEL={model} and restart.")

    def reindex(self, name: str, model: str | None) -> None:
        rebuild.reindex(model)
        with tqdm(desc=name, unit=" entries", leave=False, disable=None) as bar:
            before = 0
            for left in writer.catch_up():
                if left > before:
                    bar.set_description(f"{name}, checking" if before else f"{name}, filling")
                    bar.reset(total=left)
                else:
                    bar.update(before - left)
                before = left

        found = rebuild.collections()
        outcome = f"searches use {found[0].model}" if found else "nothing to index"
        if waiting := outbox.waiting().exclude(attempts=0).count() + outbox.failures():
            outcome += f"; {waiting} entries could not be embedded yet"
        self.stdout.write(f"{name}: {outcome}.")
