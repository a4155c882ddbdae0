"""What keeps a file that is imported again from bringing back words that were deleted since."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import Max, Q, QuerySet

from compliance.models import ImportTrace
from conversations.deletion.redaction import cut_words
from conversations.models import Message
from conversations.rewording import texts_of
from conversations.turns import Body
from language.redactor import clauses_of
from memory.drafts import fingerprint
from memory.models import Memory, Triple
from memory.origins import origins_of
from tenants import prepared
from tenants.models import EndUser

Kind = ImportTrace.Kind


def trace_rows(kind: Kind, end_user: EndUser | None, fingerprints: Iterable[UUID]) -> None:
    """A trace that outlives its row shows a deletion. Shared rows are the tenant's to restore."""
    if end_user:
        fields = {"end_user": end_user, "kind": kind, "came_under": origins_of(end_user)}
        prepared.insert([ImportTrace(fingerprint=each, **fields) for each in fingerprints])


def untrace_rows(kind: Kind, rows: Sequence[Memory] | Sequence[Triple]) -> None:
    """Rows that go with their import were not deleted, and may come again."""
    theirs = {(row.end_user_id, row.fingerprint) for row in rows}
    alike = ImportTrace.objects.filter(kind=kind, fingerprint__in={key[1] for key in theirs})
    ids = [trace.id for trace in alike if (trace.end_user_id, trace.fingerprint) in theirs]
    ImportTrace.objects.filter(id__in=ids).delete()


def import_times(kind: Kind, fingerprints: set[UUID]) -> dict[tuple[str | None, UUID], datetime]:
    """When these words were last imported, for each customer's id."""
    traces = ImportTrace.objects.filter(kind=kind, fingerprint__in=fingerprints)
    latest = traces.values_list("end_user__external_id", "fingerprint").annotate(Max("created_at"))
    return {(user_id, words): at for user_id, words, at in latest}


def trace_hidden(messages: QuerySet[Message]) -> None:
    """Note the clauses that bots are not told, of messages that are about to go."""
    ImportTrace.objects.bulk_create(
        ImportTrace(
            end_user_id=message.end_user_id,
            came_under=[message.came_under] if message.came_under else [],
            kind=Kind.CLAUSE,
            fingerprint=fingerprint(clause),
            said_at=message.created_at,
        )
        for message in messages.filter(redaction__isnull=False).select_related("redaction")
        for clause in _clauses(message.body) - _clauses(message.visible_body or {})
        | {*message.redaction.purged}
    )


def hide_again(end_user: EndUser, messages: Sequence[Message]) -> None:
    """An import is often undone for a wrong customer or a wrong time, so either may match."""
    times = {message.created_at for message in messages}
    traces = ImportTrace.objects.filter(Q(end_user=end_user) | Q(said_at__in=times))
    hidden = defaultdict(list)
    for trace in traces.filter(kind=Kind.CLAUSE):
        hidden[trace.fingerprint].append(trace)

    cuts = defaultdict(list)
    for message in messages if hidden else ():
        for clause in _clauses(message.body):
            if any(_was_hidden(message, trace) for trace in hidden.get(fingerprint(clause), ())):
                cuts[message.id].append(clause)
    if cuts:
        cut_words(Message.objects.all(), cuts)


def _was_hidden(message: Message, trace: ImportTrace) -> bool:
    has_own_time = message.utc_offset is not None
    is_said_anew = has_own_time and message.created_at > trace.created_at
    is_theirs = message.end_user_id == trace.end_user_id
    return message.created_at == trace.said_at or (is_theirs and not is_said_anew)


def _clauses(body: Body) -> set[str]:
    return {clause for text in texts_of(body) for clause in clauses_of(text)}
