import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import tenants.models
import tenants.models.base


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("external_id", models.CharField(max_length=255, verbose_name="document id")),
                (
                    "collection",
                    models.CharField(default="default", max_length=255, verbose_name="collection"),
                ),
                ("title", models.CharField(max_length=255, verbose_name="title")),
                (
                    "format",
                    models.CharField(
                        choices=[
                            ("text", "Plain text"),
                            ("markdown", "Markdown"),
                            ("html", "HTML"),
                            ("pdf", "PDF"),
                            ("docx", "DOCX"),
                        ],
                        max_length=8,
                        verbose_name="format",
                    ),
                ),
                (
                    "version",
                    models.PositiveIntegerField(default=1, editable=False, verbose_name="version"),
                ),
                ("digest", models.CharField(editable=False, max_length=64)),
                (
                    "chunk_count",
                    models.PositiveIntegerField(default=0, editable=False, verbose_name="chunks"),
                ),
                (
                    "scanned_pages",
                    models.JSONField(
                        blank=True, default=list, editable=False, verbose_name="scanned pages"
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                (
                    "updated_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="updated"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        default=tenants.models.base.tenant_in_scope,
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "document",
                "verbose_name_plural": "documents",
            },
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("position", models.PositiveIntegerField(verbose_name="position")),
                ("content", models.TextField(verbose_name="content")),
                ("section", models.TextField(blank=True, verbose_name="section")),
                ("page", models.PositiveIntegerField(null=True, verbose_name="page")),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        default=tenants.models.base.tenant_in_scope,
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="documents.document",
                    ),
                ),
            ],
            options={
                "verbose_name": "chunk",
                "verbose_name_plural": "chunks",
            },
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["tenant", "collection"], name="document_by_collection"),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(
                fields=("tenant", "external_id"), name="one_document_an_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="chunk",
            constraint=tenants.models.SameTenant(
                "document", name="documents_chunk_document_tenant"
            ),
        ),
    ]
