"""What someone wants remembered, before it is compared with what is already known."""

import hashlib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from memory.models import Memory, MemoryType, Speaker
from tenants.scope import current_tenant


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


def fingerprint(content: str) -> UUID:
    """Equal for statements that differ only in case, width, spacing or the final stop.

    Nothing looser counts as a repeat: "size 38" and "size 39" are as close as any two vectors.
    """
    words = unicodedata.normalize("NFKC", content).casefold().rstrip(" \n.!。").split()
    return UUID(bytes=hashlib.blake2b(" ".join(words).encode(), digest_size=16).digest())


def lifetime(memory_type: str) -> timedelta | None:
    """How long the tenant's policy lets a memory of this type last after it was last written."""
    tenant = current_tenant()
    if memory_type == MemoryType.CONSTRAINT:
        return None
    if memory_type == MemoryType.INTENT:
        return timedelta(minutes=tenant.intent_minutes) if tenant.intent_minutes else None
    days = getattr(tenant, f"{memory_type}_days")
    return timedelta(days=days) if days else None


def set_expiry(memory: Memory, expires_at: datetime | None) -> None:
    """Give a memory this expiry or, for None, a fresh lifetime from the policy."""
    memory.expiry_from_policy = expires_at is None
    if expires_at is None and (span := lifetime(memory.type)):
        expires_at = timezone.now() + span
    memory.expires_at = expires_at
