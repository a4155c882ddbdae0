"""A private Postgres and Milvus Lite for the whole run, unless JIDE_ variables name others."""

from contextlib import ExitStack

import pytest
from django.core.management import call_command
from django.db import connections

from config.embedded import milvus, postgres
from config.settings.env import RUNS_MILVUS, RUNS_POSTGRES


@pytest.fixture(scope="session")
def services(django_db_blocker):
    """The running parts by name. Tests commit for real, and keep apart by tenant."""
    parts = [milvus.server()] if RUNS_MILVUS else []
    parts += [postgres.server(fsync="off")] if RUNS_POSTGRES else []
    with ExitStack() as stack:
        stack.enter_context(django_db_blocker.unblock())
        for part in parts:
            stack.callback(part.stop)
            part.start()
        stack.callback(connections.close_all)
        for part in parts:
            part.wait_until_ready()
        call_command("migrate", verbosity=0, skip_checks=True)
        yield {part.name: part for part in parts}
