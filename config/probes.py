"""Quick looks at each service. A probe returns nothing, or a sentence that says what to fix."""

from collections.abc import Callable

from django import db
from kombu import exceptions as kombu

from config.celery import app
from config.settings.env import RUNS_MILVUS, RUNS_POSTGRES
from search import milvus as vector_store

Probe = Callable[[], str | None]

START_IT = "It is not running: start `jide serve`."


def postgres() -> str | None:
    try:
        with db.connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except (db.OperationalError, db.InterfaceError) as error:
        reason = " ".join(str(error).split())
        return START_IT if RUNS_POSTGRES else f"Check JIDE_DATABASE_URL: {reason}"
    return None


def milvus() -> str | None:
    try:
        vector_store.is_lite()
    except vector_store.VectorsUnavailable as error:
        return START_IT if RUNS_MILVUS else f"Check JIDE_MILVUS_URI and JIDE_MILVUS_TOKEN: {error}"
    return None


def broker() -> str | None:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except kombu.OperationalError:
        return "It cannot be reached: check JIDE_BROKER_URL, or Postgres if that is not set."
    return None


SERVICES: dict[str, Probe] = {"postgres": postgres, "milvus": milvus, "broker": broker}
