"""What the admin's pages are built from. `site.page` gives one its address and its roles."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.http import HttpResponse, HttpResponseBase, HttpResponseRedirect, StreamingHttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.generic import TemplateView
from django_stubs_ext import StrOrPromise

from staff.access import StaffRequest
from staff.navigation import LABELS
from staff.refusals import reason
from staff.site import site
from tenants import audit
from tenants.audit import Actor
from tenants.errors import Refused

STRETCH = 100


class Button(NamedTuple):
    """A link in a page's header, shown to those who may follow it."""

    label: StrOrPromise
    name: str
    id: object = None
    query: dict[str, str] | None = None
    style: str = ""  # Or "primary" or "danger".

    @property
    def url(self) -> str:
        return reverse(f"admin:{self.name}", args=[self.id] if self.id else [], query=self.query)


class Stretch(NamedTuple):
    """Some of a transcript or a document, and the positions at which its neighbours start."""

    rows: list[Any]
    earlier: int | None
    later: int | None


def name_of(model: type[Model] | Model, page: str) -> str:
    """The name of one of a model's addresses, after the Django admin's convention."""
    return f"{model._meta.app_label}_{model._meta.model_name}_{page}"


def url_of(model: type[Model] | Model, page: str = "") -> str:
    """The address of a model's list, or of a row's own page."""
    if isinstance(model, Model):
        return reverse(f"admin:{name_of(model, page or 'change')}", args=[model.pk])
    return reverse(f"admin:{name_of(model, page or 'changelist')}")


def number_in(request: StaffRequest, name: str) -> int:
    """A position or page number from the address. Anything else counts as 0."""
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 9 else 0


def download(pieces: Iterable[str], filename: str, kind: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return StreamingHttpResponse(pieces, content_type=f"{kind}; charset=utf-8", headers=headers)


class Page(TemplateView):
    """Its template extends staff/page.html, and reaches the page itself as `view`."""

    request: StaffRequest
    title: StrOrPromise = ""
    lead: StrOrPromise = ""  # A sentence on what the page is for.
    model: Any = None  # Whose list it is under. With an `id` in the address, `row` is loaded.
    row: Any = None
    audited_as = ""  # The event to record when it shows a row that is a customer's.

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if self.model and "id" in kwargs:
            self.row = self.model.objects.get(id=kwargs["id"])
            if self.audited_as and request.method == "GET":
                audit.record(self.audited_as, self.row, actor=self.actor)
        return super().dispatch(request, *args, **kwargs)

    @property
    def actor(self) -> Actor:
        return self.request.staff.actor

    def heading(self) -> StrOrPromise:
        return self.title

    def buttons(self) -> Sequence[Button]:
        return ()

    def details(self) -> dict[str, Any]:
        """What the template needs besides the row."""
        return {}

    def get_context_data(self, **extra: Any) -> dict[str, Any]:
        context = site.each_context(self.request) | {
            "view": self,
            "row": self.row,
            "title": self.heading(),
            "lead": self.lead,
            "buttons": [each for each in self.buttons() if site.allows(self.request, each.name)],
        }
        if self.model:
            parent = name_of(self.model, "changelist")
            context["parent"] = Button(LABELS.get(parent, ""), parent)
        return context | self.details() | extra

    def stretch(self, rows: QuerySet[Any]) -> Stretch:
        start = number_in(self.request, "from")
        shown = list(rows.filter(position__gte=start).order_by("position")[: STRETCH + 1])
        earlier = max(0, start - STRETCH) if start > 1 else None
        return Stretch(shown[:STRETCH], earlier, shown[-1].position if shown[STRETCH:] else None)

    def show(self, **extra: Any) -> HttpResponse:
        return self.render_to_response(self.get_context_data(**extra))

    def done(self, message: StrOrPromise, url: str) -> HttpResponse:
        """The message is kept in a cookie, so it must hold nothing of a customer's."""
        messages.success(self.request, str(message))
        return HttpResponseRedirect(url)


class FormPage(Page):
    """Asks, and calls one action. With no fields, it asks only whether to go ahead."""

    template_name = "staff/form.html"
    form_class: Callable[..., forms.Form] = forms.Form
    submit: StrOrPromise = _("Save")
    dangerous = False

    def initial(self) -> dict[str, Any]:
        return self.request.GET.dict()

    def quoted(self) -> Sequence[str]:
        """What is about to be acted on, in the words by which the reader knows it."""
        return ()

    def back(self) -> str:
        has_page = self.row and name_of(self.row, "change") in site.roles
        own = url_of(self.row) if has_page else self.request.path
        return url_of(self.model) if own == self.request.path else own

    def reveal(self, secret: str, note: StrOrPromise) -> HttpResponse:
        """Show a secret in the reply itself, so that no cookie or session ever holds it."""
        self.template_name = "staff/secret.html"
        return self.show(secret=secret, note=note, lead="")

    def make_form(self, *sent: Any) -> forms.BaseForm:
        return self.form_class(*sent, initial=self.initial())

    def act(self, form: Any) -> HttpResponseBase:
        """Call the action. If it refuses, the form is shown again with the reason."""
        raise NotImplementedError

    def get(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.show(form=self.make_form())

    def post(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        form = self.make_form(request.POST, request.FILES)
        try:
            if form.is_valid():
                return self.act(form)
        except (Refused, ValidationError) as error:
            for name, faults in getattr(error, "error_dict", {None: None}).items():
                fault = ValidationError(faults) if faults else error
                form.add_error(name if name in form.fields else None, reason(fault))
        return self.show(form=form)


class DeletePage(FormPage):
    title = submit = _("Delete")
    lead = _("This cannot be undone.")
    dangerous = True
    action: Any

    def act(self, form: Any) -> HttpResponse:
        self.action(self.row, actor=self.actor)
        return self.done(_("Done."), url_of(self.model))
