"""Which lines are replayed, and by what."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction
from pydantic import ValidationError, validate_call

from compliance.removal import delete_tenant
from compliance.replay import access, outbound, people, rows
from tenants import ledger, operator_keys
from tenants.errors import Refused
from tenants.ledger import Line
from tenants.models import AuditEvent, Tenant
from tenants.scope import tenant_scope
from webhooks.actions import mute_webhooks

# For each action that `ledger.record` is given: what repeats it, and the heading it counts under.
# The function takes the line and its facts, and says whether that changed anything.
REPLAYS: dict[str, tuple[Callable[..., bool], str]] = {
    "person.erased": (people.erase, "people"),
    "person.linked": (people.link, "records"),
    "person.unlinked": (people.unlink, "records"),
    "deletion.filed": (people.follow_request, "records"),
    "deletion.approved": (people.follow_request, "records"),
    "deletion.rejected": (people.follow_request, "records"),
    "deletion.extended": (people.follow_request, "records"),
    "hold.placed": (people.follow_hold, "records"),
    "hold.released": (people.follow_hold, "records"),
    "memory.deleted": (rows.delete_memories, "rows"),
    "words.forgotten": (rows.forget_words, "rows"),
    "memory.purged": (rows.purge_memory, "rows"),
    "session.deleted": (rows.delete_session, "rows"),
    "session.purged": (rows.purge_session, "rows"),
    "document.deleted": (rows.delete_document, "others"),
    "triple.deleted": (rows.delete_triple, "others"),
    "alias.deleted": (rows.delete_alias, "others"),
    "import.undone": (rows.undo_import, "others"),
    "key.revoked": (access.revoke_key, "access"),
    "member.changed": (access.change_role, "access"),
    "member.removed": (access.remove_member, "access"),
    "invitation.withdrawn": (access.withdraw_invitation, "access"),
    "tenant.changed": (access.change_settings, "access"),
    "model.set": (outbound.follow_model, "access"),
    "model.removed": (outbound.follow_model, "access"),
    "webhook.deleted": (outbound.delete_webhook, "access"),
}
_CHECKED = {action: validate_call(function) for action, (function, _) in REPLAYS.items()}


@dataclass
class Outcome:
    again: Counter[str] = field(default_factory=Counter)  # By heading, with `tenants` and `held`.
    unreadable: list[int] = field(default_factory=list)


def replay(lines: Mapping[int, Line]) -> Outcome:
    """Takes lines by their numbers, oldest first. Safe to repeat."""
    by_tenant: dict[UUID, dict[int, Line]] = defaultdict(dict)
    for number, line in lines.items():
        by_tenant[line.tenant_id][number] = line
    outcome = Outcome()
    for number, line in by_tenant.pop(operator_keys.NO_TENANT, {}).items():
        if line.action == operator_keys.REVOKED:
            outcome.again["access"] += operator_keys.apply_revocation(line)
        else:
            outcome.unreadable.append(number)
    for tenant in Tenant.objects.filter(id__in=by_tenant):
        with tenant_scope(tenant):
            if any(line.action == "tenant.deleted" for line in by_tenant[tenant.id].values()):
                delete_tenant(replaying=True)
                outcome.again["tenants"] += 1
            else:
                _replay_tenant(by_tenant[tenant.id], outcome)
    return outcome


def _replay_tenant(lines: Mapping[int, Line], outcome: Outcome) -> None:
    known = set(AuditEvent.objects.filter(action__in=REPLAYS).values_list("id", flat=True))
    people.user_ids.cache_clear()
    for number, line in lines.items():
        if line.action not in REPLAYS:
            outcome.unreadable.append(number)
        elif line.id not in known:
            try:
                outcome.again[REPLAYS[line.action][1]] += _repeat(line)
            except Refused:
                outcome.again["held"] += 1
            except ValidationError:
                outcome.unreadable.append(number)


@transaction.atomic
def _repeat(line: Line) -> bool:
    if line.id:  # The trail gets its event back, which also keeps a used invitation spent.
        event = line.model_dump(include={"actor", "action", "object_id"}) | {"created_at": line.at}
        if not AuditEvent.objects.get_or_create(id=line.id, defaults=event)[1]:
            return False
    mute_webhooks()  # They are told of that event, and not of its repetition too.
    with ledger.replaying(line):
        return _CHECKED[line.action](line, **line.facts)
