from contextlib import chdir
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.core.management.commands import makemessages

import staff

LOCALE = Path(staff.__file__).parent / "locale"
CHECKOUT = LOCALE.parent.parent


class Command(makemessages.Command):
    help = "For developers: gather every app's strings into the Chinese catalogue, and compile it."

    msgmerge_options = [*makemessages.Command.msgmerge_options, "--no-fuzzy-matching"]

    def handle(self, *args: Any, **options: Any) -> None:
        ignored = ["tests", "benchmarks", "docs", "build", "venv", "migrations"]
        fixed = {"no_location": True, "no_obsolete": True, "no_wrap": True}
        with chdir(CHECKOUT):
            super().handle(**options | fixed | {"locale": ["zh_Hans"], "ignore_patterns": ignored})
        with chdir(CHECKOUT / "staff"):
            call_command("compilemessages", verbosity=options["verbosity"])
