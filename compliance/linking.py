"""Linking ids, so that they are one customer, and undoing that.

The rows of both move under one `EndUser`, so that nothing which reads them knows of links.
"""

from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID, uuid4

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from compliance import inventory
from compliance.models import ImportTrace
from compliance.people import lock_records
from conversations.models import Message
from conversations.moving import join_conversations, part_conversations
from memory.graph.actions import add_alias
from memory.graph.names import name_key
from memory.joining import join_memories
from memory.origins import move_all
from memory.parting import part_memories
from search.models import Entry
from search.moving import hand_over
from tenants import audit, ledger
from tenants.audit import SYSTEM, Actor
from tenants.errors import Refused, invalid
from tenants.holds import refuse_if_held
from tenants.models import EndUser, LinkedId
from tenants.people import (
    claim_end_user,
    claim_end_users,
    erasure_times,
    hash_of,
    is_stand_in,
    links_of,
)
from tenants.removal import delete_rows


@transaction.atomic
def link_ids(user_id: str, *, into: str, actor: Actor) -> EndUser:
    """Make two ids one customer, who keeps the main id of `into`. Safe to repeat."""
    if user_id == into:
        raise invalid("into", "Give another id than `user_id`.", "same_id")
    for field, given in {"user_id": user_id, "into": into}.items():
        if is_stand_in(given):
            raise invalid(
                field, _("This only stands in for an id. Give the id itself."), "stand_in"
            )
    lock_records(hash_of(user_id), hash_of(into))
    people = claim_end_users([user_id, into])
    if people[user_id] == people[into]:
        return people[into]
    check_linkable(people[user_id], people[into], user_id=user_id)
    person = join(people[user_id], into=people[into])
    facts = {"person_hash": hash_of(user_id), "into": hash_of(into)}
    ledger.record("person.linked", person, actor=actor, facts=facts)
    return person


def check_linkable(one: EndUser, other: EndUser, *, user_id: str) -> None:
    # Two people may sign in on one browser, and its visitor's id must not make them one.
    if one.external_id != user_id:
        raise Refused(
            _("This id is linked into another customer. Undo that link first."), "linked_already"
        )
    refuse_if_held(one)
    refuse_if_held(other)


def join(one: EndUser, *, into: EndUser) -> EndUser:
    """Make one customer of two who are locked."""
    name, theirs, ours = into.external_id, _main_link(one), _main_link(into)
    theirs.into, theirs.linked_at = into.claimed_as or ours.id, ledger.now()
    theirs.save()
    _keep_name_in_graph(one)

    # Whichever has less moves, so that a long history costs nothing to link.
    gone, kept = sorted((one, into), key=lambda each: Entry.objects.filter(end_user=each).count())
    kept.created_at = min(ours.created_at, theirs.created_at, one.created_at, into.created_at)
    kept.erased_at = max(filter(None, (one.erased_at, into.erased_at)), default=None)
    join_conversations(gone, kept)
    join_memories(gone, kept)
    move_all(ImportTrace, gone, kept)
    hand_over(Entry.objects.filter(end_user=gone), kept.id)
    gone.linked_ids.update(end_user=kept)
    delete_rows(EndUser.objects.filter(id=gone.id))

    kept.external_id, kept.is_linked, kept.claimed_as = name, True, None
    kept.revision = max(one.revision, into.revision) + 1  # A model may be reading either.
    kept.save()
    return kept


@transaction.atomic
def unlink_id(user_id: str, *, actor: Actor, salt: UUID | None = None) -> EndUser:
    """Undo an id's link. It takes along the ids that were linked into it.

    The ids of new rows follow from `salt`, so that a replay makes those that later lines name.
    """
    lock_records(hash_of(user_id))
    link = links_of([user_id]).get(user_id)
    if not (link and link.into):
        raise Refused(_("This id is not linked into another."), "not_linked")
    refuse_if_held(kept := claim_end_user(user_id))
    links = list(kept.linked_ids.order_by("linked_at"))
    leaving = [each for each in links if each.id == link.id]
    for parent in leaving:  # The list grows as it is walked, and so takes in every level.
        leaving += [each for each in links if each.into == parent.id]
    leaving[0].into = None
    leaving[0].save()
    staying = [each for each in links if each not in leaving]

    # The `EndUser` row goes with the id that it was made for, and the other side gets a new one.
    leaves_with_row = any(each.id == kept.id for each in leaving)
    salt = salt or uuid4()
    new = _split_off(kept, *((leaving, staying) if leaves_with_row else (staying, leaving)), salt)
    person, other = (kept, new) if leaves_with_row else (new, kept)
    facts = {"person_hash": link.person_hash, "salt": salt}
    ledger.record("person.unlinked", person, actor=actor, facts=facts)
    audit.record("link.undone", other, actor=actor)
    return person


def _split_off(
    kept: EndUser, own: Sequence[LinkedId], others: Sequence[LinkedId], salt: UUID
) -> EndUser:
    """Make a new customer of the `others`."""
    kept.revision += 1
    new = EndUser(id=next(link.id for link in others if not link.into), revision=kept.revision)
    _give_ids(kept, own)
    _give_ids(new, others)
    keys = [link.id for link in others]
    part_conversations(kept, new, keys, salt)
    part_memories(kept, new, keys, salt)
    ImportTrace.objects.filter(end_user=kept, came_under__overlap=keys).update(end_user=new)
    said = Q(item_id__in=Message.objects.filter(end_user=new).values("id"))
    learnt = Q(item_id__in=new.memories.values("id"))
    hand_over(Entry.objects.filter(said | learnt, end_user=kept), new.id)
    return new


def _give_ids(end_user: EndUser, links: Sequence[LinkedId]) -> None:
    """Make a customer the one who has just these ids, and save them."""
    hashes = [link.person_hash for link in links]
    end_user.external_id = next(link.external_id for link in links if not link.into)
    end_user.erased_at = erasure_times(dict.fromkeys(hashes, end_user)).get(end_user)
    end_user.is_linked, end_user.claimed_as = len(links) > 1, None
    end_user.save()
    EndUser.objects.filter(id=end_user.id).update(created_at=min(x.created_at for x in links))
    rows = LinkedId.objects.filter(person_hash__in=hashes)
    if end_user.is_linked:
        rows.update(end_user=end_user)
    else:
        rows.delete()
    for model in inventory.ANONYMISED.values():
        named = model.objects.filter(person_hash__in=hashes).exclude(user_id="")
        named.update(end_user_id=end_user.id)


def _main_link(end_user: EndUser) -> LinkedId:
    if end_user.is_linked:
        return end_user.linked_ids.get(into=None)
    return end_user.linked_ids.create(
        id=end_user.id,
        external_id=end_user.external_id,
        person_hash=hash_of(end_user.external_id),
        created_at=min(end_user.created_at, ledger.now()),  # A replay has only just made the row.
    )


def _keep_name_in_graph(end_user: EndUser) -> None:
    """A triple may call a customer by their id, which the graph knows only while it is the main."""
    key = name_key(end_user.external_id)
    if not key.isdigit() and end_user.triples.filter(Q(subject_key=key) | Q(object_key=key)):
        with suppress(Refused, ValidationError):  # It is a name for something already.
            add_alias(end_user, end_user.external_id, "user", actor=SYSTEM)
