from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError

from tenants.errors import Refused
from tenants.models import Tenant
from tenants.scope import tenant_scope


class ActionCommand(BaseCommand):
    """A command that reports an action's refusal as a sentence, not a traceback."""

    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None
        except Refused as error:
            raise CommandError(error) from None


class TenantCommand(ActionCommand):
    """A command whose first argument names the tenant in whose scope it runs."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("tenant", help="the tenant's name")

    def execute(self, *args: Any, **options: Any) -> Any:
        with tenant_scope(tenant_named(options["tenant"])):
            return super().execute(*args, **options)


def tenant_named(name: str) -> Tenant:
    if (tenant := Tenant.objects.filter(name=name).first()) is None:
        raise CommandError(f"No tenant is named {name!r}; see `jide create_tenant`.")
    return tenant
