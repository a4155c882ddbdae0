from argparse import ArgumentParser
from typing import Any

from tenants.actions import create_key
from tenants.audit import OPERATOR
from tenants.management.base import TenantCommand
from tenants.models import ApiKey, Role


class Command(TenantCommand):
    help = "Print a new API key for a tenant. It is shown only this once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        roles = [role.value for role in ApiKey.ROLES]
        parser.add_argument("--role", choices=roles, default=Role.BOT.value)
        parser.add_argument("--name", default="", help="a label, to tell keys apart")

    def handle(self, *, role: str, name: str, **options: Any) -> None:
        _, secret = create_key(role, name=name, actor=OPERATOR)
        self.stdout.write(secret)
