"""What search needs to know of chunks: which are in a collection, and where each comes from."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from tenants.scope import select

_FIELDS = (
    "content", "created_at", "section", "page",
    "document_id", "external_id", "collection", "title", "version",
)  # fmt: skip
_CHUNKS = """
    FROM documents_chunk c JOIN documents_document d ON d.id = c.document_id
    WHERE d.tenant_id = %(tenant)s
"""


def load_chunks(ids: Iterable[UUID]) -> dict[UUID, dict[str, Any]]:
    """Each chunk with its citation. One that a new version has just replaced is left out."""
    rows = select(
        lambda id, *values: (id, dict(zip(_FIELDS, values, strict=True))),
        "SELECT c.id, c.content, c.created_at, c.section, c.page, "
        f"d.id, d.external_id, d.collection, d.title, d.version {_CHUNKS} AND c.id = ANY(%(ids)s)",
        ids=list(ids),
    )
    return dict(rows)


def chunk_ids(collection: str) -> list[UUID]:
    return select(
        lambda id: id,
        f"SELECT c.id {_CHUNKS} AND d.collection = %(collection)s",
        collection=collection,
    )
