"""Background work that has failed, each piece with its customer and its cause."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import F, UUIDField, Value
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from compliance.models import DeletionRequest
from conversations.models import FailedBatch, Message, Session
from documents.models import Document
from memory.models import Conflict, Memory
from search.models import Entry, Source
from staff.attention import FAILURE_KINDS
from staff.pages import url_of
from staff.reasons import in_translation
from staff.templatetags.cells import source
from tenants.models import EndUser

SHOWN = 50  # Of each kind.
_NOBODY = Value(None, UUIDField())
UNINDEXED = _("The embedding model refused the text, so only its keywords can be found.")


class Failure(NamedTuple):
    work: StrOrPromise
    reason: StrOrPromise
    customer: EndUser | None
    cause: StrOrPromise
    url: str


def failures(*, of: EndUser | Session | None = None, most: int = SHOWN) -> list[Failure]:
    found = list(_rows(of, most))
    customers = EndUser.objects.in_bulk({row.customer for _work, row in found} - {None})
    return [
        Failure(
            work,
            UNINDEXED if isinstance(row, Entry) else in_translation(row.error),
            customers.get(row.customer),
            *_cause(row),
        )
        for work, row in found
    ]


def _rows(of: EndUser | Session | None, most: int) -> Iterator[tuple[StrOrPromise, Any]]:
    for kind in FAILURE_KINDS:
        rows = kind.rows().annotate(customer=F(kind.customer) if kind.customer else _NOBODY)
        if of:
            if not (lookup := kind.session if isinstance(of, Session) else kind.customer):
                continue
            rows = rows.filter(**{lookup: of.id})
        if rows.model is FailedBatch:
            rows = rows.select_related("session")
        yield from ((kind.label, row) for row in rows.order_by("-created_at")[:most])


def _cause(row: Any) -> tuple[StrOrPromise, str]:
    """What the work was on, and its address."""
    match row:
        case FailedBatch():
            first = Message(session=row.session, position=row.after + 1)
            return row.session.external_id, source(first)
        case Session():
            return row.external_id, url_of(row)
        case Conflict():
            return _("Conflict"), url_of(Memory(id=row.first_id))
        case Entry(source=Source.MEMORIES):
            return _("Memory"), url_of(Memory(id=row.item_id))
        case Entry(source=Source.MESSAGES):
            return _("Message"), source(Message(session=Session(row.thread), position=row.position))
        case Entry():
            return _("Document"), url_of(Document(id=row.thread))
        case DeletionRequest():
            return _("Deletion request"), url_of(row)
    return capfirst(row._meta.verbose_name_plural), url_of(type(row))
