from typing import Any

from django import forms
from django.db.models import OuterRef, Prefetch, QuerySet, Subquery
from django.db.models.functions import Least
from django.http import HttpRequest, JsonResponse
from django.utils.translation import gettext_lazy as _

from compliance.api.records import download
from compliance.export import export_person
from compliance.models import UNFINISHED, DeletionRequest
from compliance.people import of_person
from conversations.models import Session
from memory.models import Citation, Memory, Status, Triple
from recall.profile import write_profile
from staff import drawing
from staff.access import MEMBERS, OFFICERS
from staff.attention import open_conflicts
from staff.columns import column, time_column
from staff.customer_ids import ids_like
from staff.failures import failures
from staff.fields import SearchField
from staff.lists import ListAdmin, listing
from staff.pages import Button, FormPage, Page
from staff.site import site
from staff.templatetags.cells import badge, sources_of
from staff.views.conversations import with_own_times
from tenants.holds import readable_end_user_id
from tenants.models import AuditEvent, EndUser
from tenants.people import ids_of, links_of, person_hash

MEMORIES, SESSIONS, CHANGES, TRIPLES = 40, 10, 15, 25  # The most of each that the page shows.
NOTICES = 5
PROFILE_TOKENS = 500  # About what can be read at a glance.
_CHANGES = r"^(memory|triple|alias|conflict|session|words)\.(?!viewed)"


@listing(EndUser, "customers/", MEMBERS)
class Customers(ListAdmin):
    empty = _("No customers yet. They appear once a bot sends a message, or you add a memory.")
    search_fields, search_help_text = ["external_id"], _("Part of a customer id")
    ordering = ["external_id"]
    list_display = [
        "external_id",
        time_column(_("first seen"), "first_seen_at"),
        time_column(_("last message"), "last_said_at"),
        column(
            _("legal hold"), lambda held: badge(_("On hold"), "warning") if held else "–", "on_hold"
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        sessions = with_own_times(Session.objects.filter(end_user=OuterRef("pk")))
        first = Subquery(sessions.order_by("started_at").values("started_at")[:1])
        last = Subquery(sessions.order_by("-last_said_at").values("last_said_at")[:1])
        customers = super().get_queryset(request)
        return customers.annotate(first_seen_at=Least(first, "created_at"), last_said_at=last)

    def get_search_results(self, request: HttpRequest, rows: Any, text: str) -> tuple[Any, bool]:
        found, repeats = super().get_search_results(request, rows, text)
        linked = [link.end_user_id for link in links_of([text.strip()] if text else []).values()]
        return found | rows.filter(id__in=linked) if linked else found, repeats


def find_ids(request: HttpRequest) -> JsonResponse:
    try:
        typed = SearchField("").clean(request.GET.get("q"))
    except forms.ValidationError:
        typed = ""
    return JsonResponse(ids_like(typed) if typed else [], safe=False)


site.add_route("customers/ids/", "customer_ids", MEMBERS, find_ids)


@site.page("customers/<uuid:id>/", "tenants_enduser_change", MEMBERS)
class CustomerPage(Page):
    template_name = "staff/customer.html"
    model = EndUser
    audited_as = "person.viewed"

    def heading(self) -> str:
        return self.row.external_id

    def buttons(self) -> list[Button]:
        this = {"customer": self.row.external_id}
        return [
            Button(_("Try in the playground"), "playground", query=this),
            Button(_("Linked ids"), "tenants_linkedid_changelist", query=this),
            Button(_("Export"), "tenants_enduser_export", self.row.id),
            Button(_("Place a hold"), "compliance_legalhold_add", query=this),
            Button(_("Request deletion"), "compliance_deletionrequest_add", query=this),
            Button(_("Add a memory"), "memory_memory_add", query=this, style="primary"),
        ]

    def details(self) -> dict[str, Any]:
        customer = self.row
        active = customer.memories.filter(Status.ACTIVE.now()).prefetch_related(with_quotes(2))
        triples = customer.triples.filter(Triple.alive()).order_by("-created_at", "id")
        profile = write_profile(readable_end_user_id(customer.external_id), PROFILE_TOKENS).parts()
        events = AuditEvent.objects.filter(end_user_id__in=list(ids_of(customer)))
        conflicts = open_conflicts().filter(end_user=customer).select_related("first", "second")
        return {
            "conflicts": conflicts.order_by("-created_at")[:NOTICES],
            "failures": failures(of=customer, most=NOTICES),
            "requests": DeletionRequest.objects.filter(
                of_person(person_hash(customer.external_id)), status__in=UNFINISHED
            ),
            "forgotten": events.filter(action="words.forgotten").order_by("-created_at")[:CHANGES],
            "sources": sources_of(line for lines in profile.values() for line in lines),
            "profile": {section.name.lower(): lines for section, lines in profile.items() if lines},
            "memories": active.order_by("-importance", "-last_said_at")[:MEMORIES],
            "sessions": with_own_times(customer.sessions.all()).order_by("-last_said_at")[
                :SESSIONS
            ],
            "changes": changes(events),
            "graph": drawing.graph(list(triples[:TRIPLES])),
        }


@site.page("customers/<uuid:id>/export/", "tenants_enduser_export", OFFICERS)
class Export(FormPage):
    model = EndUser
    title = _("Export this customer's data")
    lead = _("You get everything held about them as one JSON file. Jide keeps no copy of the file.")
    submit = _("Download")

    def quoted(self) -> list[str]:
        return [self.row.external_id]

    def form_valid(self, form: forms.Form) -> Any:
        pieces = export_person(self.row, actor=self.actor)
        return download(pieces, "customer.json", "application/json")


def with_quotes(most: int) -> Prefetch:
    cited = Citation.objects.select_related("message").defer("message__body")
    return Prefetch("citations", cited.order_by("-message__created_at")[:most], to_attr="quotes")


def changes(events: QuerySet[AuditEvent]) -> list[tuple[AuditEvent, Memory | None]]:
    """The latest changes among these events, each with its memory if that is still there."""
    latest = list(events.filter(action__regex=_CHANGES).order_by("-created_at")[:CHANGES])
    memories = Memory.objects.in_bulk([event.object_id for event in latest])
    return [(event, memories.get(event.object_id)) for event in latest]
