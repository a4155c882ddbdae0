"""Replaying erasures, deletion requests and legal holds. The ledger knows a person by a hash."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Annotated, Any
from uuid import UUID

from pydantic import AwareDatetime, Field

from compliance import erasure, linking
from compliance.models import WAITING, DeletionRequest, LegalHold, Stage
from compliance.people import follow_holds, hashes_of, lock_records, user_ids_by_hash
from tenants import audit
from tenants.audit import OPERATOR
from tenants.ledger import Line
from tenants.models import EndUser, ErasureMark, Regime
from tenants.people import claim_end_user, claim_end_users, links_of, named, stand_in

Hash = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Name = Annotated[str, Field(max_length=200)]


@cache
def user_ids(tenant_id: UUID) -> dict[str, str]:
    return user_ids_by_hash()


def follow_request(
    line: Line,
    person_hash: Hash,
    status: Stage,
    regime: Regime,
    received_at: AwareDatetime,
    due_at: AwareDatetime,
    extended_at: AwareDatetime | None,
    decided_by: Name,
    decided_at: AwareDatetime | None,
) -> bool:
    """Bring a request to the state that the line gives. An erasure has a line of its own."""
    lock_records(person_hash)
    request = _request(line, person_hash)
    if request.status not in WAITING:
        return False
    request.status, request.decided_by, request.decided_at = status, decided_by, decided_at
    request.regime, request.received_at = regime, received_at
    request.due_at, request.extended_at = due_at, extended_at
    request.user_id = _user_id(line, person_hash) if status in WAITING else ""
    request.save()
    return True


def follow_hold(
    line: Line, person_hash: Hash, released_by: Name, released_at: AwareDatetime | None
) -> bool:
    lock_records(person_hash)
    user_id = _user_id(line, person_hash)
    end_user = named(user_id).first()
    if end_user is None:
        end_user = claim_end_user(user_id)
        EndUser.objects.filter(id=end_user.id).update(created_at=line.at)
    placed = {"created_at": line.at, "placed_by": line.actor, "end_user_id": end_user.id}
    hold, _ = LegalHold.objects.get_or_create(
        id=line.object_id, defaults=placed | {"person_hash": person_hash, "user_id": user_id}
    )
    if released_at and not hold.released_at:
        hold.released_by, hold.released_at = released_by, released_at
        hold.save()
    follow_holds(claim_end_user(user_id), person_hash)
    return True


def erase(
    line: Line,
    person_hash: Hash,
    erased_at: AwareDatetime,
    regime: Regime,
    received_at: AwareDatetime,
    due_at: AwareDatetime,
    decided_by: Name,
    marks: Sequence[Hash] = (),
    linked: Sequence[Hash] = (),
    **others: Any,
) -> bool:
    lock_records(person_hash, *linked)
    if ErasureMark.objects.filter(person_hash=person_hash, erased_at=erased_at).exists():
        return False
    request = _request(line, person_hash)
    request.regime, request.received_at, request.due_at = regime, received_at, due_at
    request.decided_by, request.decided_at = decided_by, request.decided_at or erased_at
    # The erasure took place, so any hold in the backup had been released by then.
    hashes = hashes_of(person_hash, *linked)
    holds = LegalHold.objects.filter(person_hash__in=hashes, created_at__lte=erased_at)
    holds.filter(released_at=None).update(released_by=OPERATOR, released_at=erased_at)

    person = _join_for_erasure([_user_id(line, each) for each in (person_hash, *linked)], erased_at)
    # With nobody to erase there is still a receipt, and a mark that refuses their old messages.
    erasure.erase_rows(request, person or EndUser(), at=erased_at)
    for mark in (*marks, *linked):
        keep_mark(mark, erased_at)
    for each in hashes:
        named(_user_id(line, each)).update(erased_at=erased_at)  # Someone who came back afterwards.
    audit.record("deletion.replayed", request, actor=OPERATOR)
    return person is not None


def link(line: Line, person_hash: Hash, into: Hash) -> bool:
    lock_records(person_hash, into)
    user_id, other = _user_id(line, person_hash), _user_id(line, into)
    people = claim_end_users([user_id, other])
    if people[user_id] == people[other]:
        return False
    linking.check_linkable(people[user_id], people[other], user_id=user_id)
    linking.join(people[user_id], into=people[other])
    return True


def unlink(line: Line, person_hash: Hash, salt: UUID) -> bool:
    user_id = _user_id(line, person_hash)
    if is_linked := any(link.into for link in links_of([user_id]).values()):
        linking.unlink_id(user_id, actor=OPERATOR, salt=salt)
    return is_linked


def _join_for_erasure(user_ids: Sequence[str], erased_at: datetime) -> EndUser | None:
    """Lock whoever had these ids, lift their holds, and join them if no replayed link has."""
    person = None
    for user_id in user_ids:
        found = named(user_id).select_for_update().filter(created_at__lte=erased_at).first()
        if found and found != person:
            found.on_hold = False
            found.save(update_fields=["on_hold"])
            person = linking.join(found, into=person) if person else found
    return person


def keep_mark(mark: str | None, at: datetime) -> None:
    """The old messages of a session that began after the backup are refused too."""
    if mark and not ErasureMark.objects.filter(person_hash=mark, erased_at__gte=at).exists():
        ErasureMark.objects.create(person_hash=mark, erased_at=at)


def _request(line: Line, person_hash: str) -> DeletionRequest:
    """The line's own request, or the one that the person has waiting, or else an unsaved one."""
    requests = DeletionRequest.objects.filter(person_hash=person_hash)
    person = named(_user_id(line, person_hash)).first()
    return (
        requests.filter(id=line.object_id).first()
        or requests.filter(status__in=WAITING).first()
        or DeletionRequest(
            id=line.object_id,
            person_hash=person_hash,
            end_user_id=person.id if person else None,
            known=person is not None,
            filed_by=line.actor,
            created_at=line.at,
        )
    )


def _user_id(line: Line, person_hash: str) -> str:
    return user_ids(line.tenant_id).get(person_hash) or stand_in(person_hash)
