"""Postgres and the broker."""

from typing import Any

import psycopg
from django.core.exceptions import ImproperlyConfigured
from psycopg.conninfo import conninfo_to_dict

from config.settings import env
from config.settings.paths import EMBEDDED_POSTGRES_HOST


def _parse(url: str) -> dict[str, Any]:
    try:
        parts: dict[str, Any] = conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # Its message would quote the password.
        parts = {}
    if "dbname" not in parts or parts.get("port", "").strip("0123456789,"):
        raise ImproperlyConfigured(
            "JIDE_DATABASE_URL must be like postgres://USER:PASSWORD@HOST:PORT/DATABASE, "
            "with any punctuation in the password percent-encoded."
        )
    return parts


_url = env.url("DATABASE_URL", "postgres://", "postgresql://")
_embedded = {"host": EMBEDDED_POSTGRES_HOST, "dbname": "postgres", "user": "jide"}
_parts = _parse(_url) if _url else _embedded

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": _parts.pop("dbname"),
        **{name.upper(): _parts.pop(name, "") for name in ("user", "password", "host", "port")},
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {
            "connect_timeout": 5,
            # Search repeats a few statements, and planning them takes longer than running them.
            "server_side_binding": True,
            "prepare_threshold": 2,
            **_parts,
        },
    }
}

# When empty, the database is the broker.
BROKER_URL = env.url("BROKER_URL", "redis://", "rediss://", "redis+socket://")
