"""Finding and locking a tenant's customers."""

import hmac
from datetime import datetime
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import F, Max

from tenants.errors import Refused
from tenants.models import EndUser, ErasureMark
from tenants.scope import current_tenant, select


def readable_end_user_id(user_id: str) -> UUID | None:
    """Our id for a customer whose data bots may read: None if unknown or under a legal hold."""
    found = select(
        lambda id: id,
        "SELECT id FROM tenants_enduser "
        "WHERE tenant_id = %(tenant)s AND external_id = %(user_id)s AND NOT on_hold",
        user_id=user_id,
    )
    return found[0] if found else None


def claim_end_user(user_id: str) -> EndUser:
    """Lock a customer until the transaction ends, making their row if they are new."""
    # The lock comes first: if it waits for an erasure, the mark that erasure leaves is then seen.
    if end_user := EndUser.objects.select_for_update().filter(external_id=user_id).first():
        return end_user
    marks = ErasureMark.objects.filter(person_hash=person_hash(user_id))
    end_user, _ = EndUser.objects.select_for_update().get_or_create(
        external_id=user_id, defaults=marks.aggregate(erased_at=Max("erased_at"))
    )
    return end_user


def refuse_replay(end_user: EndUser, said_at: datetime, field: str) -> None:
    """Refuse what was said before the customer's data was erased."""
    # Callers' times are often whole seconds, and the second of the erasure is not before it.
    if end_user.erased_at and said_at < end_user.erased_at.replace(microsecond=0):
        reason = "This person's data was erased after that time, so it is refused."
        raise ValidationError({field: ValidationError(reason, "erased")})


def lock_end_user(end_user_id: UUID) -> EndUser | None:
    """Lock a customer until the transaction ends. None if they have been erased."""
    return EndUser.objects.select_for_update().filter(id=end_user_id).first()


def refuse_if_held(end_user: EndUser | None) -> None:
    """Call with a locked customer, before changing or removing what is stored about them."""
    if end_user and end_user.on_hold:
        raise Refused("This customer is under a legal hold, so their data cannot be changed.")


def bump_revision(end_user_id: UUID | None) -> None:
    """Make stale whatever a model is now working out about this customer."""
    if end_user_id is not None:
        EndUser.objects.filter(id=end_user_id).update(revision=F("revision") + 1)


def person_hash(user_id: str) -> str:
    """What stands for a customer in records that outlive them."""
    return hmac.new(current_tenant().hash_key.encode(), user_id.encode(), "sha256").hexdigest()
