"""The web and worker processes, and what they log."""

from django.core.exceptions import ImproperlyConfigured

from config.settings.env import env

WEB_PROCESSES = env.count("WEB_PROCESSES", 1)  # Each holds a copy of the embedding model.
WEB_THREADS = env.count("WEB_THREADS", 128)  # An open stream keeps one. They are made on demand.
WORKER_THREADS = env.count("WORKER_THREADS", 6)  # Besides those that wait for the language model.
METRICS_TOKEN = env.str("METRICS_TOKEN", "")

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("ALLOWED_HOSTS", default=[])]

if env.bool("BEHIND_TLS_PROXY", False):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]  # Probes bypass the proxy.
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

LOG_FORMAT = env.str("LOG_FORMAT", "text")
if LOG_FORMAT not in ("text", "json"):
    raise ImproperlyConfigured("JIDE_LOG_FORMAT must be text or json.")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "config.logs.TextFormatter"},
        "json": {"()": "config.logs.JSONFormatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": LOG_FORMAT}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Django's own handlers would mail a report of the request, body and all.
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},  # Its warnings quote whatever path was asked for.
        "psycopg.pool": {"level": "ERROR"},  # It would report every attempt to reconnect.
        "config.requests": {"level": "INFO" if env.bool("LOG_REQUESTS", False) else "WARNING"},
    },
}
