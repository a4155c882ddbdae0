"""Writing, correcting and deleting triples and aliases. With no customer they are tenant-wide."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from memory.graph.names import SELF, entity_key
from memory.graph.triples import PARTS, clean_name, word_triple
from memory.lifecycle import lock_unless_held
from memory.models import Alias, Triple
from memory.origins import origins_of
from tenants import audit, ledger
from tenants.audit import Actor
from tenants.errors import Refused, invalid
from tenants.masking import mask
from tenants.models import AuditEvent, EndUser
from tenants.people import bump_revision

BATCH = 2000


def add_triple(
    end_user: EndUser | None, subject: str, predicate: str, object: str, *, actor: Actor
) -> tuple[Triple, bool]:
    """Add a triple that stands on its own, and say whether it was new."""
    return add_triples(end_user, [(subject, predicate, object)], actor=actor)[0]


@transaction.atomic
def add_triples(
    end_user: EndUser | None, statements: Iterable[Sequence[str]], *, actor: Actor
) -> list[tuple[Triple, bool]]:
    """Add many in a few queries. For each statement: its triple, and whether that is new."""
    owner = end_user.id if end_user else None
    lock_unless_held(owner)
    fields = {"end_user_id": owner, "actor": actor, "came_under": origins_of(end_user)}
    candidates = [word_triple(Triple(**fields), each) for each in statements]
    known = {}
    for start in range(0, len(candidates), BATCH):
        fingerprints = [triple.fingerprint for triple in candidates[start : start + BATCH]]
        stored = Triple.objects.filter(end_user=owner, memory=None, fingerprint__in=fingerprints)
        known.update({triple.fingerprint: triple for triple in stored})
    results = [(first := known.setdefault(t.fingerprint, t), first is t) for t in candidates]

    new = [triple for triple, is_new in results if is_new]
    Triple.objects.bulk_create(new, BATCH)
    AuditEvent.objects.bulk_create(
        (audit.event("triple.created", triple, actor=actor) for triple in new), BATCH
    )
    return results


@transaction.atomic
def correct_triple(triple: Triple, *, actor: Actor, **changes: str) -> Triple:
    """Change its subject, predicate or object. It goes on sharing its memory's life."""
    lock_unless_held(triple.end_user_id)
    triple.refresh_from_db()
    word_triple(triple, [changes.get(part, getattr(triple, part)) for part in PARTS])
    twins = Triple.objects.filter(
        fingerprint=triple.fingerprint, end_user=triple.end_user_id, memory=triple.memory_id
    )
    if twin := twins.exclude(id=triple.id).first():
        raise Refused(
            f"Triple {twin.id} already says this. Delete this one instead.", "same_triple"
        )
    triple.actor = actor
    triple.save()
    bump_revision(triple.end_user_id)
    audit.record("triple.corrected", triple, actor=actor, fields=sorted(changes))
    return triple


@transaction.atomic
def delete_triple(triple: Triple, *, actor: Actor) -> None:
    _delete(triple, "triple.deleted", actor)


@transaction.atomic
def add_alias(
    end_user: EndUser | None, alias: str, entity: str, *, actor: Actor
) -> tuple[Alias, bool]:
    """Make two names one entity, and say whether that was new. No triple is rewritten."""
    owner = end_user.id if end_user else None
    lock_unless_held(owner)
    names = [clean_name("alias", alias), clean_name("entity", entity)]
    alias, entity = mask(names, shared=owner is None)
    if entity_key(alias) == entity_key(entity):
        raise invalid("alias", "This is already a spelling of the entity's name.", "same_name")
    if owner is None and SELF in (entity_key(alias), entity_key(entity)):
        raise invalid(
            "scope", "A name for the customer needs that customer's user_id.", "needs_customer"
        )
    if entity_key(alias) == SELF:  # A customer may have many names, and an alias only one entity.
        alias, entity = entity, alias
    row, created = Alias.objects.get_or_create(
        end_user_id=owner,
        alias_key=entity_key(alias),
        defaults={"alias": alias, "entity": entity, "entity_key": entity_key(entity)}
        | {"came_under": origins_of(end_user)},
    )
    if row.entity_key != entity_key(entity):
        raise Refused(
            f"Alias {row.id} gives this name to another entity. Delete that first.", "alias_in_use"
        )
    if created:
        audit.record("alias.created", row, actor=actor)
    return row, created


@transaction.atomic
def delete_alias(alias: Alias, *, actor: Actor) -> None:
    _delete(alias, "alias.deleted", actor)


def _delete(row: Triple | Alias, action: str, actor: Actor) -> None:
    lock_unless_held(row.end_user_id)
    bump_revision(row.end_user_id)
    ledger.record(action, row, actor=actor)
    row.delete()
