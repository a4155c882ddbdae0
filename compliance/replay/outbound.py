"""Replaying where a tenant's data may be sent: its own model, and its webhooks."""

from tenants import own_model
from tenants.audit import OPERATOR
from tenants.ledger import Line
from webhooks import actions
from webhooks.models import Webhook


def follow_model(
    line: Line,
    model_base_url: str,
    model_name: str,
    model_context_tokens: int,
    model_key: str | None = None,  # Left out if the key was kept.
) -> bool:
    own_model.store(line.facts)
    return True


def delete_webhook(line: Line) -> bool:
    if webhook := Webhook.objects.filter(id=line.object_id).first():
        actions.delete_webhook(webhook, actor=OPERATOR)
    return webhook is not None
