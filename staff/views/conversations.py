from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Least
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from conversations.deletion.actions import delete_session
from conversations.models import Message, Session
from conversations.reading import Reader
from conversations.turns import text_of
from staff.access import ADMINS, MEMBERS
from staff.columns import CUSTOMER, column, time_column
from staff.failures import failures
from staff.lists import CustomerFilters, ListAdmin, listing
from staff.losses import Losses, of_messages
from staff.pages import Button, DeletePage, Page, excerpt_of
from staff.site import site


def with_own_times(sessions: QuerySet[Session]) -> QuerySet[Any]:
    """A session's columns say when its messages arrived, which may be long after they were said."""
    said = Message.objects.filter(session=OuterRef("pk")).values("created_at")
    return sessions.annotate(
        started_at=Least(Subquery(said.order_by("position")[:1]), "created_at"),
        last_said_at=Least(Subquery(said.order_by("-position")[:1]), "last_message_at"),
    )


@listing(Session, "conversations/", MEMBERS)
class Conversations(ListAdmin):
    empty = _("No conversations yet. Connect a bot with an API key, or import past ones.")
    filters = CustomerFilters
    list_select_related = ["end_user"]
    list_display = [
        column(_("conversation"), str, "external_id"),
        CUSTOMER,
        "last_position",
        time_column(_("started"), "started_at"),
        time_column(_("last message"), "last_said_at"),
        time_column(_("received"), "last_message_at"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return with_own_times(super().get_queryset(request)).order_by("-last_said_at")

    def first_ids(self, rows: QuerySet[Any], count: int) -> list[Any]:
        """Only arrival has an index. Nothing arrives before it is said, so that bounds the sort."""
        latest = rows.order_by("-last_message_at").values_list("last_said_at", flat=True)[:count]
        if not latest:
            return []
        return super().first_ids(rows.filter(last_message_at__gte=min(latest)), count)


@site.page("conversations/<uuid:id>/", "conversations_session_change", MEMBERS)
class Transcript(Page):
    template_name = "staff/transcript.html"
    model = Session
    audited_as = "session.viewed"

    def heading(self) -> str:
        return self.row.external_id

    def buttons(self) -> list[Button]:
        here = {"customer": self.row.end_user.external_id, "conversation": self.row.external_id}
        return [
            Button(_("Try in the playground"), "playground", query=here),
            Button(_("Delete"), "conversations_session_delete", self.row.id, style="danger"),
        ]

    def details(self) -> dict[str, Any]:
        log = self.row.messages.select_related("redaction").prefetch_related("citations__memory")
        excerpt = excerpt_of(log, self.request)
        summary = (
            Reader(self.row.end_user_id).summary(self.row.summary, self.row.external_id).to_json()
        )
        return {
            "excerpt": excerpt,
            "started_at": with_own_times(Session.objects.all()).get(id=self.row.id).started_at,
            "failures": failures(of=self.row),
            # As bots see it: words that were deleted with a memory stay out of sight here too.
            "turns": [(message, text_of(message.visible_body or {})) for message in excerpt.rows],
            "summary": {part: lines for part, lines in summary.items() if lines},
        }


@site.page("conversations/<uuid:id>/delete/", "conversations_session_delete", ADMINS)
class DeleteConversation(DeletePage):
    model = Session
    action = staticmethod(delete_session)
    lead = _("This cannot be undone. Memories that came only from this conversation go with it.")

    def quoted(self) -> list[str]:
        return [self.row.external_id]

    def losses(self) -> Losses:
        return of_messages(self.row.messages.all())
