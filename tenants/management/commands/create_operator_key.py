from argparse import ArgumentParser
from typing import Any

from tenants.audit import OPERATOR
from tenants.management.base import ActionCommand
from tenants.operator_keys import create_operator_key


class Command(ActionCommand):
    help = "Print a new key that manages tenants and their keys. It is shown only this once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--name", default="", help="a label, to tell keys apart")

    def handle(self, *, name: str, **options: Any) -> None:
        _, secret = create_operator_key(name=name, actor=OPERATOR)
        self.stdout.write(secret)
