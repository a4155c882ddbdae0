from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from memory.conflicts.actions import dismiss_conflict, settle_conflict
from memory.models import Conflict
from staff.access import ADMINS, MEMBERS
from staff.lists import CustomerFilters, ListAdmin, listing
from staff.pages import FormPage, url_of
from staff.site import site
from staff.templatetags.cells import to_the_minute

BOTH = "both"
ORDER = (_("Said earlier"), _("Said later"))


@listing(Conflict, "conflicts/", MEMBERS)
class Conflicts(ListAdmin):
    change_list_template = "staff/conflicts.html"
    lead = _(
        "These memories seem to contradict each other. Until you decide, bots see both and are "
        "told to ask the customer. The one that you do not keep becomes a past version."
    )
    empty = _("There are no conflicts to settle.")
    filters = CustomerFilters
    ordering = ["-created_at"]
    list_per_page = 20
    list_select_related = ["end_user", "first", "second"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(Conflict.open_now())


class SettleForm(forms.Form):
    keep = forms.ChoiceField(label=_("Keep"), widget=forms.RadioSelect)


@site.page("conflicts/<uuid:id>/settle/", "memory_conflict_settle", ADMINS)
class Settle(FormPage):
    model, form_class = Conflict, SettleForm
    title = _("Settle a conflict")
    lead = Conflicts.lead
    audited_as = "conflict.viewed"

    def get_form(self, form_class: Any = None) -> SettleForm:
        form = super().get_form(form_class)
        self.rivals = {str(memory.id): memory for memory in self.row.in_order()}
        choices = [
            (id, f"{memory.content} ({said} · {to_the_minute(memory.last_said_at)})")
            for said, (id, memory) in zip(ORDER, self.rivals.items(), strict=True)
        ]
        form.fields["keep"].choices = [*choices, (BOTH, _("Both are true"))]
        return form

    def form_valid(self, form: forms.Form) -> HttpResponse:
        if (keep := form.cleaned_data["keep"]) == BOTH:
            dismiss_conflict(self.row, actor=self.actor)
        else:
            settle_conflict(self.row, keep=self.rivals[keep], actor=self.actor)
        return self.done(_("The conflict is settled."), url_of(Conflict))
