from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from tenants.actions import PREFIX_LENGTH, revoke_key
from tenants.audit import OPERATOR
from tenants.management.base import TenantCommand
from tenants.models import ApiKey


class Command(TenantCommand):
    help = "Revoke one of a tenant's API keys."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("key", help=f"the key, or its first {PREFIX_LENGTH} characters")

    def handle(self, *, key: str, **options: Any) -> None:
        found = ApiKey.objects.filter(prefix=key[:PREFIX_LENGTH]).first()
        if found is None:
            raise CommandError("This tenant has no such key.")
        revoke_key(found, actor=OPERATOR)
        self.stdout.write(f"Revoked {found}")
