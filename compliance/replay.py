"""Erasing again whatever a restored backup has brought back."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from compliance import erasure
from compliance.actions import lock_records
from compliance.models import WAITING, DeletionRequest, LegalHold
from compliance.removal import delete_tenant
from conversations.deletion.actions import delete_memory, delete_session
from conversations.models import Session
from memory.models import Memory
from tenants import audit
from tenants.audit import Actor
from tenants.errors import Refused
from tenants.ledger import Line, PersonErased, RowsDeleted, TenantErased
from tenants.models import EndUser, ErasureMark, Tenant
from tenants.people import claim_end_user, person_hash
from tenants.scope import tenant_scope


def replay(lines: Iterable[Line], *, actor: Actor) -> Counter[str]:
    """Counts the `people`, `tenants` and `rows` that went again, and rows that are `held`."""
    by_tenant = defaultdict(list)
    for line in lines:
        by_tenant[line.tenant_id].append(line)
    again: Counter[str] = Counter()
    for tenant in Tenant.objects.filter(id__in=by_tenant):
        with tenant_scope(tenant):
            if any(isinstance(line, TenantErased) for line in by_tenant[tenant.id]):
                delete_tenant(replaying=True)
                again["tenants"] += 1
                continue
            user_ids = _user_ids()
            for line in by_tenant[tenant.id]:
                if isinstance(line, PersonErased):
                    again["people"] += _replay(line, user_ids.get(line.person_hash), actor)
                elif isinstance(line, RowsDeleted):
                    try:
                        again["rows"] += _delete_again(line, actor)
                    except Refused:
                        again["held"] += 1
    return again


def _delete_again(line: RowsDeleted, actor: Actor) -> bool:
    if line.kind == "sessions":
        if session := Session.objects.filter(id__in=line.ids).first():
            delete_session(session, actor=actor)
        return session is not None
    versions, found = Memory.objects.filter(id__in=line.ids), False
    while memory := versions.first():  # Each takes its earlier versions with it.
        delete_memory(memory, actor=actor)
        found = True
    return found


def _user_ids() -> dict[str, str]:
    """Everyone whom the database names, by their hash."""
    customers = EndUser.objects.values_list("external_id", flat=True)
    asking = DeletionRequest.objects.filter(status__in=WAITING).values_list("user_id", flat=True)
    return {person_hash(user_id): user_id for user_id in (*customers, *asking)}


@transaction.atomic
def _replay(line: PersonErased, user_id: str | None, actor: Actor) -> bool:
    lock_records(line.person_hash)
    mark = {"person_hash": line.person_hash, "erased_at": line.erased_at}
    if ErasureMark.objects.filter(**mark).exists():
        return False  # The database already knows of this erasure.
    waiting = DeletionRequest.objects.filter(person_hash=line.person_hash, status__in=WAITING)
    request = waiting.filter(created_at__lte=line.erased_at).first()
    people = EndUser.objects.filter(external_id=user_id)
    if user_id is None or not (request or people.filter(created_at__lte=line.erased_at).exists()):
        # Nobody, or someone who came back afterwards. Only their old messages are refused.
        ErasureMark.objects.create(**mark)
        people.update(erased_at=line.erased_at)
        return False

    request = request or waiting.first() or _as_filed(line, actor)
    request.decided_by, request.decided_at = line.approved_by, line.erased_at
    request.in_ledger = True
    # The erasure took place, so any hold in the backup had been released by then.
    holds = LegalHold.objects.filter(person_hash=line.person_hash, released_at=None)
    holds.update(released_by=actor, released_at=timezone.now())
    erasure.erase_rows(request, claim_end_user(user_id), at=line.erased_at)
    audit.record("deletion.replayed", request, actor=actor)
    return True


def _as_filed(line: PersonErased, actor: Actor) -> DeletionRequest:
    return DeletionRequest(
        id=line.request_id,
        person_hash=line.person_hash,
        regime=line.regime,
        received_at=line.received_at,
        due_at=line.due_at,
        filed_by=actor,
    )
