"""A form that is sent twice, by a double click or a reload, is acted on once.

Django masks the CSRF token anew for each page that it makes. So the same token with the same values
is the same form, and no template needs a field for this.
"""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.db import connection
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from staff.models import SentForm
from tenants.disk import DiskFull


def once(request: Any, answer: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    if request.method != "POST" or "csrfmiddlewaretoken" not in request.POST:
        return answer()
    digest = _digest(request)
    member = request.user.is_active and request.staff.membership
    # Colleagues take turns at one address, so that the later finds what the earlier has saved.
    with _turn(f"{member.tenant_id}{request.path}" if member else digest):
        if sent := SentForm.objects.filter(digest=digest).first():
            messages.info(request, _("That form was sent twice. It was acted on only once."))
            return HttpResponseRedirect(sent.led_to)
        if member:
            member.tenant.refresh_from_db()
        response = answer()
        if led_to := _next_page(response):
            _keep(digest, led_to)
    return response


def _digest(request: HttpRequest) -> str:
    files = []
    for file in chain(*map(request.FILES.getlist, request.FILES)):
        files.append([file.name, hashlib.sha256(file.read()).hexdigest()])
        file.seek(0)
    sent = json.dumps([request.get_full_path(), list(request.POST.lists()), files])
    return salted_hmac("jide.forms", sent, algorithm="sha256").hexdigest()


def _next_page(response: HttpResponseBase) -> str:
    """Where a form leads once it has done its work. A refusal or a preview leads nowhere."""
    url = urlsplit(response.get("Location") or response.get("Content-Location") or "")
    # A cookie or another site must be reached again, since the first reply may not have arrived.
    return "" if url.netloc or response.cookies else url.path  # A query may name a customer.


def _keep(digest: str, led_to: str) -> None:
    signed_out = timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)
    with suppress(DiskFull):  # Whatever could be done on a full disk has been done.
        SentForm.objects.filter(created_at__lt=signed_out).delete()
        SentForm.objects.create(digest=digest, led_to=led_to)


@contextmanager
def _turn(name: str) -> Iterator[None]:
    """With no transaction, since a page may read a file or call a model, and with no tenant."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [name])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(hashtextextended(%s, 0))", [name])
