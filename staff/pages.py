"""What the admin's pages are built from. `site.page` gives one its address and its roles."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseRedirect,
)
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.generic import FormView, TemplateView
from django_stubs_ext import StrOrPromise

from staff import stale
from staff.access import StaffRequest
from staff.customer_ids import unknown_ids_are_meant
from staff.losses import Losses, of_row
from staff.navigation import LABELS
from staff.refusals import reason
from staff.site import site
from tenants import audit
from tenants.audit import Actor
from tenants.errors import Refused

EXCERPT = 100  # Messages or passages.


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


class Excerpt(NamedTuple):
    """Some of a transcript or a document, and the positions at which its neighbours start."""

    rows: list[Any]
    earlier: int | None
    later: int | None


def excerpt_of(rows: QuerySet[Any], request: HttpRequest) -> Excerpt:
    """By position and not by page, so that a link to a message outlives the purge of others."""
    start = number_in(request, "from")
    shown = list(rows.filter(position__gte=start).order_by("position")[: EXCERPT + 1])
    earlier = max(0, start - EXCERPT) if start > 1 else None
    return Excerpt(shown[:EXCERPT], earlier, shown[-1].position if shown[EXCERPT:] else None)


def name_of(model: type[Model] | Model, page: str) -> str:
    """The name of one of a model's addresses, after the Django admin's convention."""
    return f"{model._meta.app_label}_{model._meta.model_name}_{page}"


def url_of(model: type[Model] | Model, page: str = "") -> str:
    """The address of a model's list, or of a row's own page."""
    if isinstance(model, Model):
        return reverse(f"admin:{name_of(model, page or 'change')}", args=[model.pk])
    return reverse(f"admin:{name_of(model, page or 'changelist')}")


def number_in(request: HttpRequest, name: str) -> int:
    """A position or page number from the address. Anything else counts as 0."""
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 9 else 0


class Page(TemplateView):
    """Its template extends staff/page.html, and reaches the page itself as `view`."""

    request: StaffRequest
    http_method_names = ["get", "head", "post"]
    title: StrOrPromise = ""
    lead: StrOrPromise = ""  # A sentence on what the page is for.
    model: Any = None  # Whose list it is under. With an `id` in the address, `row` is loaded.
    row: Any = None
    parent: Button | None = None  # The page that it is under, if that is not its model's list.
    audited_as = ""  # The event to record when it shows a row that is a customer's.

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if self.model and "id" in kwargs:
            self.row = self.get_queryset().get(id=kwargs["id"])
            if self.audited_as and request.method == "GET":
                audit.record(self.audited_as, self.row, actor=self.actor)
        return super().dispatch(request, *args, **kwargs)

    def get_queryset(self) -> QuerySet[Any]:
        return self.model.objects.all()

    @property
    def actor(self) -> Actor:
        return self.request.staff.actor

    def heading(self) -> StrOrPromise:
        return self.title

    def buttons(self) -> Iterable[Button]:
        return ()

    def details(self) -> dict[str, Any]:
        """What the template needs besides the row."""
        return {}

    def get_context_data(self, **extra: Any) -> dict[str, Any]:
        context = site.each_context(self.request) | {
            "row": self.row,
            "title": self.heading(),
            "lead": self.lead,
            "buttons": [each for each in self.buttons() if site.allows(self.request, each.name)],
        }
        if self.parent:
            context["parent"] = self.parent
        elif self.model:
            parent = name_of(self.model, "changelist")
            context["parent"] = Button(LABELS.get(parent, ""), parent)
        return context | self.details() | super().get_context_data(**extra)

    def show(self, **extra: Any) -> HttpResponse:
        return self.render_to_response(self.get_context_data(**extra))

    def done(self, message: StrOrPromise, url: str) -> HttpResponse:
        """The message is kept in a cookie, so it must hold nothing of a customer's."""
        messages.success(self.request, str(message))
        return HttpResponseRedirect(url)


class FormPage(Page, FormView):
    """Its `form_valid` calls one action. If that refuses, the form comes back with the reason.

    It also comes back if what it showed has changed since, or if it names an unknown customer.
    """

    template_name = "staff/form.html"
    # With no fields, it asks only whether to go ahead.
    form_class: type[forms.BaseForm] = forms.Form
    submit: StrOrPromise = _("Save")
    dangerous = False
    recorded: Sequence[str] = ()  # The audit events of this request's action.

    def get_initial(self) -> dict[str, Any]:
        return self.request.GET.dict()

    def quoted(self) -> Sequence[str]:
        """What is about to be acted on, in the words by which the reader knows it."""
        return ()

    def seen(self) -> str:
        return stale.seen(self.quoted())

    def losses(self) -> Losses:
        """What else would be destroyed."""
        return Losses()

    def get_context_data(self, **extra: Any) -> dict[str, Any]:
        context = super().get_context_data(**extra)
        stale.carry_initial(context["form"])
        return context

    def back_url(self) -> str:
        """The row's own page if it has another than this one, and else the page above."""
        if self.parent:
            return self.parent.url
        has_page = self.row and name_of(self.row, "change") in site.roles
        own = url_of(self.row) if has_page else self.request.path
        return url_of(self.model) if own == self.request.path else own

    def reveal(self, secret: str, note: StrOrPromise) -> HttpResponse:
        """Show a secret in the reply itself, so that no cookie or session ever holds it."""
        self.template_name = "staff/secret.html"
        response = self.show(secret=secret, note=note, lead="")
        response["Content-Location"] = self.back_url()  # Where the same form leads if sent again.
        return response

    def report(self, message: StrOrPromise, url: str) -> HttpResponse:
        """Like `done`, unless the action found nothing to do."""
        return self.done(message, url) if self.recorded else self.unchanged(url)

    def unchanged(self, url: str) -> HttpResponse:
        messages.info(self.request, str(_("Nothing was changed, since it was so already.")))
        return HttpResponseRedirect(url)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = self.get_form()
        differences = stale.catch_up(form)
        if differences or ("seen" in request.POST and request.POST["seen"] != self.seen()):
            return self.show(form=form, is_stale=True, differences=differences)
        try:
            if form.is_valid() and unknown_ids_are_meant(form):
                with audit.watching() as self.recorded:
                    return self.form_valid(form)
        except (Refused, ValidationError) as error:
            for name, faults in getattr(error, "error_dict", {}).items():
                field = name if name in form.fields else None
                form.add_error(field, reason(ValidationError(faults)))
            if not form.errors:
                form.add_error(None, reason(error))
        return self.form_invalid(form)


class ActionPage(FormPage):
    """Calls `action` with the row and the form's values."""

    action: Callable[..., object]

    def get_success_url(self) -> str:
        return self.back_url()

    def form_valid(self, form: forms.Form) -> HttpResponse:
        self.action(self.row, actor=self.actor, **form.cleaned_data)
        return self.report(_("Done."), self.get_success_url())


class DeletePage(ActionPage):
    title = submit = _("Delete")
    lead = _("This cannot be undone.")
    dangerous = True

    def losses(self) -> Losses:
        return of_row(self.row)

    def get_success_url(self) -> str:
        return url_of(self.model)
