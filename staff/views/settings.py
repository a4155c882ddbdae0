"""The tenant's own settings: retention, instructions, and how deletion requests are handled."""

import json
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from compliance import policy
from compliance.models import DeletionRequest
from language.topics import topics_in
from staff.access import ADMINS, OFFICERS
from staff.fields import TextField, changed
from staff.pages import FormPage
from staff.site import site
from tenants.actions import change_settings
from tenants.models import Tenant
from tenants.models.tenant import time_zones
from tenants.scope import current_tenant

HELP: dict[str, Any] = {
    "always_remember": _(
        "Such as “clothing sizes, allergies”. With no language model, only these very words count."
    ),
    "never_remember": _(
        "Such as “salary, religion”. Sentences with these words are kept from bots, even old ones. "
        "Only a language model can tell that asthma is “health”: without one, list the words too."
    ),
    "mask_cards_and_ids": _("They are blanked out before anything is stored."),
    "mask_contacts": _("Bots then cannot recall them."),
    "window_tokens": _("Once a conversation is longer than this, its older turns are summarised."),
    "time_zone": _("Times on these pages, and legal deadlines, follow it."),
    "half_life_days": _("Memories that go unused rank lower, but are still found."),
    "archive_below_importance": _("From 0 to 1."),
    "regime": _("It sets the due date of a request that names no regime."),
    "auto_approve_deletions": _(
        "Customers are then erased with no review, unless they are on hold."
    ),
}
_LIFETIMES = [name for name in policy.FIELDS if not name.startswith(("half", "archive", "purge"))]
SECTIONS = [
    (_("Expiry"), _("Empty means never. Constraints last until they are lifted."), _LIFETIMES),
    (
        _("Fading and archiving"),
        _("An archived memory can be restored."),
        [name for name in policy.FIELDS if name.startswith(("half", "archive"))],
    ),
    (
        _("Purging"),
        _("Purges cannot be undone. Customers on hold are left out."),
        [name for name in policy.FIELDS if name.startswith("purge")],
    ),
]


class TenantForm(forms.Form):
    """Not a model form, which would change the tenant in scope while it validates."""

    def __init__(self, names: list[str], **options: Any) -> None:
        super().__init__(**options)
        texts = dict.fromkeys(["always_remember", "never_remember"], TextField)
        self.fields = forms.fields_for_model(Tenant, names, help_texts=HELP, field_classes=texts)
        if zone := self.fields.get("time_zone"):
            zone.widget = forms.Select(choices=[(name, name) for name in time_zones()])


class SettingsPage(FormPage):
    names: list[str]

    def get_initial(self) -> dict[str, Any]:
        return forms.model_to_dict(current_tenant(), self.names)

    def get_form(self, form_class: Any = None) -> TenantForm:
        return TenantForm(self.names, **self.get_form_kwargs())

    def form_valid(self, form: forms.Form) -> HttpResponse:
        if form.has_changed():
            change_settings(actor=self.actor, **changed(form))
        return self.report(_("Saved."), self.request.path)


@site.page("settings/", "settings", ADMINS)
class Instructions(SettingsPage):
    title = _("Instructions and privacy")
    lead = _("Masking applies to new messages. What is stored already stays as it is.")
    template_name = "staff/instructions.html"
    names = [
        *("always_remember", "never_remember", "mask_cards_and_ids", "mask_contacts"),
        *("window_tokens", "time_zone"),
    ]

    def get_form(self, form_class: Any = None) -> TenantForm:
        form = super().get_form(form_class)
        form.fields["sentence"] = forms.CharField(
            label=_("Try a sentence"),
            max_length=2000,
            required=False,
            help_text=_("See what the list above would leave of it. Nothing is saved."),
        )
        form.order_fields(["always_remember", "never_remember", "sentence"])
        return form

    def form_valid(self, form: forms.Form) -> HttpResponse:
        sentence = form.cleaned_data.pop("sentence")
        if "try" not in self.request.POST:
            del form.fields["sentence"]
            return super().form_valid(form)
        topics = topics_in(form.cleaned_data["never_remember"])
        left = topics.cut_from(sentence)
        return self.show(
            form=form, trial={"topics": topics.names, "left": left, "is_cut": left != sentence}
        )


@site.page("requests/settings/", "request_settings", OFFICERS)
class RequestSettings(SettingsPage):
    model = DeletionRequest
    title = _("Settings")
    names = ["regime", "auto_approve_deletions"]


@site.page("retention/", "retention", ADMINS)
class Retention(SettingsPage):
    template_name = "staff/retention.html"
    title = _("Retention policy")
    lead = _("The policy reaches what is stored already, so you see its effect before you save.")
    names = policy.FIELDS

    def get_context_data(self, **extra: Any) -> dict[str, Any]:
        context = super().get_context_data(**extra)
        context["sections"] = [
            (title, note, [context["form"][name] for name in names])
            for title, note, names in SECTIONS
        ]
        return context

    def form_valid(self, form: forms.Form) -> HttpResponse:
        # Save carries the values that were previewed, so that a later edit is previewed too.
        values = json.dumps(form.cleaned_data)
        if self.request.POST.get("save") != values:
            effects, unsaved = policy.preview_policy(**changed(form)), "save" in self.request.POST
            return self.show(form=form, effects=effects, values=values, unsaved=unsaved)
        if form.has_changed():
            policy.change_policy(actor=self.actor, **changed(form))
        return self.report(_("Saved."), self.request.path)
