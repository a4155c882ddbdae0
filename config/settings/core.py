"""Django itself, the database and the broker."""

from pathlib import Path
from typing import Any

import django_stubs_ext

from config.folders import keep_secret
from config.settings.env import DATA_DIR, EMBEDDED_POSTGRES_HOST, RUNS_POSTGRES, env

django_stubs_ext.monkeypatch()

DEBUG = False
SECRET_KEY = env.str("SECRET_KEY", "") or keep_secret(DATA_DIR / "secret-key")
ROOT_URLCONF = "config.urls"
APPEND_SLASH = False
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # Files are served from their packages, with no collectstatic.

INSTALLED_APPS = [
    "config",
    "staff",
    "bots",
    "compliance",
    "conversations",
    "documents",
    "memory",
    "search",
    "tenants",
    "unfold",
    "unfold.contrib.filters",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "pgtrigger",
    "rest_framework",
]

_database: dict[str, Any] = (
    {"HOST": EMBEDDED_POSTGRES_HOST, "NAME": "postgres", "USER": "jide"}
    if RUNS_POSTGRES
    else env.db_url("DATABASE_URL")
)
DATABASES = {
    "default": {
        **_database,
        "ENGINE": "django.db.backends.postgresql",
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {
            "connect_timeout": 5,
            # Search repeats a few statements, and planning them takes longer than running them.
            "server_side_binding": True,
            "prepare_threshold": 2,
            **_database.get("OPTIONS", {}),
        },
    }
}

BROKER_URL = env.str("BROKER_URL", "")  # When empty, the database is the broker.

# Kept out of backups, so that a restore can erase again whoever was erased since.
ERASURE_LEDGER = Path(env.str("ERASURE_LEDGER", "") or DATA_DIR / "erasures.jsonl")
