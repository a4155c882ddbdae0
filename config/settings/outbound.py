"""Calls to the addresses that tenants give: their own models, and their webhooks."""

import re

from django.core.exceptions import ImproperlyConfigured

from config.settings import env
from config.settings.env import Count, Positive

ALLOWED_PRIVATE_HOSTS = [host.lower() for host in env.names("ALLOWED_PRIVATE_HOSTS")]
OUTBOUND_THREADS = env.parse("OUTBOUND_THREADS", Count, 32)  # Made on demand, in each worker.
WEBHOOK_TIMEOUT = env.parse("WEBHOOK_TIMEOUT", Positive, 15.0)

if any(re.search(r"[/*@]|^\.", host) for host in ALLOWED_PRIVATE_HOSTS):
    raise ImproperlyConfigured(
        "JIDE_ALLOWED_PRIVATE_HOSTS takes whole names or addresses, each with a port or without, "
        "such as crm.internal,10.0.0.7:8000."
    )
