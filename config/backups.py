"""A backup is one dump of Postgres. Milvus is an index, and is rebuilt from it."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import IO

from django.core.management import CommandError
from django.db import connections
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from config.broker import database_address
from config.embedded.postgres import INSTALL
from config.settings.env import RUN_DIR


def dump(path: Path) -> None:
    """Write the file whole or not at all, so that a failure leaves no backup that looks good."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".jide-") as scratch:
        draft = Path(scratch, "dump")
        _run("pg_dump", "--format=custom", "--schema=public", f"--file={draft}", *_database())
        draft.replace(path)


def load(path: Path) -> None:
    """Replace every table in one transaction, which begins once the whole file has been read."""
    with tempfile.TemporaryFile(dir=RUN_DIR) as script:
        _run("pg_restore", "--no-owner", "--no-privileges", "--file=-", str(path), stdout=script)
        script.seek(0)
        connections.close_all()
        options = ["--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1"]
        steps = [
            "--command=SET client_min_messages = error; DROP SCHEMA public CASCADE",
            "--file=-",
        ]
        _run("psql", *options, "--set=VERBOSITY=terse", *steps, *_database(), stdin=script)


def _database() -> list[str]:
    # The password goes in the environment, since any local account can read a command line.
    address = {**conninfo_to_dict(database_address()), "password": None}
    return [f"--dbname={make_conninfo('', **address)}"]


def _run(
    program: str,
    *arguments: str,
    stdin: IO[bytes] | int = subprocess.DEVNULL,
    stdout: IO[bytes] | int = subprocess.DEVNULL,
) -> None:
    password = str(conninfo_to_dict(database_address()).get("password", ""))
    result = subprocess.run(
        [INSTALL / "bin" / program, *arguments],
        env={**os.environ, "PGPASSWORD": password},
        stdin=stdin,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )
    if result.returncode:
        raise CommandError(result.stderr.strip() or f"{program} failed.")
