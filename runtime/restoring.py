"""What surrounds the loading of a backup, so that it undoes no protection."""

import os
import sys
from typing import IO, Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import connection
from psycopg.sql import quote

from compliance.management.commands.replay_erasures import LinesSkipped
from runtime import kept_credentials
from runtime.embedded.scrub import scrub_postgres
from search.vectors.rebuild import ask_for_check
from tenants import ledger
from tenants.models import OwedLine, Tenant
from tenants.scope import tenant_scope

UNFINISHED = "jide_restore_unfinished"  # A table that is there until the ledger is replayed.


def carry_over(script: IO[bytes]) -> None:
    """Save what must outlive the present database, adding to the script that replaces it."""
    tables = connection.introspection.table_names()
    if OwedLine._meta.db_table in tables:
        _write_owed_lines()
    # A sign-in may have been ended since the backup, and a password changed.
    statements = [f"CREATE TABLE IF NOT EXISTS {UNFINISHED} ()", "DELETE FROM django_session"]
    statements += [
        f"UPDATE auth_user SET password = {quote(user.password)} "
        f"WHERE id = {user.id} AND date_joined = {quote(user.date_joined)}"
        for user in (User.objects.all() if User._meta.db_table in tables else ())
    ]
    statements += kept_credentials.set_aside()
    script.seek(0, os.SEEK_END)
    script.write(";\n".join(["SET search_path = public", *statements, ""]).encode())
    script.seek(0)


def finish(report: Any) -> None:
    """Every migration ends with this, so Jide does not start on a restore that was cut short."""
    if UNFINISHED not in connection.introspection.table_names():
        return
    kept_credentials.put_back()
    for tenant in Tenant.objects.all():
        with tenant_scope(tenant):
            ask_for_check()  # A Milvus server still indexes the discarded data.
    try:
        _replay(report)
    except LinesSkipped:  # Another try would read them no better.
        _conclude()
        raise
    _conclude()


def _replay(report: Any) -> None:
    if settings.ERASURE_LEDGER.exists():
        call_command("replay_erasures", stdout=report)
    else:
        sys.stderr.write(
            f"There is no ledger at {settings.ERASURE_LEDGER}. If anything was deleted, revoked or "
            "held since this backup, put it there and run `jide replay_erasures` first.\n"
        )


def _conclude() -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE {UNFINISHED}")
    if settings.RUNS_POSTGRES:  # Its files hold what was deleted again.
        scrub_postgres()


def _write_owed_lines() -> None:
    for tenant in Tenant.objects.only("id"):  # Its other columns may be an older release's.
        with tenant_scope(tenant):
            try:
                ledger.write_owed()
            except OSError as error:
                raise CommandError(
                    f"Nothing was restored. The database has deletions that the ledger lacks, and "
                    f"{settings.ERASURE_LEDGER} cannot be written: {error.strerror}."
                ) from None
