"""Django itself."""

import django_stubs_ext

from config.settings import env
from config.settings.paths import DATA_DIR
from runtime.folders import keep_secret

django_stubs_ext.monkeypatch()

DEBUG = False
SECRET_KEY = env.text("SECRET_KEY") or keep_secret(DATA_DIR / "secret-key")
ROOT_URLCONF = "config.urls"
WSGI_APPLICATION = "config.wsgi.application"
CELERY_APPLICATION = "config.celery.app"
KNOWN_VARIABLES = env.known
APPEND_SLASH = False
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # Files are served from their packages, with no collectstatic.

PROJECT_APPS = [
    "config",
    "runtime",
    "staff",
    "imports",
    "bots",
    "recall",
    "compliance",
    "conversations",
    "documents",
    "memory",
    "search",
    "webhooks",
    "tenants",
]
INSTALLED_APPS = [
    *PROJECT_APPS,
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "pgtrigger",
    "rest_framework",
    "allauth",
    "staff.signin.apps.Accounts",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
]
