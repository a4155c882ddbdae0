"""The tenant's own language model, and how much of its monthly tokens it has used."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from conversations import llm
from conversations.extraction.trial import SAMPLE, try_own_model
from conversations.llm.allowance import tokens_this_month
from conversations.llm.errors import ModelError
from staff.access import ADMINS
from staff.pages import Button, FormPage
from staff.reasons import in_translation
from staff.site import site
from tenants.addresses import MAX_URL
from tenants.models.tenant import MAX_CONTEXT, MIN_CONTEXT
from tenants.own_model import MAX_KEY, remove_model, set_model
from tenants.scope import current_tenant

OBSTACLES = {
    llm.Obstacle.TOKENS_SPENT: _(
        "This month's tokens are used up. Until next month, or until the operator raises the "
        "limit, new conversations wait to be read and the gateway refuses calls."
    ),
    llm.Obstacle.KEY_LOST: _(
        "The saved key cannot be read since a restore or a change of the server's secret. "
        "Enter it again. Until then, new conversations wait to be read."
    ),
}


class OwnModelForm(forms.Form):
    base_url = forms.CharField(
        label=_("Base URL"),
        max_length=MAX_URL,
        help_text=_("Of any OpenAI-compatible server, such as https://api.openai.com/v1."),
    )
    model = forms.CharField(label=_("Model name"), max_length=255)
    api_key = forms.CharField(
        label=_("The model's key"),
        max_length=MAX_KEY,
        required=False,
        empty_value=None,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_(
            "It is never shown again. Left empty, the saved key is kept, unless the base URL "
            "changes."
        ),
    )
    context_tokens = forms.IntegerField(
        label=_("Context size (tokens)"), min_value=MIN_CONTEXT, max_value=MAX_CONTEXT
    )


@site.page("model/", "model", ADMINS)
class OwnModel(FormPage):
    template_name = "staff/own_model.html"
    form_class = OwnModelForm
    title = _("Language model")
    lead = _("It reads conversations, writes summaries and answers through the gateway.")

    def get_initial(self) -> dict[str, Any]:
        tenant = current_tenant()
        return {
            "base_url": tenant.model_base_url,
            "model": tenant.model_name,
            "context_tokens": tenant.model_context_tokens,
        }

    def get_form(self, form_class: Any = None) -> forms.BaseForm:
        form = super().get_form(form_class)
        if form.data.get("api_key"):  # If the form comes back, it comes without the key.
            key = form.fields["api_key"]
            key.required, key.help_text = True, _("The key was not saved. Enter it again.")
        return form

    def buttons(self) -> list[Button]:
        remove = Button(_("Remove this model"), "model_remove", style="danger")
        return [remove] if current_tenant().has_own_model else []

    def details(self) -> dict[str, Any]:
        obstacle = llm.obstacle()
        return {
            "tenant": current_tenant(),
            "used": tokens_this_month(),
            "warning": obstacle and OBSTACLES[obstacle],
        }

    def form_valid(self, form: forms.Form) -> HttpResponse:
        if form.has_changed():
            set_model(actor=self.actor, **form.cleaned_data)
        return self.report(_("Saved."), self.request.path)


@site.page("model/test/", "model_test", ADMINS)
class TestModel(FormPage):
    title = submit = _("Test the saved model")

    def form_valid(self, form: forms.Form) -> HttpResponse:
        try:
            kept = Truncator("; ".join(try_own_model(actor=self.actor))).chars(200)
        except ModelError as error:
            reason = in_translation(str(error))
            messages.error(self.request, _("The test failed. %(reason)s") % {"reason": reason})
            return HttpResponseRedirect(reverse("admin:model"))
        outcome = (
            _("The model works. From “%(sample)s” it would keep: %(kept)s")
            if kept
            else _("The model answers, but kept nothing of “%(sample)s”, so it may be too weak.")
        )
        return self.done(outcome % {"sample": SAMPLE, "kept": kept}, reverse("admin:model"))


@site.page("model/remove/", "model_remove", ADMINS)
class RemoveModel(FormPage):
    parent = Button(OwnModel.title, "model")
    title = submit = _("Remove this model")
    lead = _("Its key is deleted. Conversations then go to the operator's model, if there is one.")
    dangerous = True

    def quoted(self) -> list[str]:
        tenant = current_tenant()
        return [f"{tenant.model_name} · {tenant.model_base_url}"] if tenant.has_own_model else []

    def form_valid(self, form: forms.Form) -> HttpResponse:
        remove_model(actor=self.actor)
        return self.report(_("Done."), self.back_url())
