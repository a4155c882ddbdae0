"""What can be imported."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from uuid import UUID

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise
from rest_framework.serializers import Serializer

from compliance.models import Import
from imports import columns, memories, transcripts, triples
from imports.columns import Columns
from imports.records import Findings, Row
from memory.api.graph_shapes import TripleInput
from memory.api.shapes import NewMemory
from tenants.models import EndUser


@dataclass(frozen=True)
class Kind:
    name: str
    label: StrOrPromise
    columns: Columns
    shape: type[Serializer]
    # Gives the rows that are not stored yet, and finds those that cannot be.
    find_new: Callable[[Sequence[Row], Findings], list[Row]]
    # Stores one locked owner's rows, and yields an id for each, a batch at a time.
    store: Callable[[EndUser | None, Sequence[Row], Import], Iterator[list[UUID]]]
    # Is open while rows are stored, in this order, and works ahead on them.
    drafting: Callable[[list[Row]], AbstractContextManager[list[Row]]] = nullcontext


KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            "memories",
            _("Memories"),
            columns.MEMORIES,
            NewMemory,
            memories.find_new,
            memories.store,
            memories.drafting,
        ),
        Kind(
            "triples", _("Triples"), columns.TRIPLES, TripleInput, triples.find_new, triples.store
        ),
        Kind(
            "conversations",
            _("Conversations"),
            columns.CONVERSATIONS,
            transcripts.MessageRow,
            transcripts.find_new,
            transcripts.store,
        ),
    )
}
