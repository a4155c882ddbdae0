"""Finding what else says the same as a memory, and so must go or be hidden with it."""

from collections.abc import Sequence
from uuid import UUID

from conversations.models import Message
from language.redactor import Redactor
from language.words import stems_of
from memory.models import Citation, Memory, Status, Triple
from tenants.models import EndUser


def redactor_of(memories: Sequence[Memory], *words: str) -> tuple[Redactor, list[Message]]:
    """What finds these memories and words, and the messages that the memories came from."""
    citations = Citation.objects.filter(memory__in=memories).select_related("message")
    redactor = Redactor(
        [*words, *(m.content for m in memories)], (each.quote for each in citations)
    )
    return redactor, [citation.message for citation in citations]


def with_earlier_versions(memory: Memory) -> list[Memory]:
    lineage = list(Memory.objects.filter(lineage=memory.lineage))
    if memory.status != Status.SUPERSEDED:
        return lineage
    versions = [memory]
    for version in versions:
        versions.extend(earlier for earlier in lineage if earlier.superseded_by_id == version.id)
    return versions


def triples_saying(end_user: EndUser, redactor: Redactor) -> list[UUID]:
    """Those that say the same of the same subject, although they were written apart from it."""
    own = stems_of(end_user.external_id)

    def says_it(triple: Triple) -> bool:
        subject = "" if stems_of(triple.subject) <= own else triple.subject
        said = f"{subject} {triple.predicate} {triple.object}"
        return stems_of(subject) <= redactor.words and bool(redactor.found_in(said))

    return [triple.id for triple in end_user.triples.all() if says_it(triple)]
