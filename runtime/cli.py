"""The `jide` console script."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.metadata import version

import django
from django.conf import settings
from django.core import management
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError
from django.utils.log import configure_logging

# These need no store, or see to it themselves.
STANDALONE = {
    *("check", "compilemessages", "diffsettings", "makemessages", "makemigrations", "spectacular"),
    *("demo", "doctor", "restore", "serve", "verify_receipt"),
}
# These only watch over other processes or a clock. Loading the apps would cost each 200 MB.
WITHOUT_APPS = {"beat", "serve", "web"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    os.umask(0o077)
    # makemigrations has no need of the database whose absence it would report.
    warnings.filterwarnings("ignore", "Got an error checking a consistent migration history")
    with _faults_as_sentences():
        match sys.argv[1:]:
            case [] | ["help" | "--help" | "-h"]:
                print(_usage())
            case ["version" | "--version"]:
                print(version("jide"))
            case arguments:
                _run(["jide", *arguments])


def _run(argv: list[str]) -> None:
    name = argv[1]
    configure_logging(settings.LOGGING_CONFIG, settings.LOGGING)
    # Postgres shows this beside each connection, which is how commands tell what else is running.
    os.environ["PGAPPNAME"] = f"jide {name}"
    if name in WITHOUT_APPS:
        with _stores_for(argv):
            management.load_command_class("runtime", name).run_from_argv(argv)
    else:
        django.setup()
        with _stores_for(argv) if name in management.get_commands() else nullcontext():
            management.execute_from_command_line(argv)


def _usage() -> str:
    """Jide's own commands, which Django's list would bury among sixty."""
    django.setup()
    lines = [
        f"  {name:21}{management.load_command_class(app, name).help.partition('. ')[0].rstrip('.')}"
        for name, app in sorted(management.get_commands().items())
        if app in settings.PROJECT_APPS or name == "changepassword"
    ]
    more = "`jide COMMAND --help` says more. `jide help --commands` lists Django's too."
    return "\n".join(["Usage: jide COMMAND", "", *lines, "", more])


@contextmanager
def _faults_as_sentences() -> Iterator[None]:
    try:
        yield
    except (management.CommandError, ImproperlyConfigured) as error:
        sys.exit(str(error))
    except OperationalError as error:
        sys.exit(f"Postgres did not answer ({' '.join(str(error).split())}); try `jide doctor`.")
    except KeyboardInterrupt:
        sys.exit(130)


def _stores_for(argv: list[str]) -> AbstractContextManager[None]:
    from runtime.embedded import stores  # It reads the settings, which may be at fault.

    if argv[1] in STANDALONE or {"-h", "--help"} & {*argv}:
        return nullcontext()
    return stores.available(migrate=argv[1] != "migrate")
