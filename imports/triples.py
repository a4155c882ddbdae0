"""Importing triples."""

from collections.abc import Iterator, Sequence
from uuid import UUID

from django.core.exceptions import ValidationError
from django.utils.translation import gettext

from compliance.models import Import
from compliance.traces import Kind, import_times, trace_rows
from imports.records import Findings, Row, batches
from memory.graph.actions import add_triples
from memory.graph.triples import PARTS, word_triple
from memory.models import Triple
from tenants.audit import Actor
from tenants.models import EndUser


def find_new(rows: Sequence[Row], findings: Findings) -> list[Row]:
    """The first row of each triple that is not stored yet."""
    firsts: dict[tuple[str | None, UUID], Row] = {}
    for row in rows:
        try:
            firsts.setdefault((row.user_id, _fingerprint(row)), row)
        except ValidationError as error:
            for part, (message, *_) in error.message_dict.items():
                findings.fault(row.line, gettext(message), part, row.fields[part])
    stored = Triple.objects.filter(memory=None, fingerprint__in={key[1] for key in firsts})
    known = set(stored.values_list("end_user__external_id", "fingerprint"))
    imported = import_times(Kind.TRIPLE, {key[1] for key in firsts})
    findings.deleted |= {firsts[key].line for key in firsts.keys() & imported.keys() - known}
    return [row for key, row in firsts.items() if key not in known and key not in imported]


def store(end_user: EndUser | None, rows: Sequence[Row], record: Import) -> Iterator[list[UUID]]:
    for batch in batches(rows):
        added = add_triples(end_user, map(_parts, batch), actor=Actor(record.actor))
        new = [triple for triple, is_new in added if is_new]
        trace_rows(Kind.TRIPLE, end_user, [triple.fingerprint for triple in new])
        yield [triple.id for triple in new]


def _fingerprint(row: Row) -> UUID:
    """As it will be stored: a customer's contacts may be masked, and the tenant's are not."""
    any_customer = UUID(int=0) if row.user_id else None
    return word_triple(Triple(end_user_id=any_customer), _parts(row)).fingerprint


def _parts(row: Row) -> list[str]:
    return [row.fields[part] for part in PARTS]
