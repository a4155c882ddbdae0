"""Everything held about one person, as one JSON document that is never stored."""

import json
from collections.abc import Iterator
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import QuerySet
from django.utils import timezone

from compliance import inventory
from compliance.trail import find_events
from tenants import audit
from tenants.audit import Actor
from tenants.locks import snapshot
from tenants.models import EndUser
from tenants.people import person_hash

VERSION = 1
# Our own keys and hashes, which say nothing that the other columns do not.
_LEFT_OUT = {"tenant_id", "end_user_id", "fingerprint", "terms"}
ROWS_A_FETCH = 200


def export_person(end_user: EndUser, *, actor: Actor) -> Iterator[str]:
    """The pieces of the document. They may be read after the tenant's scope has closed."""
    audit.record("person.exported", end_user, actor=actor)
    person = person_hash(end_user.external_id)
    # A queryset takes its tenant when it is made, so all are made now.
    sections = {
        "customer": inventory.PERSON.rows(end_user.id),
        **{
            kind: table.rows(end_user.id).order_by(*table.order)
            for kind, table in inventory.ERASED.items()
        },
        **{
            kind: model.objects.filter(person_hash=person).order_by("created_at")
            for kind, model in inventory.ANONYMISED.items()
        },
        "audit_events": find_events(user_id=end_user.external_id).order_by("created_at"),
    }
    return _document(end_user.external_id, sections)


def _document(user_id: str, sections: dict[str, QuerySet[Any]]) -> Iterator[str]:
    with snapshot():
        head = {"version": VERSION, "user_id": user_id, "exported_at": timezone.now()}
        yield _json(head).removesuffix("}")
        for kind, rows in sections.items():
            yield f',\n"{kind}": ['
            columns = [f.attname for f in rows.model._meta.fields if f.attname not in _LEFT_OUT]
            for number, row in enumerate(rows.values(*columns).iterator(ROWS_A_FETCH)):
                yield f"{',' if number else ''}\n{_json(row)}"
            yield "]"
        yield "}\n"


def _json(value: Any) -> str:
    return json.dumps(value, cls=DjangoJSONEncoder, ensure_ascii=False)
