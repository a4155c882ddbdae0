"""Deletion requests and legal holds. Whoever calls these has checked the actor's role."""

import copy
from datetime import datetime, timedelta
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from compliance import deadlines, erasure, inventory
from compliance.models import WAITING, DeletionRequest, LegalHold, PersonRecord, Stage
from compliance.people import follow_holds, lock_records, of_person, user_id_of
from tenants import audit, ledger
from tenants.audit import SYSTEM, Actor
from tenants.errors import Refused, invalid
from tenants.masking import mask
from tenants.models import Regime
from tenants.people import claim_end_user, named, person_hash
from tenants.scope import current_tenant
from tenants.text import storable

CLOCK_SKEW = timedelta(minutes=5)


@transaction.atomic
def file_request(
    user_id: str,
    *,
    actor: Actor,
    regime: str = "",
    received_at: datetime | None = None,
    due_at: datetime | None = None,
) -> tuple[DeletionRequest, bool]:
    """File a request, and say whether it is new: an id has one open request at a time.

    Someone unknown gets one too, since they are owed an answer and their data may yet arrive.
    So does each linked id, or undoing the link would leave one who asked with no request.
    """
    regime, received_at = regime or current_tenant().regime, received_at or timezone.now()
    _check_dates(regime, received_at, due_at)
    person = person_hash(user_id)
    lock_records(person)
    end_user_id = _end_user_id(user_id)
    # An erasure under way does not cover what a customer has said since coming back.
    covering = WAITING if end_user_id else (*WAITING, Stage.ERASING)
    if earlier := DeletionRequest.objects.filter(person_hash=person, status__in=covering).first():
        return earlier, False

    request = DeletionRequest.objects.create(
        user_id=user_id,
        person_hash=person,
        end_user_id=end_user_id,
        known=end_user_id is not None,
        regime=regime,
        received_at=received_at,
        due_at=due_at or deadlines.due_date(regime, received_at),
        filed_by=actor,
    )
    ledger.record("deletion.filed", request, actor=actor, facts=request.facts, regime=regime)
    if current_tenant().auto_approve_deletions:
        approve_request(request, actor=SYSTEM)
    return request, True


def preview_erasure(request: DeletionRequest) -> dict[str, int]:
    """What approving the request would delete now."""
    _expect(request, *WAITING)
    return inventory.count_rows(_end_user_id(user_id_of(request)))


@transaction.atomic
def approve_request(request: DeletionRequest, *, actor: Actor) -> DeletionRequest:
    """Erase the person now or, under a legal hold, on its release. Safe to repeat."""
    _lock(request)
    if request.status in (Stage.HELD, Stage.ERASING, Stage.COMPLETED):
        return request
    _expect(request, Stage.PENDING)
    request.decided_by, request.decided_at = actor, timezone.now()
    end_user = claim_end_user(user_id_of(request))
    request.status, request.end_user_id = Stage.HELD, end_user.id
    request.save()
    ledger.record(
        "deletion.approved", request, actor=actor, facts=request.facts, held=end_user.on_hold
    )
    if not end_user.on_hold:
        erasure.erase_rows(request, end_user, at=timezone.now())
    return request


@transaction.atomic
def reject_request(request: DeletionRequest, *, reason: str, actor: Actor) -> DeletionRequest:
    _lock(request)
    _expect(request, *WAITING)
    request.reason = _stated(reason)
    request.end_user_id = request.end_user_id or _end_user_id(user_id_of(request))
    request.status, request.user_id = Stage.REJECTED, ""
    request.decided_by, request.decided_at = actor, timezone.now()
    request.save()
    ledger.record("deletion.rejected", request, actor=actor, facts=request.facts)
    return request


@transaction.atomic
def extend_request(
    request: DeletionRequest, *, reason: str, actor: Actor, due_at: datetime | None = None
) -> DeletionRequest:
    """Put off the due date, once: to `due_at`, or else as far as the regime allows."""
    _lock(request)
    _expect(request, *WAITING)
    if request.extended_at:
        raise Refused(_("This request has been extended already."), "extended_already")
    latest = deadlines.latest_extension(request.regime, request.received_at)
    if (due_at := due_at or latest) is None:
        raise ValidationError({"due_at": "This regime states no extension, so give the new date."})
    if due_at <= request.due_at:
        raise invalid("due_at", _("Give a time after the present due date."), "not_later")
    if due_at <= timezone.now():
        raise invalid("due_at", "The request would still be overdue at that time.", "in_the_past")
    if latest and due_at > latest:
        raise invalid(
            "due_at", f"This regime allows until {latest.isoformat()}.", "extension_too_long"
        )
    request.extension_reason = _stated(reason)
    before = copy.copy(request)
    request.due_at, request.extended_at = due_at, timezone.now()
    request.save()
    details = audit.changes(before, request, ["due_at"]) | {"was_overdue": before.overdue}
    ledger.record("deletion.extended", request, actor=actor, facts=request.facts, **details)
    return request


@transaction.atomic
def place_hold(user_id: str, *, reason: str, actor: Actor) -> LegalHold:
    """Keep a person's data, and keep it from bots. It covers whatever arrives later."""
    lock_records(person_hash(user_id))
    end_user = claim_end_user(user_id)
    hold = LegalHold.objects.create(
        user_id=user_id,
        person_hash=person_hash(user_id),
        end_user_id=end_user.id,
        reason=_stated(reason),
        placed_by=actor,
    )
    follow_holds(end_user, hold.person_hash)
    ledger.record("hold.placed", hold, actor=actor, facts=hold.facts)
    return hold


@transaction.atomic
def release_hold(hold: LegalHold, *, actor: Actor) -> LegalHold:
    """If it was the person's last hold, an approved erasure goes ahead. Safe to repeat."""
    _lock(hold)
    if hold.released_at:
        return hold
    hold.released_by, hold.released_at = actor, timezone.now()
    hold.save()
    ledger.record("hold.released", hold, actor=actor, facts=hold.facts)
    end_user = claim_end_user(user_id_of(hold))
    follow_holds(end_user, hold.person_hash)
    approved = DeletionRequest.objects.filter(of_person(hold.person_hash), status=Stage.HELD)
    if not end_user.on_hold and (request := approved.first()):
        erasure.erase_rows(request, end_user, at=timezone.now())
        hold.refresh_from_db()
    return hold


def _lock(record: PersonRecord) -> None:
    lock_records(record.person_hash)
    record.refresh_from_db()


def _expect(request: DeletionRequest, *stages: Stage) -> None:
    if request.status not in stages:
        raise Refused(f"This request is {request.status}.", "decided_already")


def _end_user_id(user_id: str) -> UUID | None:
    return named(user_id).values_list("id", flat=True).first()


def _check_dates(regime: str, received_at: datetime, due_at: datetime | None) -> None:
    if received_at > timezone.now() + CLOCK_SKEW:
        raise invalid("received_at", _("This time is in the future."), "in_the_future")
    if due_at and regime != Regime.CUSTOM:
        raise invalid("due_at", "Only the regime `custom` takes a due date.", "not_custom")
    if due_at and due_at <= received_at:
        raise invalid("due_at", _("Give a time after the request was received."), "before_receipt")


def _stated(reason: str) -> str:
    if not reason.strip():
        raise ValidationError({"reason": "Give a reason."})
    return mask(storable(reason.strip()))
