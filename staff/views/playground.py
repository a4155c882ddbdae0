from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from conversations.turns import text_of
from recall.context import ContextRequest, build_context
from recall.search import PERSONAL
from search.models import Source
from staff import explaining
from staff.access import MEMBERS
from staff.drawing import bars
from staff.fields import CustomerField, TextField
from staff.pages import Page
from staff.site import site
from staff.templatetags.cells import in_words, sources_of
from tenants import audit
from tenants.scope import current_tenant
from tenants.sealing import seal, unseal

LONGEST_QUESTION = 700  # Encrypted, it must still fit an address that a proxy takes.


class PlaygroundForm(forms.Form):
    customer = CustomerField(
        required=False, help_text=_("Empty for a stranger, who gets documents and shared memories.")
    )
    question = TextField(label=_("What the customer asks"), max_length=LONGEST_QUESTION)
    conversation = forms.CharField(
        label=_("Conversation"),
        max_length=255,
        required=False,
        help_text=_("Empty for a new conversation."),
    )
    max_tokens = forms.IntegerField(
        label=_("Budget in tokens"),
        initial=ContextRequest.max_tokens,
        min_value=50,
        max_value=explaining.BOUNDLESS,
    )
    documents = forms.BooleanField(label=_("Search documents too"), required=False)

    def clean_conversation(self) -> Any:
        name, customer = self.cleaned_data["conversation"], self.cleaned_data.get("customer")
        session = customer.sessions.filter(external_id=name).first() if customer else None
        if name and not session and "customer" not in self.errors:
            raise forms.ValidationError(_("This customer has no such conversation."))
        return session


@site.page("playground/", "playground", MEMBERS)
class Playground(Page):
    """The question is in the address, so that Back returns to an answer from any of its links.

    It is encrypted there, since proxies and browsers keep addresses.
    """

    template_name = "staff/playground.html"
    title = _("Playground")
    lead = _(
        "See exactly what a bot would be given. Nothing is remembered, or counted as recalled."
    )

    def post(self, request: HttpRequest) -> HttpResponse:
        if not (form := PlaygroundForm(request.POST)).is_valid():
            return self.show(form=form)
        query = {name: request.POST.get(name, "") for name in form.fields}
        query["sealed"] = seal(query.pop("question"), for_address=request.path)
        return HttpResponseRedirect(reverse("admin:playground", query=query, fragment="answer"))

    def details(self) -> dict[str, Any]:
        query = self.request.GET.dict()
        if sealed := query.pop("sealed", ""):
            query["question"] = unseal(sealed, for_address=self.request.path) or ""
        if "question" not in query:
            initial = {"documents": "customer" not in query, **query}
            return {"form": PlaygroundForm(initial=initial)}
        form = PlaygroundForm(query)
        return {"form": form} | (self._answer(form.cleaned_data) if form.is_valid() else {})

    def _answer(self, given: dict[str, Any]) -> dict[str, Any]:
        customer, session = given["customer"], given["conversation"]
        asked = ContextRequest(
            user_id=customer.external_id if customer else "",
            session_id=session and session.external_id,
            query=given["question"],
            max_tokens=given["max_tokens"],
            sources=Source.values if given["documents"] else PERSONAL,
        )
        context = build_context(asked, leave_trace=False)
        audit.record("playground.viewed", customer or current_tenant(), actor=self.actor)
        chosen, turns = explaining.chosen(context), explaining.latest_turns(context, session)
        left_out = list(explaining.left_out(asked, context, turns))
        told = [*(item.shown for items in chosen.values() for item in items), *turns]
        return {
            "context": context,
            "shares": bars({in_words(part): n for part, n in context.shares.items() if n}),
            "chosen": chosen,
            "summary": {part: lines for part, lines in context.summary.to_json().items() if lines},
            "session": session,
            "turns": turns,
            "left_out": left_out,
            "not_searched": explaining.not_searched(customer, given["question"], told),
            "sources": sources_of([*told, *(item.shown for item in left_out)]),
            "sent": [(message, text_of(message)) for message in context.messages],
        }
