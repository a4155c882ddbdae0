"""What someone wants remembered, before it is compared with what is already known."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from memory.models import Memory, MemoryType, Speaker
from tenants.scope import current_tenant

# In a code such as aB3x, case is part of the value.
_CODE = re.compile(r"\b((?=\w*[A-Za-z])\w*\d\w*|\w*[a-z][A-Z]\w*)", re.ASCII)


@dataclass(frozen=True)
class Draft:
    content: str
    type: str = MemoryType.FACT
    subject: str = ""
    importance: float = 0.5
    expires_at: datetime | None = None  # Else the tenant's lifetime for the type.
    metadata: Mapping[str, Any] = field(default_factory=dict)
    speaker: str = Speaker.RECORD
    said_at: datetime = field(default_factory=timezone.now)
    citations: Mapping[UUID, str] = field(default_factory=dict)  # A quote for each message's id.
    triples: Sequence[tuple[str, str, str]] = ()
    replaces: Sequence[Memory] = ()
    replacing: bool = False  # Whatever its owner has on its subject.
    pinned: bool = False
    # If a model wrote it: the memories that it was shown. It saw the batch's other drafts too.
    read_beside: Sequence[UUID] | None = None


def fingerprint(content: str) -> UUID:
    """Equal for statements that differ only in case, width, spacing or the final stop.

    Nothing looser counts as a repeat: "size 38" and "size 39" are as close as any two vectors.
    """
    parts = _CODE.split(unicodedata.normalize("NFKC", content))
    parts[::2] = map(str.casefold, parts[::2])
    words = "".join(parts).rstrip(" \n.!。").split()
    return UUID(bytes=hashlib.blake2b(" ".join(words).encode(), digest_size=16).digest())


def lifetime(memory_type: str) -> timedelta | None:
    """How long the tenant's policy lets a memory of this type last after it was last said."""
    tenant = current_tenant()
    if memory_type == MemoryType.CONSTRAINT:
        return None
    if memory_type == MemoryType.INTENT:
        return timedelta(minutes=tenant.intent_minutes) if tenant.intent_minutes else None
    days = getattr(tenant, f"{memory_type}_days")
    return timedelta(days=days) if days else None


def set_expiry(memory: Memory, expires_at: datetime | None, since: datetime | None = None) -> None:
    """Give a memory this expiry or, for None, the policy's lifetime from when it was last said."""
    memory.expiry_from_policy = expires_at is None
    if expires_at is None and not memory.pinned and (span := lifetime(memory.type)):
        expires_at = (since or memory.last_said_at) + span
    memory.expires_at = expires_at
