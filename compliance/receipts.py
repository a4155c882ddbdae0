"""Signed proof of an erasure. Checking one needs only the public key."""

import json
from base64 import b64decode, b64encode
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.core.exceptions import ValidationError
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_noop

from compliance.models import DeletionRequest
from tenants.scope import current_tenant

VERSION = 1
ALGORITHM = "Ed25519"
# A receipt is signed in English, and the admin shows these in translation.
OUT_OF_REACH = {
    "backups": gettext_noop(
        "Backups made before the erasure hold the data until they are destroyed. "
        "A restore erases it again from the ledger."
    ),
    "postgres": gettext_noop(
        "Postgres keeps dead rows, statistics and its write-ahead log (WAL) on disk until "
        "they are overwritten, or until `jide scrub` is run on the embedded store."
    ),
    "model_provider": gettext_noop(
        "Whatever was sent to a model provider is under that provider's terms."
    ),
    "tenant": gettext_noop(
        "Copies that the tenant took, or wrote into its documents, its tenant-wide memories "
        "or another customer's chat, are not traced."
    ),
}
_UNTIL_COMPACTED = gettext_noop(
    "The Milvus server keeps deleted vectors on disk until it has compacted them."
)
_NOT_COMPACTED = gettext_noop(
    "The Milvus server refused to compact its files. No search finds the deleted vectors, but they "
    "stay on its disk until it compacts by itself."
)


def issue(request: DeletionRequest, checks: dict[str, Any]) -> dict[str, Any]:
    times = {
        "received_at": request.received_at,
        "due_at": request.due_at,
        "approved_at": request.decided_at,
        "erased_at": request.erased_at,
        "completed_at": request.completed_at,
    }
    on_disk = _NOT_COMPACTED if checks.get("milvus_compaction") == "refused" else _UNTIL_COMPACTED
    milvus = {} if checks["milvus_files_rewritten"] else {"milvus": on_disk}
    receipt = {
        "version": VERSION,
        "request_id": str(request.id),
        "tenant_id": str(request.tenant_id),
        "tenant_name": current_tenant().name,
        "person_hash": request.person_hash,
        "regime": request.regime,
        "approved_by": request.decided_by,
        **{name: time.isoformat() for name, time in times.items() if time},
        "counts": request.counts,
        "checks": checks,
        "out_of_reach": OUT_OF_REACH | milvus,
        "algorithm": ALGORITHM,
        "public_key": public_key(),
    }
    return receipt | {"signature": b64encode(_private_key().sign(_signed_part(receipt))).decode()}


def verify(receipt: Any, trusted_key: str) -> None:
    """Raise unless this key signed it. The key that a receipt names proves nothing by itself."""
    try:
        key = Ed25519PublicKey.from_public_bytes(b64decode(trusted_key, validate=True))
    except ValueError:
        raise ValidationError("A public key is 32 bytes, written in base64.") from None
    if not isinstance(receipt, dict) or not isinstance(receipt.get("signature"), str):
        raise ValidationError("This is not a receipt: it has no signature.")
    if receipt.get("public_key") != trusted_key:
        raise ValidationError("This receipt names another key than the one it is checked with.")
    try:
        key.verify(b64decode(receipt["signature"], validate=True), _signed_part(receipt))
    except (InvalidSignature, ValueError):
        raise ValidationError("The signature does not match: the receipt was changed.") from None


def public_key() -> str:
    return b64encode(_private_key().public_key().public_bytes_raw()).decode()


def earlier_keys() -> list[str]:
    """Those that signed this tenant's receipts before SECRET_KEY was last changed."""
    signed = DeletionRequest.objects.filter(receipt__isnull=False)
    keys = signed.values_list("receipt__public_key", flat=True).distinct()
    return sorted(set(keys) - {public_key()})


def _private_key() -> Ed25519PrivateKey:
    # SECRET_KEY is the one secret that all processes share and that no backup holds.
    seed = salted_hmac("jide.receipts", ALGORITHM, algorithm="sha256").digest()
    return Ed25519PrivateKey.from_private_bytes(seed)


def _signed_part(receipt: dict[str, Any]) -> bytes:
    """Canonical JSON (RFC 8785), as long as a receipt has ASCII keys and no fractions."""
    content = {name: value for name, value in receipt.items() if name != "signature"}
    return json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
