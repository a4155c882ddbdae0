import secrets
from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import transaction

from tenants.audit import OPERATOR
from tenants.management.base import TenantCommand
from tenants.members import add_member
from tenants.models import Membership, Role


class Command(TenantCommand):
    help = "Give someone a role in a tenant's admin. A new account's password is printed once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("username")
        roles = [role.value for role in Membership.ROLES]
        parser.add_argument("--role", choices=roles, default=Role.VIEWER.value)
        parser.add_argument("--existing", action="store_true", help="use an account that exists")

    @transaction.atomic
    def handle(self, *, username: str, role: str, existing: bool, **options: Any) -> None:
        user, password = User.objects.filter(username=username).first(), None
        if existing and not user:
            raise CommandError(f"No account is named {username!r}.")
        if user and not existing:
            # Those who are invited choose their own names, so this may be someone else.
            raise CommandError(
                f"{username!r} is taken. If that is the same person, add --existing."
            )
        if not user:
            user, password = User(username=username), secrets.token_hex(12)
            user.set_password(password)
            user.full_clean()
            user.save()
        add_member(user, role, actor=OPERATOR)
        self.stdout.write(f"Added {username} as {role}.")
        if password:
            self.stdout.write(f"Password: {password}")
