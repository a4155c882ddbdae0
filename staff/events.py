"""Audit events in words that an auditor can read without knowing Jide."""

from datetime import datetime
from typing import Any

from django.core.exceptions import FieldDoesNotExist
from django.db.models import (
    Case,
    CharField,
    Model,
    OuterRef,
    QuerySet,
    Subquery,
    UUIDField,
    Value,
    When,
)
from django.db.models.functions import Coalesce, Concat
from django.template.defaultfilters import capfirst, yesno
from django.utils.translation import gettext as _

from compliance.models import DeletionRequest
from documents.models import Document
from memory.models import Memory, Triple
from staff.customer_ids import current_user_id
from staff.templatetags.cells import in_words, to_the_minute, who
from staff.wording import WORDS
from tenants.models import ApiKey, AuditEvent, LinkedId, Membership, Tenant

# Whose fields an event names, by how its action begins.
_MODELS: dict[str, type[Model]] = {
    "deletion": DeletionRequest,
    "member": Membership,
    "memory": Memory,
    "tenant": Tenant,
    "triple": Triple,
}
_UNSAID = {"by", "kept", "sender", "fields", "values"}  # Our own ids, and the changes.


def with_names(events: QuerySet[AuditEvent]) -> QuerySet[Any]:
    """An event holds only ids. These are the names that they have now."""
    keys = ApiKey.objects.annotate(actor=Concat(Value("key:"), "prefix"))
    acting = keys.filter(actor=OuterRef("actor")).values("name")
    key = ApiKey.objects.filter(id=OuterRef("object_id"))
    key_name = key.values(full=Concat("name", Value(" "), "prefix", Value("…")))
    title = Document.objects.filter(id=OuterRef("object_id")).values("title")
    linked = LinkedId.objects.filter(id=OuterRef("end_user_id")).values("end_user")
    return events.annotate(
        named=current_user_id(),
        customer_key=Coalesce(Subquery(linked), "end_user_id", output_field=UUIDField()),
        key_name=Case(When(actor__startswith="key:", then=Subquery(acting))),
        object_name=Case(
            When(action__startswith="key.", then=Subquery(key_name)),
            When(action__startswith="document.", then=Subquery(title)),
            output_field=CharField(),
        ),
    )


def actor_of(event: Any) -> str:
    return f"{event.key_name} ({who(event.actor)})" if event.key_name else who(event.actor)


def customer_of(event: Any) -> str:
    """The number tells one erased customer's events from another's."""
    if event.named or not event.end_user_id:
        return event.named or ""
    return _("Erased customer") + f" #{event.end_user_id.hex[:8]}"


def object_of(event: Any) -> str:
    """A name if it has one that is no customer's words. Else a number that its events share."""
    if event.object_id in (event.tenant_id, event.end_user_id):
        return ""
    return (event.object_name or f"#{event.object_id.hex[:8]}").strip()


def details_of(event: AuditEvent) -> str:
    if event.action == "person.erased" and event.details and not any(event.details.values()):
        return _("Nothing was held under this id.")
    values = event.details.get("values", {})
    said = [_change(event, name, values.get(name)) for name in event.details.get("fields", ())]
    said += (
        f"{in_words(name)}: {_value(value)}"
        for name, value in event.details.items()
        if name not in _UNSAID and name not in values and (value or isinstance(value, bool))
    )
    return "; ".join(said)


def _change(event: AuditEvent, name: str, values: list[Any] | None) -> str:
    try:
        field: Any = _MODELS[event.action.partition(".")[0]]._meta.get_field(name)
    except (KeyError, FieldDoesNotExist):
        field = None
    label = capfirst(field.verbose_name) if field else in_words(name)
    if values is None:
        return _("%(field)s: changed") % {"field": label}
    old, new = (_value(_typed(field, value)) for value in values)
    return f"{label}: {old} → {new}"


def _typed(field: Any, value: Any) -> Any:
    if field is None or value is None:
        return value
    return dict(field.flatchoices).get(value) or field.to_python(value)


def _value(value: Any) -> str:
    match value:
        case None:
            return _("not set")
        case bool():
            return str(yesno(value))
        case datetime():
            return to_the_minute(value)
        case list():
            return ", ".join(map(_value, value))
    return str(WORDS.get(str(value), value))
