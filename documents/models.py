from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tenants.models import SameTenant, TenantModel

DEFAULT_COLLECTION = "default"
MAX_TITLE = 255


class Format(models.TextChoices):
    TEXT = "text", _("Plain text")
    MARKDOWN = "markdown", "Markdown"
    HTML = "html", "HTML"
    PDF = "pdf", "PDF"
    DOCX = "docx", "DOCX"


class Document(TenantModel):
    """The current version of one of the tenant's manuals or policies. Its text is its chunks."""

    external_id = models.CharField(_("document id"), max_length=255)
    collection = models.CharField(_("collection"), max_length=255, default=DEFAULT_COLLECTION)
    title = models.CharField(_("title"), max_length=MAX_TITLE)
    format = models.CharField(_("format"), max_length=8, choices=Format)
    version = models.PositiveIntegerField(_("version"), default=1, editable=False)
    # Of what was sent, so that the same file is not read a second time.
    digest = models.CharField(max_length=64, editable=False)
    chunk_count = models.PositiveIntegerField(_("chunks"), default=0, editable=False)
    # Pages of a PDF that are only a picture, so that nothing on them can be found.
    scanned_pages = models.JSONField(_("scanned pages"), default=list, blank=True, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)
    updated_at = models.DateTimeField(_("updated"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("document")
        verbose_name_plural = _("documents")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "external_id"], name="one_document_an_id")
        ]
        indexes = [models.Index(fields=["tenant", "collection"], name="document_by_collection")]


class Chunk(TenantModel):
    """A passage that search returns. It keeps its id, and so its vector, while its text stays."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="chunks")
    position = models.PositiveIntegerField(_("position"))
    content = models.TextField(_("content"))
    section = models.TextField(_("section"), blank=True)  # The headings above it, outermost first.
    page = models.PositiveIntegerField(_("page"), null=True)  # Where it starts, in a PDF.
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("chunk")
        verbose_name_plural = _("chunks")
        constraints = [SameTenant("document")]
