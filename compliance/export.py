"""Everything held about one person, as one JSON document that is never stored."""

import json
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import QuerySet
from django.utils import timezone

from compliance import inventory
from compliance.people import ever_about
from compliance.trail import find_events
from tenants import audit
from tenants.audit import Actor
from tenants.locks import snapshot
from tenants.models import EndUser

VERSION = 1
# Our own keys and hashes, which say nothing that the other columns do not.
_LEFT_OUT = {"tenant_id", "end_user_id", "fingerprint", "terms"}
ROWS_A_FETCH = 200
BLOCK_BYTES = 2**16


class CutOff(ConnectionAbortedError):
    """The person was erased while their export was on its way."""


def export_person(end_user: EndUser, *, actor: Actor) -> Iterator[bytes]:
    """The pieces of the document. They may be read after the tenant's scope has closed.

    It is read whole before any is sent, so that a slow client keeps no transaction open.
    """
    audit.record("person.exported", end_user, actor=actor)
    about_them = ever_about(end_user.external_id)
    sections = {
        "customer": inventory.PERSON.rows(end_user.id),
        **{
            kind: table.rows(end_user.id).order_by(*table.order)
            for kind, table in inventory.ERASED.items()
        },
        **{
            kind: model.objects.filter(about_them).order_by("created_at")
            for kind, model in inventory.ANONYMISED.items()
        },
        "audit_events": find_events(user_id=end_user.external_id).order_by("created_at"),
    }
    blocks = list(_compressed(_document(end_user.external_id, sections)))
    return _until_erased(blocks, inventory.PERSON.rows(end_user.id))


def _compressed(pieces: Iterable[str]) -> Iterator[bytes]:
    """The export waits in memory, since no file may hold it."""
    block = bytearray()
    for piece in pieces:
        block += piece.encode()
        while len(block) > BLOCK_BYTES:
            yield zlib.compress(block[:BLOCK_BYTES], level=1)
            del block[:BLOCK_BYTES]
    yield zlib.compress(block, level=1)


def _until_erased(blocks: list[bytes], person: QuerySet[EndUser]) -> Iterator[bytes]:
    for block in blocks:
        if not person.exists():
            raise CutOff
        yield zlib.decompress(block)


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
