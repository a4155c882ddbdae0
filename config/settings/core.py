"""Django itself, the database and the broker."""

import django_stubs_ext

from config.settings.env import DATA_DIR, env

django_stubs_ext.monkeypatch()

DEBUG = False
SECRET_KEY = env.str("SECRET_KEY", "unset")
ALLOWED_HOSTS = ["localhost", "127.0.0.1"]
ROOT_URLCONF = "config.urls"
APPEND_SLASH = False
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
STATIC_URL = "/static/"
STATIC_ROOT = DATA_DIR / "static"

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

DATABASES = {
    "default": {
        **env.db_url("DATABASE_URL", "postgres:///jide"),
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        # Search repeats a few statements, and planning them takes longer than running them.
        "OPTIONS": {"server_side_binding": True, "prepare_threshold": 2},
    }
}
