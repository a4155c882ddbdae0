from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from tenants.audit import OPERATOR
from tenants.management.base import ActionCommand
from tenants.models import OperatorKey
from tenants.operator_keys import revoke_operator_key


class Command(ActionCommand):
    help = "Revoke an operator key."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("key", help="the key, or how it begins as the admin shows it")

    def handle(self, *, key: str, **options: Any) -> None:
        keys = OperatorKey.objects.order_by("created_at")
        found = next((each for each in keys if key.startswith(each.prefix)), None)
        if found is None:
            working = ", ".join(f"{k} {k.name}".strip() for k in keys if not k.revoked_at)
            raise CommandError(f"There is no such operator key. In use: {working or 'none'}")
        revoke_operator_key(found, actor=OPERATOR)
        self.stdout.write(f"Revoked {found}")
