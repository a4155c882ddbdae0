"""Posting messages, and reading sessions back."""

from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from rest_framework.response import Response

from conversations.api import shapes
from conversations.deletion.actions import delete_memory, delete_session
from conversations.log import append_messages
from conversations.models import Session
from conversations.scheduling import close_session
from memory.api import memories
from tenants.api.base import BOTS, TenantView, route
from tenants.holds import HELD
from tenants.people import id_of


def sessions_of(user_id: str) -> QuerySet[Session]:
    readable = Session.objects.filter(~HELD, end_user=id_of(user_id))
    return readable.select_related("end_user")


class MessagesView(TenantView):
    @route(BOTS, body=shapes.NewMessages, replies={201: shapes.Stored})
    def post(self, **batch: Any) -> Response:
        """Store messages. Indexing, summary and extraction follow in the background."""
        _, messages, stored = append_messages(**batch)
        return Response({"ids": [message.id for message in messages], "stored": stored}, 201)

    @route(BOTS, query=shapes.MessagesQuery, page_of=shapes.MessageOut)
    def get(self, user_id: str, session_id: str, **paging: Any) -> Response:
        """Read a session's raw messages, oldest first."""
        session = sessions_of(user_id).get(external_id=session_id)
        messages = session.messages.select_related("redaction").filter(
            Q(redaction=None) | Q(redaction__body__isnull=False)
        )
        return self.page(messages, shapes.MessageOut, order=("position",), **paging)


class SessionsView(TenantView):
    @route(BOTS, query=shapes.SessionsQuery, page_of=shapes.SessionOut)
    def get(self, user_id: str, **paging: Any) -> Response:
        """List a customer's sessions, newest first."""
        return self.page(sessions_of(user_id), shapes.SessionOut, **paging)

    @route(BOTS, query=shapes.OneSession, replies={204: None})
    def delete(self, user_id: str, session_id: str) -> Response:
        """Delete a session, with whatever was derived from it alone."""
        delete_session(sessions_of(user_id).get(external_id=session_id), actor=self.actor)
        return Response(status=204)


class CloseView(TenantView):
    @route(BOTS, body=shapes.OneSession, replies={202: shapes.OneSession})
    def post(self, user_id: str, session_id: str) -> Response:
        """End a session, so that its unread messages are extracted now.

        A session in which nothing was said needs no closing, and is answered alike.
        """
        for session in Session.objects.filter(end_user=id_of(user_id), external_id=session_id):
            close_session(session)
        return Response({"user_id": user_id, "session_id": session_id}, 202)


class MemoryView(memories.MemoryView):
    """A deletion reaches into the log, which the memory app does not know."""

    @route(BOTS, replies={204: None})
    def delete(self, id: UUID) -> Response:
        """Delete a memory with its versions and triples, and keep its words from later contexts."""
        delete_memory(self.changeable(id), actor=self.actor)
        return Response(status=204)
