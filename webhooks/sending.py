"""One attempt at one delivery, as Standard Webhooks specifies it."""

import json
import ssl
from contextlib import suppress

import httpx2
import standardwebhooks
from django.conf import settings
from django.utils import timezone

from tenants.addresses import AddressRefused
from tenants.dialling import within
from tenants.models import AuditEvent, EndUser
from tenants.people import PARTINGS, is_stand_in
from webhooks.models import Delivery, Webhook

SECRET_LOST = (
    "The webhook's secret cannot be read since JIDE_SECRET_KEY changed. Add the webhook again."
)


def send(client: httpx2.Client, webhook: Webhook, delivery: Delivery) -> str:
    """Why it failed, in our own words, or nothing if it arrived."""
    if (secret := webhook.secret) is None:
        return SECRET_LOST
    body, now, seconds = _body(delivery), timezone.now(), settings.WEBHOOK_TIMEOUT
    headers = {
        "content-type": "application/json",
        "user-agent": "Jide",
        "webhook-id": str(delivery.id),
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(secret).sign(str(delivery.id), now, body),
    }
    call = client.stream("POST", webhook.url, content=body, headers=headers, timeout=seconds)
    try:
        with within(seconds), call as reply, suppress(httpx2.HTTPError):
            reply.read()  # Only so that the connection can be used again.
    except AddressRefused as refusal:
        return str(refusal)
    except httpx2.TimeoutException:
        return f"The receiver did not answer within {seconds:g} s."
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return "Its certificate is not valid." if _distrusted(error) else "The connection failed."
    if reply.is_redirect:
        return f"The receiver answered {reply.status_code}, and Jide follows no redirect."
    return "" if reply.is_success else f"The receiver answered {reply.status_code}."


def _body(delivery: Delivery) -> str:
    data = {
        "id": str(delivery.object_id),
        "tenant_id": str(delivery.tenant_id),
        "user_id": _user_id(delivery),
    }
    timestamp = delivery.created_at.isoformat()
    return json.dumps({"type": delivery.event, "timestamp": timestamp, "data": data})


def _user_id(delivery: Delivery) -> str | None:
    """Looked up now and never stored, so an erasure leaves none to send."""
    if (key := delivery.end_user_id) is None:
        return None
    since = AuditEvent.objects.filter(end_user_id=key, created_at__gt=delivery.created_at)
    if since.filter(action__in=PARTINGS).exists():
        return None  # It may be about either of those who were one customer then.
    rows = EndUser.objects.all()  # A link may have made them one with another row.
    customer = rows.filter(id=key).first() or rows.filter(linked_ids=key).first()
    return customer.external_id if customer and not is_stand_in(customer.external_id) else None


def _distrusted(error: BaseException | None) -> bool:
    if error is None or isinstance(error, ssl.SSLCertVerificationError):
        return error is not None
    return _distrusted(error.__cause__ or error.__context__)
