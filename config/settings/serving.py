"""The web and worker processes, and what they log."""

import os
import re
from typing import Literal

from django.core.exceptions import ImproperlyConfigured

from config.settings import env
from config.settings.env import Count

# One process can keep only one core busy, and each takes about 300 MB.
WEB_PROCESSES = env.parse("WEB_PROCESSES", Count, min(2, os.cpu_count() or 1))
WEB_THREADS = env.parse("WEB_THREADS", Count, 128)  # Made on demand. An open stream keeps one.
WEB_TIMEOUT = env.parse("WEB_TIMEOUT", Count, 30)  # Seconds that a client may keep us waiting.
WORKER_THREADS = env.parse("WORKER_THREADS", Count, 6)  # Besides those of LLM_CONCURRENCY.
METRICS_TOKEN = env.text("METRICS_TOKEN")
# Load balancers and Prometheus call these on each process, by its IP address and without TLS.
PROBE_PATHS = {"/healthz", "/readyz", "/metrics"}

_hosts = env.names("ALLOWED_HOSTS")
if any(re.search(r"/|:\d+$|^\*.", host) for host in _hosts):
    raise ImproperlyConfigured(
        "JIDE_ALLOWED_HOSTS takes names without a scheme or a port, such as memory.example.com, "
        "or .example.com for all that end so."
    )
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *_hosts]

PROXY_URL = ""
if env.parse("BEHIND_TLS_PROXY", bool, False):
    PROXY_URL = next((f"https://{host}" for host in _hosts if host[0] not in "*."), "")
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [f"^{path[1:]}$" for path in PROBE_PATHS]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

LOG_FORMAT = env.parse("LOG_FORMAT", Literal["text", "json"], "text")
LOG_REQUESTS = env.parse("LOG_REQUESTS", bool, False)

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "runtime.logs.TextFormatter"},
        "json": {"()": "runtime.logs.JSONFormatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": LOG_FORMAT}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Django's own handlers would mail a report of the request, body and all.
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},  # Its warnings quote whatever path was asked for.
        "django.security.DisallowedHost": {"level": "CRITICAL"},  # The reply says what to set.
        "psycopg.pool": {"level": "ERROR"},  # It would report every attempt to reconnect.
        "config.requests": {"level": "INFO" if LOG_REQUESTS else "WARNING"},
    },
}
