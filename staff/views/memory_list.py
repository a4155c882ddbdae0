"""Finding memories, and changing many at once."""

from collections import Counter
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Case, Q, QuerySet, When
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from memory.models import Memory, MemoryType, Status
from recall.search import Search, search
from search.models import Source
from staff import stale
from staff.access import MEMBERS, StaffRequest
from staff.columns import CUSTOMER, column, time_column
from staff.fields import SearchField, optional_choice
from staff.lists import CustomerFilters, ListAdmin, listing
from staff.losses import of_memories
from staff.pages import Button
from staff.refusals import reason
from staff.site import site
from staff.templatetags.cells import badge, shorten, status
from staff.views.memories import CHANGES, Change
from tenants import audit
from tenants.errors import Refused
from tenants.models import EndUser

BY_MEANING = 20


class MemoryFilters(CustomerFilters):
    q = SearchField(_("Words, or a question"))
    type = optional_choice(_("Type"), MemoryType.choices)
    status = optional_choice(_("Status"), Status.choices)
    field_order = ["q"]

    def narrow(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        rows, asked = super().narrow(rows), self.cleaned_data
        if asked["type"]:
            rows = rows.filter(type=asked["type"])
        if asked["status"]:
            rows = rows.filter(Status(asked["status"]).now())
        return self._matching(rows, asked["q"], asked["customer"]) if asked["q"] else rows

    def _matching(self, rows: QuerySet[Any], text: str, customer: EndUser | None) -> QuerySet[Any]:
        """What a bot's search would find comes first, and then whatever else has these words."""
        user_id = customer.external_id if customer else None
        found = search(Search(text, user_id, [Source.MEMORIES], BY_MEANING), leave_trace=False)
        if found.degraded:
            self.hint = _("Search by meaning is unavailable just now, so only words were matched.")
        elif not customer:
            self.hint = _("Give a customer id to search that customer's memories by meaning too.")
        ids = [
            result.hit.item_id
            for rank, result in enumerate(found.results)
            if result.hit.relevant or (customer and rank == 0)
        ]
        words = Q(*(Q(content__icontains=w) | Q(subject__icontains=w) for w in text.split()))
        order = Case(*(When(id=id, then=rank) for rank, id in enumerate(ids)), default=len(ids))
        return rows.filter(Q(id__in=ids) | words).order_by(*([order] if ids else []), "-created_at")


def _ask_first(
    request: StaffRequest, rows: list[Memory], name: str, change: Change
) -> HttpResponse | None:
    """None once they have said yes to these memories as they now read."""
    seen = stale.seen(sorted(f"{memory.id} {memory.content}" for memory in rows))
    is_stale = request.POST.get("seen", seen) != seen
    if "confirmed" in request.POST and not is_stale:
        return None
    context = {
        "title": change.label,
        "lead": change.effect,
        "rows": rows,
        "action": name,
        "losses": of_memories(rows),
        "seen": seen,
        "is_stale": is_stale,
    }
    return render(request, "staff/memories_confirm.html", site.each_context(request) | context)


def _in_bulk(name: str, change: Change) -> Any:
    def act(page: ListAdmin, request: StaffRequest, rows: QuerySet[Memory]) -> HttpResponse | None:
        if change.destroys and (question := _ask_first(request, list(rows), name, change)):
            return question
        done, refusals = 0, Counter[str]()
        for memory in rows.order_by("created_at"):
            try:
                with audit.watching() as recorded:
                    change.action(memory, actor=request.staff.actor)
                if recorded:
                    done += 1
                else:
                    refusals[str(_("They were so already."))] += 1
            except Refused as error:
                refusals[reason(error)] += 1
            except ObjectDoesNotExist:  # It went with a later version that was ticked too.
                done += change.destroys
        if done or not refusals:
            messages.success(request, _("Memories changed: %(count)d.") % {"count": done})
        for why, count in refusals.most_common(5):
            text = _("Left as they were: %(count)d. %(reason)s")
            messages.warning(request, text % {"count": count, "reason": why})
        return None

    act.__name__ = name
    return admin.action(act, description=change.label, permissions=["manage"])


@listing(Memory, "memories/", MEMBERS)
class Memories(ListAdmin):
    empty = _(
        "Nothing is remembered yet. Connect a bot with an API key, or add or import memories."
    )
    filters = MemoryFilters
    buttons = [Button(_("Add a memory"), "memory_memory_add", style="primary")]
    actions = [_in_bulk(name, change) for name, change in CHANGES.items()]
    ordering = ["-created_at"]
    list_select_related = ["end_user"]
    list_display = [
        "statement",
        CUSTOMER,
        "type",
        column(_("status"), status),
        time_column(_("last said"), "last_said_at"),
        "times_recalled",
    ]

    @admin.display(description=_("memory"))
    def statement(self, memory: Memory) -> str:
        pinned = badge(_("Pinned"), "warning") if memory.pinned else ""
        return format_html("{} {}", shorten(memory.content), pinned)

    def has_manage_permission(self, request: StaffRequest) -> bool:
        return request.staff.is_admin
