"""Writing to the index. Call these in the transaction that changes the items themselves."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict, Unpack
from uuid import UUID

from django.db.models import QuerySet

from language.folding import fold
from language.grammar import SELF
from language.pieces import split
from search.models import Entry
from search.terms import Corpus, entry_terms
from search.vectors import outbox
from tenants import prepared
from tenants.scope import current_tenant

MAX_LABEL = 120  # Characters. A label shares the embedder's window with each piece.


@dataclass(frozen=True)
class Item:
    """A memory, message or document chunk. See `Entry` for the meaning of the fields."""

    source: str
    id: UUID
    end_user_id: UUID | None
    text: str
    created_at: datetime
    label: str = ""
    thread: UUID | None = None
    position: int = 0
    expires_at: datetime | None = None
    importance: float = 0.5
    touched_at: datetime | None = None


class Changes(TypedDict, total=False):
    created_at: datetime
    expires_at: datetime | None
    importance: float
    touched_at: datetime | None
    thread: UUID | None
    position: int


def add(items: Iterable[Item]) -> None:
    """Index items whole: by keyword once the transaction commits, and by meaning soon after."""
    entries = [_entry(item, piece) for item in items for piece in split(item.text)]
    prepared.insert(entries)
    outbox.owe(entries)


def remove(item_ids: Iterable[UUID]) -> None:
    entries = _entries_of(item_ids)
    _owe_vectors(entries)
    entries.delete()


def update(item_ids: Iterable[UUID], **fields: Unpack[Changes]) -> None:
    entries = _entries_of(item_ids)
    if "expires_at" in fields:  # The only one of these that Milvus holds too.
        _owe_vectors(entries.exclude(expires_at=fields["expires_at"]))
    entries.update(**fields)


def move(positions: Mapping[UUID, int]) -> None:
    """Give items new places in their threads."""
    entries = list(_entries_of(positions).only("item_id"))
    for entry in entries:
        entry.position = positions[entry.item_id]
    prepared.update(entries, ["position"])


def awaiting_vectors() -> QuerySet[Entry, UUID]:
    """The ids of the items that cannot be found by meaning yet, as a subquery."""
    return Entry.objects.filter(id__in=outbox.waiting().values("entry_id")).values_list(
        "item_id", flat=True
    )


def later_words_sql(item_id: str) -> str:
    """An item's `followed_by`, for a query in which this is its id."""
    return f"""(
        SELECT followed_by FROM search_entry
        WHERE item_id = {item_id} AND followed_by <> jsonb_build_object() LIMIT 1
    )"""


def _entries_of(item_ids: Iterable[UUID]) -> QuerySet[Entry]:
    return Entry.objects.filter(item_id__in=list(item_ids))


def _owe_vectors(entries: QuerySet[Entry]) -> None:
    outbox.owe(entries.only("id"))


def _entry(item: Item, piece: str) -> Entry:
    tenant_id = current_tenant().id
    label = item.label[:MAX_LABEL]
    terms, length = entry_terms(item.source, piece, label)
    return Entry(
        tenant_id=tenant_id,
        end_user_id=item.end_user_id,
        source=item.source,
        item_id=item.id,
        text=piece,
        label=label,
        terms=Corpus(item.end_user_id or tenant_id, item.source).hashes(terms),
        length=length,
        asks="?" in piece or "？" in piece,
        personal=bool(SELF.search(fold(piece))),
        thread=item.thread,
        position=item.position,
        created_at=item.created_at,
        expires_at=item.expires_at,
        importance=item.importance,
        touched_at=item.touched_at,
    )
