from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError

from staff.signin.factors import remove_factor
from tenants.audit import OPERATOR
from tenants.management.base import ActionCommand


class Command(ActionCommand):
    help = "Remove an account's lost second factor. Its sign-ins end, and it can set up a new one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def handle(self, *, username: str, **options: Any) -> None:
        user = User.objects.filter(username=username).first()
        if user is None:
            raise CommandError(f"No account is named {username!r}.")
        remove_factor(user, actor=OPERATOR)
        self.stdout.write(f"Removed the second factor of {username}.")
