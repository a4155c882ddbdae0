"""Writing a memory on purpose: from the API, a tool, the admin or an import."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from language.classifier import kind_of
from memory.actions import remember
from memory.drafts import Draft
from memory.kinds import KINDS
from memory.models import Memory, MemoryType
from search.embedding.kinds import judge
from tenants.audit import Actor
from tenants.holds import refuse_if_held
from tenants.people import claim_end_user, refuse_replay

LASTING = ("rule", "preference")  # A guess must not make a memory lapse, as tasks and intents do.


def drafts_of(written: Sequence[dict[str, Any]]) -> list[Draft]:
    """Drafts whose type and importance, if the writer gives neither, are judged from the words."""
    untyped = [fields["content"] for fields in written if "type" not in fields]
    judged = dict(zip(untyped, map(kind_of, judge("statements", untyped)), strict=True))

    def draft(fields: dict[str, Any]) -> Draft:
        if "type" in fields:
            kind = "rule" if fields["type"] == MemoryType.CONSTRAINT else ""
        else:
            kind = judged[fields["content"]]
        return Draft(**(KINDS[kind]._asdict() if kind in LASTING else {}) | fields)

    return list(map(draft, written))


@transaction.atomic
def write_memory(
    user_id: str | None, *, content: str, actor: Actor, replace: bool = False, **fields: Any
) -> tuple[Memory, bool]:
    """Remember something about a customer or, for None, the tenant. Says whether it was new."""
    end_user = None if user_id is None else claim_end_user(user_id)
    refuse_if_held(end_user)
    if end_user and (said_at := fields.get("said_at")):
        refuse_replay(end_user, said_at, "said_at")
    [draft] = drafts_of([{"content": content, **fields}])
    return remember(end_user, draft, actor=actor, replace=replace)
