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
        tenant = Tenant.objects.filter(name=options["tenant"]).first()
        if tenant is None:
            raise CommandError(
                f"No tenant is named {options['tenant']!r}; see `jide create_tenant`."
            )
        with tenant_scope(tenant):
            return super().execute(*args, **options)
