"""A file of erasures, one JSON line each, that names nobody and is kept apart from backups."""

import os
from pathlib import Path
from typing import Annotated, Literal
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from pydantic import AwareDatetime, BaseModel, Field, TypeAdapter, ValidationError

from tenants.models import Regime
from tenants.scope import current_tenant


class _Erasure(BaseModel):
    version: Literal[1] = 1  # A later release's line is reported as unreadable, never misread.
    tenant_id: UUID
    erased_at: AwareDatetime


class PersonErased(_Erasure):
    kind: Literal["person"] = "person"
    person_hash: str = Field(pattern="^[0-9a-f]{64}$")
    request_id: UUID
    regime: Regime
    received_at: AwareDatetime
    due_at: AwareDatetime
    approved_by: str = Field(max_length=200)


class TenantErased(_Erasure):
    kind: Literal["tenant"] = "tenant"


class RowsDeleted(_Erasure):
    kind: Literal["memories", "sessions"]
    ids: list[UUID]


Line = PersonErased | TenantErased | RowsDeleted
_LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="kind")])


def append(line: Line) -> None:
    settings.ERASURE_LEDGER.parent.mkdir(parents=True, exist_ok=True)
    with settings.ERASURE_LEDGER.open("a+b", buffering=0) as file:
        file.seek(max(file.tell() - 1, 0))
        # A crash may have cut the last line short, which must not spoil this one.
        start = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(start + line.model_dump_json().encode() + b"\n")
        os.fsync(file.fileno())


def note_deletion(kind: Literal["memories", "sessions"], ids: list[UUID]) -> None:
    """Add a line once the transaction commits. A failure is logged, and the deletion stands."""
    line = RowsDeleted(kind=kind, tenant_id=current_tenant().id, erased_at=timezone.now(), ids=ids)
    transaction.on_commit(lambda: append(line), robust=True)


def read(path: Path) -> tuple[list[Line], list[int]]:
    """The erasures, oldest first, and the numbers of the lines that could not be read."""
    lines, unreadable = [], []
    for number, text in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), start=1):
        try:
            if text.strip():
                lines.append(_LINE.validate_json(text))
        except ValidationError:
            unreadable.append(number)
    return sorted(lines, key=lambda line: line.erased_at), unreadable
