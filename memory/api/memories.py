"""Managing memories one by one."""

from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import Http404
from rest_framework.response import Response

from memory import lifecycle, usage
from memory.api import shapes
from memory.api.shapes import MemoryOut
from memory.models import Memory, Status
from memory.records import MemoryRecord, read_memories
from memory.writing import write_memory
from tenants.api.base import ADMINS, BOTS, TenantView, dump, route
from tenants.api.fields import PageQuery
from tenants.holds import HELD, readable_end_user_id
from tenants.people import id_of


def readable_memories() -> QuerySet[Memory]:
    return Memory.objects.exclude(HELD)


def _records(memories: list[Memory]) -> list[MemoryRecord]:
    return list(read_memories([memory.id for memory in memories]).values())


def _show(memory: Memory, status: int = 200) -> Response:
    if not (records := _records([memory])):
        raise Http404
    return Response(dump(MemoryOut, records[0]), status)


class MemoriesView(TenantView):
    @route(BOTS, body=shapes.NewMemory, replies={201: MemoryOut, 200: MemoryOut})
    def post(self, user_id: str | None, **fields: Any) -> Response:
        """Remember something. A repeat answers 200. Tenant-wide memories need an admin key."""
        if user_id is None:
            self.require(ADMINS)
        memory, created = write_memory(user_id, actor=self.actor, **fields)
        return _show(memory, 201 if created else 200)

    @route(BOTS, query=shapes.MemoriesQuery, page_of=MemoryOut)
    def get(self, user_id: str | None, status: str, type: str = "", **paging: Any) -> Response:
        """List a customer's, or the tenant-wide, memories, newest first."""
        owner = Q(end_user=id_of(user_id)) if user_id else Q(end_user=None)
        memories = readable_memories().filter(owner).only("created_at")
        if status != "all":
            memories = memories.filter(Status(status).now())
        if type:
            memories = memories.filter(type=type)
        return self.page(memories, MemoryOut, load=_records, **paging)


class OneMemoryView(TenantView):
    def changeable(self, id: UUID) -> Memory:
        memory = readable_memories().get(id=id)
        if memory.end_user_id is None:
            self.require(ADMINS)
        return memory


class MemoryView(OneMemoryView):
    @route(BOTS, replies={200: MemoryOut})
    def get(self, id: UUID) -> Response:
        """Read a memory."""
        return _show(readable_memories().get(id=id))

    @route(BOTS, body=shapes.MemoryFields, replies={200: MemoryOut})
    def patch(self, id: UUID, **changes: Any) -> Response:
        """Change the fields given. The memory keeps its id, and its old words go to its history."""
        return _show(lifecycle.revise(self.changeable(id), actor=self.actor, **changes))


class HistoryView(TenantView):
    @route(BOTS, query=PageQuery, page_of=MemoryOut)
    def get(self, id: UUID, **paging: Any) -> Response:
        """List every version of a memory, newest first."""
        versions = Memory.objects.filter(lineage=readable_memories().get(id=id).lineage)
        return self.page(
            versions, MemoryOut, order=("-last_said_at", "id"), load=_records, **paging
        )


class ArchiveView(OneMemoryView):
    @route(BOTS, replies={200: MemoryOut})
    def post(self, id: UUID) -> Response:
        """Take a memory out of recall, keeping it so that it can be restored."""
        return _show(lifecycle.archive(self.changeable(id), actor=self.actor))


class CompleteView(OneMemoryView):
    @route(BOTS, replies={200: MemoryOut})
    def post(self, id: UUID) -> Response:
        """End a task, so that it is no longer told as open."""
        return _show(lifecycle.complete(self.changeable(id), actor=self.actor))


class RestoreView(OneMemoryView):
    @route(BOTS, replies={200: MemoryOut})
    def post(self, id: UUID) -> Response:
        """Make an archived, completed, expired or superseded memory active again."""
        return _show(lifecycle.restore(self.changeable(id), actor=self.actor))


class FeedbackView(TenantView):
    @route(BOTS, body=shapes.Feedback, replies={204: None})
    def post(self, user_id: str, used: list[UUID], wrong: list[UUID]) -> Response:
        """Report which recalled memories were used and which were wrong. Ranking follows."""
        usage.record_feedback(readable_end_user_id(user_id), used=used, wrong=wrong)
        return Response(status=204)

    @route(BOTS, replies={200: shapes.Adoption})
    def get(self) -> Response:
        """Read the tenant's adoption rate."""
        return Response(usage.adoption())
