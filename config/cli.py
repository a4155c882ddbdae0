"""The `jide` console script."""

import os
import sys
import warnings
from contextlib import AbstractContextManager, nullcontext

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, execute_from_command_line, get_commands

# These need no store, or see to it themselves.
STANDALONE = {
    *("check", "compilemessages", "diffsettings", "makemessages", "makemigrations", "spectacular"),
    *("demo", "doctor", "restore", "serve"),
}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    os.umask(0o077)
    # makemigrations has no need of the database whose absence it would report.
    warnings.filterwarnings("ignore", "Got an error checking a consistent migration history")
    arguments = sys.argv[1:]
    try:
        django.setup()
        with _stores_for(arguments):
            execute_from_command_line(["jide", *arguments])
    except (CommandError, ImproperlyConfigured) as error:
        sys.exit(str(error))
    except django.db.OperationalError as error:
        sys.exit(f"Postgres did not answer ({' '.join(str(error).split())}); try `jide doctor`.")
    except KeyboardInterrupt:
        sys.exit(130)


def _stores_for(arguments: list[str]) -> AbstractContextManager[None]:
    from config.embedded import stores  # It reads the settings, which may be at fault.

    command = arguments[0] if arguments else ""
    if command not in get_commands() or command in STANDALONE or {"-h", "--help"} & {*arguments}:
        return nullcontext()
    return stores.available(migrate=command != "migrate")
