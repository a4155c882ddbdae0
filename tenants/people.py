"""Finding and locking a tenant's customers."""

import hmac
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet, UUIDField
from django.db.models.functions import Coalesce

from tenants import prepared
from tenants.errors import invalid
from tenants.models import EndUser, ErasureMark, LinkedId
from tenants.scope import current_tenant

Erased = TypeVar("Erased")

PARTINGS = ("person.unlinked", "link.undone")  # What the two sides of an undone link get.
_STAND_IN = re.compile("unknown-([0-9a-f]{64})")


def claim_end_user(user_id: str) -> EndUser:
    """Lock a customer until the transaction ends, making their row if they are new."""
    named = "tenant_id = %(tenant)s AND external_id = %(id)s AND NOT is_linked FOR UPDATE"
    alone = prepared.load(EndUser, named, id=user_id)  # As nearly every customer is.
    return alone[0] if alone else claim_end_users([user_id])[user_id]


def claim_end_users(user_ids: Collection[str]) -> dict[str, EndUser]:
    """The same for many. One order of locking keeps two callers from waiting for each other."""
    wanted, links = set(user_ids), dict[str, LinkedId]()
    while True:
        with transaction.atomic():
            linked = Q(id__in=[link.end_user_id for link in links.values()])
            people = EndUser.objects.select_for_update().filter(Q(external_id__in=wanted) | linked)
            locked = {end_user.id: end_user for end_user in people.order_by("id")}
            claimed = {each.external_id: each for each in locked.values() if not each.is_linked}
            # The lock comes first: if it waits for an erasure or a link, what that did is seen.
            links = links_of(wanted - claimed.keys())
            unnamed = {
                link.person_hash: user_id
                for user_id, link in links.items()
                if link.external_id != user_id and not is_stand_in(user_id)
            }
            for user_id, link in links.items():
                if link.end_user_id in locked:
                    claimed[user_id] = copy(locked[link.end_user_id])
                    claimed[user_id].claimed_as = link.id
            if wanted <= claimed.keys() and not unnamed:
                return {user_id: claimed[user_id] for user_id in wanted}
            transaction.set_rollback(True)  # Let go, so as to lock all of them in order.
        _name_stand_ins(unnamed)
        if new := wanted - claimed.keys() - links.keys():
            _create(sorted(new))


@transaction.atomic
def _create(user_ids: Sequence[str]) -> None:
    by_hash = {person_hash(user_id): user_id for user_id in user_ids}
    erased = erasure_times(by_hash)
    _name_stand_ins(by_hash)
    EndUser.objects.bulk_create(
        (EndUser(external_id=user_id, erased_at=erased.get(user_id)) for user_id in user_ids),
        batch_size=2000,
        ignore_conflicts=True,
    )
    if links_of(user_ids):  # One was linked just now, and must not get a row of its own.
        transaction.set_rollback(True)


def id_of(user_id: str) -> Coalesce:
    """For a filter: our id for the customer who has this id, as their main one or a linked one."""
    linked = LinkedId.objects.filter(person_hash=hash_of(user_id)).values("end_user")
    alone = EndUser.objects.filter(external_id=user_id).values("id")
    return Coalesce(linked, alone, output_field=UUIDField())


def named(user_id: str) -> QuerySet[EndUser]:
    return EndUser.objects.filter(id=id_of(user_id))


def links_of(user_ids: Iterable[str]) -> dict[str, LinkedId]:
    """For those of these ids that are linked."""
    hashes = {user_id: hash_of(user_id) for user_id in user_ids}
    links = LinkedId.objects.filter(person_hash__in=hashes.values()).select_related("end_user")
    found = {link.person_hash: link for link in links}
    return {user_id: found[hashed] for user_id, hashed in hashes.items() if hashed in found}


def ids_of(end_user: EndUser) -> dict[UUID, str]:
    """Each of a customer's ids, by the key that `came_under` and the audit trail have for it."""
    if not end_user.is_linked:
        return {end_user.id: end_user.external_id}
    return dict(end_user.linked_ids.order_by("created_at").values_list("id", "external_id"))


def stand_in(hashed: str) -> str:
    """The id of someone whom a restored database knows only from the ledger, until they return."""
    return f"unknown-{hashed}"


def is_stand_in(user_id: str) -> bool:
    return bool(_STAND_IN.fullmatch(user_id))


def hash_of(user_id: str) -> str:
    """Like `person_hash`, but a stand-in has that of the id that it stands for."""
    return found[1] if (found := _STAND_IN.fullmatch(user_id)) else person_hash(user_id)


def _name_stand_ins(by_hash: Mapping[str, str]) -> None:
    names = {stand_in(hashed): user_id for hashed, user_id in by_hash.items()}
    for end_user in EndUser.objects.filter(external_id__in=names):
        EndUser.objects.filter(id=end_user.id).update(external_id=names[end_user.external_id])
    for link in LinkedId.objects.filter(person_hash__in=by_hash):
        LinkedId.objects.filter(id=link.id).update(external_id=by_hash[link.person_hash])


def erasure_times(by_hash: Mapping[str, Erased]) -> dict[Erased, datetime]:
    """When each of these people or sessions was last erased, if it ever was."""
    marks = ErasureMark.objects.filter(person_hash__in=by_hash).order_by("erased_at")
    return {by_hash[mark.person_hash]: mark.erased_at for mark in marks}


def is_replay(said_at: datetime | None, erased_at: datetime | None) -> bool:
    """Whether storing this would undo an erasure. What has no time may be of any age."""
    if erased_at is None or said_at is None:
        return erased_at is not None
    # Callers' times are often whole seconds, and the second of the erasure is not before it.
    return said_at < (erased_at if said_at.microsecond else erased_at.replace(microsecond=0))


def refuse_replay(end_user: EndUser, said_at: datetime, field: str) -> None:
    """Refuse what was said before the customer's data was erased."""
    if is_replay(said_at, end_user.erased_at):
        reason = "This person's data was erased after that time, so it is refused."
        raise invalid(field, reason, "erased")


def lock_end_user(end_user_id: UUID) -> EndUser | None:
    """Lock a customer until the transaction ends. None if their row has gone."""
    return next(iter(prepared.load(EndUser, "id = %(id)s FOR UPDATE", id=end_user_id)), None)


def lock_owner_of(row: Any) -> EndUser:
    """Lock the customer whose row this is, and read it again. A link may have moved it."""
    while True:
        with transaction.atomic():
            end_user = lock_end_user(row.end_user_id)
            row.refresh_from_db()
            if end_user and end_user.id == row.end_user_id:
                return end_user
            transaction.set_rollback(True)  # To keep the wrong lock could deadlock with a link.


def bump_revision(end_user_id: UUID | None) -> None:
    """Make stale whatever a model is now working out about this customer."""
    if end_user_id is not None:
        EndUser.objects.filter(id=end_user_id).update(revision=F("revision") + 1)


def person_hash(user_id: str) -> str:
    """What stands for a customer in records that outlive them."""
    return hmac.new(current_tenant().hash_key.encode(), user_id.encode(), "sha256").hexdigest()
