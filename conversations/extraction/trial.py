"""Trying a model on a piece of its real work, which holds nothing of a customer's."""

from django.utils import timezone

from conversations import llm
from conversations.extraction.proposals import Extracted
from conversations.extraction.with_model import INSTRUCTIONS
from conversations.llm.providers import Provider
from tenants import audit
from tenants.audit import Actor
from tenants.errors import Refused
from tenants.scope import current_tenant

SAMPLE = "I am allergic to peanuts."


def extract_sample(*, purpose: str | None = None, provider: Provider | None = None) -> Extracted:
    said = {"date": f"{timezone.localdate():%Y-%m-%d %a}", "from": "customer", "text": SAMPLE}
    material = {"known": [], "messages": [said]}
    return llm.ask(Extracted, INSTRUCTIONS, material, purpose=purpose, provider=provider)


def try_own_model(*, actor: Actor) -> list[str]:
    """What the tenant's own model would remember of the sample. It may raise `ModelError`."""
    if not current_tenant().has_own_model:
        raise Refused("This tenant has no model of its own.", "no_own_model")
    audit.record("model.tested", current_tenant(), actor=actor)
    return [memory.content for memory in extract_sample(purpose="testing").memories]
