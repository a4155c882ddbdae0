from argparse import ArgumentParser
from typing import Any

from tenants.actions import create_tenant
from tenants.audit import OPERATOR
from tenants.management.base import ActionCommand


class Command(ActionCommand):
    help = "Make a tenant."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--time-zone", default="UTC", help="such as Asia/Shanghai")

    def handle(self, *, name: str, time_zone: str, **options: Any) -> None:
        tenant = create_tenant(name, time_zone=time_zone, actor=OPERATOR)
        self.stdout.write(f"Made the tenant {tenant}.")
