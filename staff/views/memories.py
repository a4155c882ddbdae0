"""One memory: why it is there, its versions, and what can be done to it."""

from collections.abc import Callable, Container
from functools import partial
from typing import Any, NamedTuple

from django import forms
from django.db.models import Q, prefetch_related_objects
from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from conversations.deletion.actions import delete_memory
from memory import lifecycle
from memory.actions import pin
from memory.models import Memory, MemoryType, Status
from memory.models.memory import MAX_CONTENT
from memory.writing import write_memory
from staff.access import ADMINS, MEMBERS
from staff.attention import open_conflicts
from staff.differences import difference
from staff.fields import MomentField, OwnerForm, TextField, changed, optional_choice
from staff.losses import Losses, of_memories
from staff.pages import ActionPage, Button, FormPage, Page, url_of
from staff.site import site
from staff.views.customers import changes, with_quotes
from tenants.models import AuditEvent

VERSIONS = 20


class Change(NamedTuple):
    action: Callable[..., object]
    label: StrOrPromise
    effect: StrOrPromise
    offered_for: Container[str]
    destroys: bool = False
    suits: Callable[[Memory], bool] = lambda memory: True


CHANGES = {
    "complete": Change(
        lifecycle.complete,
        _("Mark as done"),
        _("For a task that is settled. Bots no longer take it for open, and you can restore it."),
        {Status.ACTIVE},
        suits=lambda memory: memory.type == MemoryType.TASK,
    ),
    "pin": Change(
        pin,
        _("Pin"),
        _("Bots are told it in every conversation, whatever is asked."),
        {Status.ACTIVE},
        suits=lambda memory: not memory.pinned,
    ),
    "unpin": Change(
        partial(pin, pinned=False),
        _("Unpin"),
        _("It then competes for a place in the context, like any other memory."),
        {Status.ACTIVE},
        suits=lambda memory: memory.pinned,
    ),
    "expire": Change(
        lifecycle.expire,
        _("Expire"),
        _("For what is no longer true. Bots stop using it, and it stays as history."),
        {Status.ACTIVE},
    ),
    "archive": Change(
        lifecycle.archive,
        _("Archive"),
        _("For what is no longer useful. Bots stop using it, and you can restore it."),
        {Status.ACTIVE, Status.EXPIRED, Status.COMPLETED},
    ),
    "restore": Change(
        lifecycle.restore,
        _("Restore"),
        _("Bots use it again. A past version takes the place of the current one."),
        set(Status) - {Status.ACTIVE},
    ),
    "delete": Change(
        delete_memory,
        _("Delete"),
        _(
            "This cannot be undone. Earlier versions go too, "
            "and the words behind it are hidden from bots."
        ),
        set(Status),
        destroys=True,
    ),
}


class MemoryForm(forms.Form):
    content = TextField(label=_("What to remember"), max_length=MAX_CONTENT)
    type = forms.ChoiceField(label=_("Type"), choices=MemoryType.choices)
    subject = forms.CharField(
        label=_("Subject"),
        max_length=255,
        required=False,
        help_text=_("Optional: what it is about, such as “shoe size”."),
    )
    importance = forms.FloatField(
        label=_("Importance"), min_value=0, max_value=1, help_text=_("From 0 to 1.")
    )
    expires_at = MomentField(label=_("Expires"), required=False)
    pinned = forms.BooleanField(
        label=_("Pinned: bots are told it in every conversation"), required=False
    )

    def clean_expires_at(self) -> Any:
        moment = self.cleaned_data["expires_at"]
        if moment and moment <= timezone.now() and "expires_at" in self.changed_data:
            raise forms.ValidationError(_("Give a time in the future."))
        return moment


class NewMemoryForm(MemoryForm, OwnerForm):
    type = optional_choice(_("Type"), MemoryType.choices, _("Let Jide decide"))
    importance = forms.FloatField(
        label=_("Importance"),
        min_value=0,
        max_value=1,
        required=False,
        help_text=_("From 0 to 1, or empty to let Jide decide."),
    )


@site.page("memories/add/", "memory_memory_add", ADMINS)
class AddMemory(FormPage):
    model, form_class = Memory, NewMemoryForm
    title = _("Add a memory")

    def form_valid(self, form: NewMemoryForm) -> HttpResponse:
        given = {
            name: value for name, value in form.cleaned_data.items() if value not in ("", None)
        }
        memory, is_new = write_memory(given.pop("customer", None), actor=self.actor, **given)
        return self.done(_("Saved.") if is_new else _("This was known already."), url_of(memory))


@site.page("memories/<uuid:id>/", "memory_memory_change", MEMBERS)
class MemoryPage(Page):
    template_name = "staff/memory.html"
    model = Memory
    title = _("Memory")
    audited_as = "memory.viewed"

    def buttons(self) -> list[Button]:
        memory = self.row
        buttons = [
            Button(
                change.label,
                f"memory_memory_{name}",
                memory.id,
                style="danger" if change.destroys else "",
            )
            for name, change in CHANGES.items()
            if memory.current_status in change.offered_for and change.suits(memory)
        ]
        if memory.current_status == Status.ACTIVE:
            buttons.append(
                Button(_("Correct"), "memory_memory_correct", memory.id, style="primary")
            )
        return buttons

    def details(self) -> dict[str, Any]:
        memory = self.row
        prefetch_related_objects([memory], with_quotes(20))
        others = Memory.objects.filter(lineage=memory.lineage).exclude(id=memory.id)
        versions = []
        for other in others.order_by("-valid_from")[:VERSIONS]:
            older, newer = sorted((other, memory), key=lambda version: version.valid_from)
            versions.append((other, difference(older.content, newer.content)))
        conflicts = open_conflicts().filter(Q(first=memory) | Q(second=memory))
        return {
            "versions": versions,
            "conflicts": conflicts.select_related("first", "second"),
            "metadata": memory.metadata.items(),
            "changes": changes(AuditEvent.objects.filter(object_id=memory.id)),
        }


@site.page("memories/<uuid:id>/correct/", "memory_memory_correct", ADMINS)
class CorrectMemory(FormPage):
    model, form_class = Memory, MemoryForm
    title = _("Correct a memory")
    lead = _("If you change its words, the old ones are kept as a past version.")
    audited_as = "memory.viewed"

    def get_initial(self) -> dict[str, Any]:
        return {name: getattr(self.row, name) for name in MemoryForm.base_fields}

    def form_valid(self, form: MemoryForm) -> HttpResponse:
        if form.has_changed():
            lifecycle.revise(self.row, actor=self.actor, **changed(form))
        return self.report(_("Saved."), url_of(self.row))


class ChangeMemory(ActionPage):
    model = Memory
    audited_as = "memory.viewed"
    action: Any = None

    def quoted(self) -> list[str]:
        return [self.row.content]

    def losses(self) -> Losses:
        return of_memories([self.row]) if self.dangerous else Losses()

    def get_success_url(self) -> str:
        return url_of(Memory if self.dangerous else self.row)


for _name, _change in CHANGES.items():
    site.add_route(
        f"memories/<uuid:id>/{_name}/",
        f"memory_memory_{_name}",
        ADMINS,
        ChangeMemory.as_view(
            action=_change.action,
            title=_change.label,
            lead=_change.effect,
            submit=_change.label,
            dangerous=_change.destroys,
        ),
    )
