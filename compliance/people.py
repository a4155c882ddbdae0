"""The person whom a request or a hold is about."""

from django.db import transaction
from django.db.models import Q

from compliance import retention
from compliance.models import DeletionRequest, LegalHold, PersonRecord
from search.models import Entry
from search.vectors import outbox
from tenants.locks import lock_for_transaction
from tenants.models import EndUser, LinkedId
from tenants.people import hash_of, person_hash


def hashes_of(*people: str) -> set[str]:
    """These hashes of ids, and those of every id that is linked with one."""
    customers = LinkedId.objects.filter(person_hash__in=people).values("end_user")
    linked = LinkedId.objects.filter(end_user__in=customers)
    return {*people, *linked.values_list("person_hash", flat=True)}


def of_person(person: str) -> Q:
    """Matches the requests and holds made under any id that is now one person with this hash."""
    return Q(person_hash__in=hashes_of(person))


def ever_about(user_id: str) -> Q:
    """The same for an id, with those of the ids that it was erased with."""
    hashes = hashes_of(hash_of(user_id))
    return Q(person_hash__in=hashes) | Q(linked__has_any_keys=list(hashes))


def lock_records(*people: str) -> None:
    """Lock people's links, requests and holds, by their hashes. Take this before their own rows."""
    hashes, locked = set(people), set[str]()
    while not hashes <= locked:
        with transaction.atomic():
            for each in sorted(locked := hashes):
                lock_for_transaction("records", each)
            # If there are more, let go and take all in order, so that no two callers deadlock.
            hashes = hashes_of(*people)
            transaction.set_rollback(not hashes <= locked)


def follow_holds(end_user: EndUser, person: str) -> None:
    """A locked customer is held while any of their holds is in force."""
    holds, was_held = LegalHold.objects.filter(of_person(person)), end_user.on_hold
    end_user.on_hold = holds.filter(released_at=None).exists()
    end_user.save(update_fields=["on_hold"])
    if was_held and not end_user.on_hold:
        retention.catch_up(end_user, held_since=holds.earliest("created_at").created_at)
        # Nothing of theirs was embedded meanwhile.
        outbox.owe(Entry.objects.filter(end_user=end_user).only("id"))


def user_id_of(record: PersonRecord) -> str:
    """A record that came from the ledger may name a stand-in for someone who is known by now."""
    if person_hash(record.user_id) == record.person_hash:
        return record.user_id
    return user_ids_by_hash().get(record.person_hash, record.user_id)


def user_ids_by_hash() -> dict[str, str]:
    """Everyone whom the database names."""
    customers = EndUser.objects.values_list("external_id", flat=True)
    linked = LinkedId.objects.values_list("external_id", flat=True)
    asking = DeletionRequest.objects.exclude(user_id="").values_list("user_id", flat=True)
    return {person_hash(user_id): user_id for user_id in (*customers, *linked, *asking)}
