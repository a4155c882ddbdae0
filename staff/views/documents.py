from pathlib import PurePath
from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from documents.actions import FORMATS, check_size, delete_document, put_document
from documents.models import DEFAULT_COLLECTION, MAX_TITLE, Document
from staff.access import ADMINS, MEMBERS
from staff.columns import column, time_column
from staff.fields import ENCODINGS
from staff.lists import ListAdmin, listing
from staff.pages import Button, DeletePage, FormPage, Page, excerpt_of, url_of
from staff.site import site


@listing(Document, "documents/", MEMBERS)
class Documents(ListAdmin):
    empty = _("No documents yet. Upload the manuals and policies that bots should answer from.")
    search_fields, search_help_text = ["title", "collection"], _("Part of a title or collection")
    buttons = [Button(_("Upload a document"), "documents_document_add", style="primary")]
    ordering = ["-updated_at"]
    list_display = [
        "title",
        "collection",
        "format",
        "version",
        column(_("passages"), str, "chunk_count"),
        time_column(_("updated"), "updated_at"),
    ]


class UploadForm(forms.Form):
    file = forms.FileField(
        label=_("File"),
        max_length=255,
        widget=forms.FileInput({"accept": ",".join(FORMATS)}),
        help_text=_(
            "PDF, Word (.docx), Excel (.xlsx), CSV, HTML, Markdown or plain text. "
            "Each row of a spreadsheet becomes a passage."
        ),
    )
    title = forms.CharField(
        label=_("Title"),
        max_length=MAX_TITLE,
        required=False,
        help_text=_("If empty, the file's name."),
    )
    collection = forms.CharField(
        label=_("Collection"),
        max_length=255,
        required=False,
        help_text=_("Optional: a group of documents that a bot can be limited to."),
    )
    encoding = forms.ChoiceField(
        label=_("Encoding"),
        choices=ENCODINGS,
        help_text=_("Matters only for text and CSV files, and HTML that names none."),
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        too_large = _("The file is too large: the limit is %(number)s MB.") % {
            "number": limit >> 20
        }
        self.fields["file"].widget.attrs |= {"data-max-bytes": limit, "data-too-large": too_large}


@site.page("documents/add/", "documents_document_add", ADMINS)
@site.page("documents/<uuid:id>/replace/", "documents_document_replace", ADMINS)
class Upload(FormPage):
    model, form_class = Document, UploadForm
    submit = _("Upload")

    def heading(self) -> StrOrPromise:
        return _("Upload a new version") if self.row else _("Upload a document")

    def quoted(self) -> list[str]:
        version = _("Version")
        return [f"{self.row.title} · {version} {self.row.version}"] if self.row else []

    def get_initial(self) -> dict[str, Any]:
        return {"title": self.row.title, "collection": self.row.collection} if self.row else {}

    def form_valid(self, form: UploadForm) -> HttpResponse:
        given = form.cleaned_data
        file = given.pop("file")
        given["title"] = given["title"] or PurePath(file.name).stem[:MAX_TITLE]
        given["collection"] = given["collection"] or DEFAULT_COLLECTION
        check_size(file.size)
        if not self.row and Document.objects.filter(external_id=file.name).exists():
            taken = _("A file of this name is there already. Open it to upload a new version.")
            raise forms.ValidationError({"file": taken})
        name = self.row.external_id if self.row else file.name
        document = put_document(name, file.read(), filename=file.name, actor=self.actor, **given)[0]
        return self.report(_("Saved."), url_of(document))


@site.page("documents/<uuid:id>/", "documents_document_change", MEMBERS)
class DocumentPage(Page):
    template_name = "staff/document.html"
    model = Document
    lead = _("These are the passages that search can hand to a bot.")

    def heading(self) -> str:
        return self.row.title

    def buttons(self) -> list[Button]:
        return [
            Button(_("Delete"), "documents_document_delete", self.row.id, style="danger"),
            Button(
                _("Upload a new version"),
                "documents_document_replace",
                self.row.id,
                style="primary",
            ),
        ]

    def details(self) -> dict[str, Any]:
        return {"excerpt": excerpt_of(self.row.chunks.all(), self.request)}


@site.page("documents/<uuid:id>/delete/", "documents_document_delete", ADMINS)
class DeleteDocument(DeletePage):
    model = Document
    action = staticmethod(delete_document)

    def quoted(self) -> list[str]:
        return [self.row.title]
