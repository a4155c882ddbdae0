"""Deleting memories, messages and sessions, with all that would bring them back."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from uuid import UUID

from django.db import transaction

from conversations import scheduling
from conversations.deletion.cuts import cuts_in
from conversations.deletion.finding import redactor_of, triples_saying, with_earlier_versions
from conversations.deletion.redaction import cut_words, redact_log
from conversations.extraction.requests import Forgetting
from conversations.log import mark_deleted, session_hash
from conversations.models import Message, Session
from conversations.summary.structure import Summary
from language.contradiction import overrides
from language.redactor import Redactor, Statement, clauses_of, statements_in
from memory.lifecycle import archive, lock_memory, lock_unless_held, resting_on
from memory.models import Citation, Memory, Speaker, Status
from search import index
from tenants import ledger
from tenants.audit import Actor
from tenants.models import EndUser, allow_log_deletion
from tenants.people import bump_revision


@transaction.atomic
def delete_memory(memory: Memory, *, actor: Actor) -> None:
    """Delete a memory with its earlier versions and triples, and redact the words behind it."""
    lock_memory(memory)
    versions, redacted = with_earlier_versions(memory), set[UUID]()
    triples = []
    if end_user := memory.end_user:
        redactor, cited = redactor_of(versions)
        log = Message.objects.filter(end_user=end_user)
        redacted = redact_log(log, redactor, {message.id for message in cited})
        rewind_summaries(end_user, redactor)
        triples = _delete_triples(end_user, redactor)
    destroy_memories(versions)
    if memory.status != Status.SUPERSEDED:
        _archive_twins(memory, actor)
    facts = _ledger_facts(versions, redacted, triples)
    if memory.status == Status.SUPERSEDED:  # A correction copied it from a memory that stays.
        heirs = Memory.objects.filter(lineage=memory.lineage, created_at=memory.created_at)
        facts |= {"corrected": [heir.id for heir in heirs], "until": memory.valid_until}
    ledger.record(
        "memory.deleted",
        memory,
        actor=actor,
        facts=facts,
        versions=len(versions),
        messages=len(redacted),
    )


@transaction.atomic
def delete_session(session: Session, *, actor: Actor) -> None:
    """Delete a session's log and summary, and the memories that rest on it alone."""
    lock_unless_held(session.end_user_id)
    session.refresh_from_db()
    memories = list(resting_on(session.messages.all()))
    messages = list(session.messages.only("session", "end_user"))
    counts = {"messages": len(messages), "memories": len(memories)}
    ledger.record(
        "session.deleted", session, actor=actor, facts={"mark": erasure_mark(session)}, **counts
    )
    rewind_summaries(session.end_user, redactor_of(memories)[0])  # A fold may have copied them.
    destroy_memories(memories)
    delete_messages(messages)
    delete_empty_session(session)


@transaction.atomic
def forget_words(end_user: EndUser, asked: Forgetting, *, actor: Actor) -> None:
    """Hide what a customer wants forgotten wherever it was said, and destroy what it taught."""
    lock_unless_held(end_user.id)
    log = Message.objects.filter(end_user=end_user)
    named = list(end_user.memories.filter(id__in=asked.memory_ids))
    redactor, cited = redactor_of(named, *chain(*asked.words.values()))

    parts = (asked.words, asked.beside, asked.requests)
    words = {id: [*chain(*(part.get(id, ()) for part in parts))] for id in chain(*parts)}
    quoting = Citation.objects.filter(message__in=words).select_related("memory")
    learnt = {
        c.memory for c in quoting if any(_overlap(c.quote, each) for each in words[c.message_id])
    }
    unpinned = end_user.memories.filter(pinned=False)  # What staff pinned is not lost to a guess.
    learnt |= {memory for memory in unpinned if redactor.found_in(memory.content)}
    lineages = {memory.lineage for memory in (*named, *learnt)}
    versions = list(end_user.memories.filter(lineage__in=lineages))
    destroy_memories(versions)

    redacted = redact_log(
        log, redactor, {*asked.words, *asked.requests, *(message.id for message in cited)}
    )
    redacted |= cut_words(log, words)
    rewind_summaries(end_user, redactor)
    triples = _delete_triples(end_user, redactor)
    bump_revision(end_user.id)
    facts = _ledger_facts(versions, redacted, triples)
    ledger.record(
        "words.forgotten",
        end_user,
        actor=actor,
        facts=facts,
        messages=len(redacted),
        memories=len(versions),
    )


def _ledger_facts(
    memories: list[Memory], redacted: set[UUID], triples: list[UUID]
) -> dict[str, object]:
    return {"ids": [each.id for each in memories], "cuts": cuts_in(redacted), "triples": triples}


def _overlap(one: str, other: str) -> bool:
    return one in other or other in one or not {*clauses_of(one)}.isdisjoint(clauses_of(other))


def destroy_memories(memories: Sequence[Memory]) -> None:
    ids = [memory.id for memory in memories]
    index.remove(ids)
    Memory.objects.filter(id__in=ids).delete()
    if memories:
        bump_revision(memories[0].end_user_id)


def delete_messages(messages: Sequence[Message]) -> None:
    ids = [message.id for message in messages]
    index.remove(ids)
    allow_log_deletion()
    Message.objects.filter(id__in=ids).only("id").delete()
    if messages:
        bump_revision(messages[0].end_user_id)


def delete_empty_session(session: Session) -> None:
    mark_deleted(session.end_user, [session], ledger.now())
    session.delete()


def erasure_mark(session: Session) -> str:
    return session_hash(session.end_user.external_id, session.external_id)


def rewind_summaries(end_user: EndUser, redactor: Redactor) -> None:
    """A model's summary can state the memory in words that no message of its session has."""
    for session in end_user.sessions.filter(summarized_through__gt=0):
        summaries = (Summary.from_json(each) for each in (session.summary, session.own_words))
        if any(redactor.found_in(summary.render()) for summary in summaries):
            scheduling.rewind(session)


def _delete_triples(end_user: EndUser, redactor: Redactor) -> list[UUID]:
    saying_it = triples_saying(end_user, redactor)
    end_user.triples.filter(id__in=saying_it).delete()
    return saying_it


def _archive_twins(deleted: Memory, actor: Actor) -> None:
    """A chat may have yielded "I have asthma" beside "Has asthma". A guess, so it can be undone."""
    said = _gist(deleted.content)
    others = Memory.objects.filter(Status.ACTIVE.now(), end_user_id=deleted.end_user_id)
    for other in others.exclude(speaker=Speaker.RECORD) if said else ():
        if _gist(other.content) == said and not overrides(other.content, deleted.content):
            archive(other, actor=actor)


def _gist(text: str) -> set[Statement]:
    """The same whether the customer says "I" or is spoken of."""
    return {replace(each, of_self=False) for each in statements_in([text])}
