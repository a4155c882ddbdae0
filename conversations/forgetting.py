"""Deleting a memory or a session, with all that would bring it back."""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from conversations import work
from conversations.log import session_hash
from conversations.models import Session
from conversations.redaction import Redactor, redact_log
from conversations.summary import Summary
from memory.lifecycle import lock_for_change, lock_memory
from memory.models import Citation, Memory, Speaker, Status
from search import index
from tenants import audit
from tenants.audit import Actor
from tenants.models import ErasureMark, allow_log_deletion
from tenants.people import bump_revision


@transaction.atomic
def delete_memory(memory: Memory, *, actor: Actor) -> None:
    """Delete a memory with its earlier versions and triples, and redact the words behind it."""
    lock_memory(memory)
    versions = _with_earlier_versions(memory)
    quotes = list(Citation.objects.filter(memory__in=versions).values_list("message_id", "quote"))
    destroy_memories(version.id for version in versions)

    redacted = 0
    if memory.end_user_id is not None:
        others = list(Citation.objects.filter(memory__end_user_id=memory.end_user_id))
        redactor = Redactor.of(
            contents=[version.content for version in versions],
            quotes=[quote for _, quote in quotes],
            spared=[citation.quote for citation in others],
        )
        sources = {message_id for message_id, _ in quotes}
        redacted = redact_log(memory.end_user_id, redactor, sources)
        for citation in others:
            if citation.message_id in sources:  # A long quote can hold two memories.
                citation.quote = redactor.redact(citation.quote)
                citation.save(update_fields=["quote"])
        _rewind_summaries(memory.end_user_id, redactor)
        bump_revision(memory.end_user_id)
    audit.record("memory.deleted", memory, actor=actor, versions=len(versions), messages=redacted)


@transaction.atomic
def delete_session(session: Session, *, actor: Actor, keep_memories: bool = False) -> None:
    """Delete a session's log and summary, and the memories that rest on it alone."""
    lock_for_change(session.end_user_id)
    session.refresh_from_db()
    cited = Citation.objects.filter(memory=OuterRef("pk"))
    derived = Memory.objects.filter(
        Exists(cited.filter(message__session=session)),
        ~Exists(cited.exclude(message__session=session)),
        end_user_id=session.end_user_id,
    ).exclude(speaker=Speaker.RECORD)
    memories = [] if keep_memories else list(derived.values_list("id", flat=True))
    messages = list(session.messages.values_list("id", flat=True))

    audit.record(
        "session.deleted", session, actor=actor, messages=len(messages), memories=len(memories)
    )
    ErasureMark.objects.create(
        person_hash=session_hash(session.end_user.external_id, session.external_id),
        erased_at=timezone.now(),
    )
    bump_revision(session.end_user_id)
    destroy_memories(memories)
    index.remove(messages)
    allow_log_deletion()
    session.delete()


def destroy_memories(ids: Iterable[UUID]) -> None:
    """Delete memories whose owner is locked, with their citations, triples and index entries."""
    ids = list(ids)
    index.remove(ids)
    Memory.objects.filter(id__in=ids).delete()


def _with_earlier_versions(memory: Memory) -> list[Memory]:
    lineage = list(Memory.objects.filter(lineage=memory.lineage))
    if memory.status != Status.SUPERSEDED:
        return lineage
    versions = [memory]
    for version in versions:
        versions.extend(earlier for earlier in lineage if earlier.superseded_by_id == version.id)
    return versions


def _rewind_summaries(end_user_id: UUID, redactor: Redactor) -> None:
    """A model's summary can state the memory although no message of its session does."""
    for session in Session.objects.filter(end_user_id=end_user_id, summarized_through__gt=0):
        text = "\n".join(Summary.from_json(s).render() for s in (session.summary, session.carried))
        if redactor.redact(text) != text:
            work.rewind(session)
