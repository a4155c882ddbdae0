"""The import page.

The file is never on the server's disk, where erasure would miss it. The browser keeps it and sends
it as a request's whole body: for each preview, and again to import it.
"""

import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

from django import forms
from django.core.exceptions import RequestDataTooBig, ValidationError
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.timezone import override
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from compliance.models import Import
from compliance.undoing import undo_import
from imports.actions import Faulty, Plan, apply_import, plan_table
from imports.columns import ANY
from imports.guesses import guess_columns, guess_kind, guess_roles
from imports.kinds import KINDS, Kind
from imports.limits import max_bytes, size_limit
from imports.reading.files import read_file
from imports.records import Headings, Options, Table
from staff.access import ADMINS
from staff.fields import ENCODINGS
from staff.losses import Losses, of_import
from staff.pages import ActionPage, Button, Page
from staff.refusals import reason
from staff.site import site
from staff.templatetags.cells import to_the_minute
from staff.views.import_mapping import VALUES, chosen_in, offered
from tenants.errors import Refused
from tenants.models import Tenant
from tenants.scope import current_tenant, tenant_scope

PREVIEW_ROWS = 10
SHOWN_FAULTS = 200
SHOWN_IMPORTS = 20
JSON_LINES = "application/x-ndjson"


class ImportForm(forms.Form):
    kind = forms.ChoiceField(
        label=_("What the file holds"),
        required=False,
        choices=[("", _("Tell from the file")), *((k.name, k.label) for k in KINDS.values())],
    )
    encoding = forms.ChoiceField(label=_("Encoding"), choices=ENCODINGS)
    date_order = forms.ChoiceField(
        label=_("Order of dates"),
        required=False,
        choices=[
            ("", _("Ask if it is unclear")),
            ("dmy", _("Day first: 31/01/2024")),
            ("mdy", _("Month first: 01/31/2024")),
            ("ymd", _("Year first: 24/01/31")),
        ],
    )
    sheet = forms.CharField(
        label=_("Sheet"),
        required=False,
        help_text=_("Only if several could be imported."),
    )
    # The page shows what becomes of every column, so none goes unnoticed.
    skip_unknown = forms.BooleanField(required=False, initial=True, widget=forms.HiddenInput)


@site.page("imports/", "imports", ADMINS)
class ImportPage(Page):
    """A POST is answered in lines of JSON: any number of `percent`, and then the `html` to show."""

    template_name = "staff/imports/page.html"
    title = _("Import")
    lead = _(
        "Bring in a CSV, XLSX or JSON file. You see a preview first, "
        "and then the whole file is stored or none of it. No copy of the file is kept."
    )

    def details(self) -> dict[str, Any]:
        return {
            "form": ImportForm(),
            "imports": _latest(),
            "max_bytes": max_bytes(),
            "size_limit": size_limit(),
            "zone": current_tenant().time_zone,
        }

    def post(self, request: Any) -> HttpResponseBase:
        shown: dict[str, Any] = {}
        try:
            table, kind, options = self._read()
            shown = {"kind": kind, "mapping": offered(table, kind.columns, options)}
            plan = plan_table(table, kind, options)
        except ValidationError as error:
            return HttpResponse(_outcome(refusal=reason(error), **shown), JSON_LINES)
        if "apply" not in request.GET:
            return HttpResponse(_preview(plan, **shown), JSON_LINES)
        lines = self._apply(plan, current_tenant(), translation.get_language())
        return StreamingHttpResponse(lines, JSON_LINES, headers={"X-Accel-Buffering": "no"})

    def _read(self) -> tuple[Table, Kind, Options]:
        """The file, with the person's choices about it or, for a first preview, with ours."""
        query = self.request.GET
        form = ImportForm(query)
        if not form.is_valid():
            raise ValidationError(form.errors.as_data())
        try:
            data = self.request.body
        except RequestDataTooBig:
            raise ValidationError(size_limit()) from None
        kind = KINDS.get(form.cleaned_data.pop("kind"))
        columns = kind.columns if kind else ANY
        options = Options(**form.cleaned_data, **chosen_in(query, columns))
        table = read_file(data, columns, options)
        kind = kind or guess_kind(table)
        if "guess" in query:
            unchosen: Headings = {name: [] for name in kind.columns.by_name}
            headings = unchosen | guess_columns(table, kind.columns, options)
            options = replace(options, columns=headings, roles=guess_roles(table, headings))
        return table, kind, options

    def _apply(self, plan: Plan, tenant: Tenant, language: str | None) -> Iterator[str]:
        """Runs after the middleware has left the tenant. If the browser goes, it is all undone."""
        with tenant_scope(tenant), translation.override(language), override(tenant.zone):
            shown, total = 0, max(len(plan.new_rows), 1)
            try:
                with closing(apply_import(plan, actor=self.actor)) as steps:
                    for record in steps:
                        # So few lines that a slow browser never keeps the transaction waiting.
                        if shown < (percent := min(100, 100 * record.count // total)):
                            shown = percent
                            yield json.dumps({"percent": percent}) + "\n"
            except Faulty as error:
                outcome = _preview(error.plan)
            except (Refused, ValidationError) as error:
                outcome = _outcome(refusal=reason(error))
            else:
                outcome = _outcome(
                    done=True,
                    stored=record.count,
                    known=len(plan.rows) - record.count,
                    skipped=len(plan.findings.skipped),
                    imports=_latest(),
                )
        yield outcome


@site.page("imports/<uuid:id>/undo/", "import_undo", ADMINS)
class UndoImport(ActionPage):
    model = Import
    parent = Button(ImportPage.title, "imports")
    title = submit = _("Undo the import")
    lead = _(
        "This removes what the import stored and what was learnt from that alone, and brings back "
        "the memories that it replaced. The file can then be imported again."
    )
    dangerous = True
    action = staticmethod(undo_import)

    def quoted(self) -> list[str]:
        rows = {"kind": KINDS[self.row.kind].label, "rows": self.row.count}
        held = _("%(kind)s, rows: %(rows)s") % rows
        return [f"{to_the_minute(self.row.created_at)} · {held}"]

    def losses(self) -> Losses:
        return of_import(self.row)


def _latest() -> QuerySet[Import]:
    imports = Import.objects.filter(count__gt=0).defer("ids", "earlier_values")
    return imports.order_by("-created_at")[:SHOWN_IMPORTS]


def _preview(plan: Plan, **context: Any) -> str:
    first = [(row.line, row.shown()) for row in plan.rows[:PREVIEW_ROWS]]
    columns = [c for c in plan.kind.columns if any(c.name in shown for _line, shown in first)]

    def in_words(name: str, value: str) -> StrOrPromise:
        return value and VALUES.get(name, {}).get(value, value)

    sample = [
        (line, [(c.label, in_words(c.name, shown.get(c.name, ""))) for c in columns])
        for line, shown in first
    ]
    labels = [column.label for column in columns]
    faults = plan.faults[:SHOWN_FAULTS]
    return _outcome(plan=plan, faults=faults, labels=labels, sample=sample, **context)


def _outcome(**context: Any) -> str:
    return json.dumps({"html": render_to_string("staff/imports/outcome.html", context)}) + "\n"
