"""Adding and deleting webhooks."""

import secrets
from base64 import b64encode
from collections.abc import Collection

from django.db import connection, transaction

from tenants import audit, ledger
from tenants.addresses import validate_address
from tenants.audit import Actor
from tenants.errors import Refused
from tenants.locks import lock_for_transaction
from tenants.removal import delete_rows
from tenants.sealing import seal
from webhooks.models import Webhook

MOST_WEBHOOKS = 10


def create_webhook(url: str, events: Collection[str], *, actor: Actor) -> Webhook:
    """Show its secret this once."""
    validate_address(url, "url")
    secret = "whsec_" + b64encode(secrets.token_bytes(32)).decode()
    with transaction.atomic():
        lock_for_transaction("webhooks")
        if Webhook.objects.count() >= MOST_WEBHOOKS:
            raise Refused(f"A tenant may have {MOST_WEBHOOKS} webhooks.", "too_many_webhooks")
        webhook = Webhook.objects.create(
            url=url, events=list(dict.fromkeys(events)), sealed_secret=seal(secret, for_address=url)
        )
        audit.record("webhook.created", webhook, actor=actor)
    return webhook


@transaction.atomic
def delete_webhook(webhook: Webhook, *, actor: Actor) -> None:
    """Its deliveries go too, sent or not."""
    row = Webhook.objects.filter(id=webhook.id)
    if row.select_for_update().first():  # This waits for changes that are adding deliveries.
        ledger.record("webhook.deleted", webhook, actor=actor)
        delete_rows(webhook.deliveries.all())
        delete_rows(row)


def mute_webhooks() -> None:
    """Owe no deliveries for what the rest of this transaction records."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT set_config('jide.webhooks_muted', 'on', true)")
