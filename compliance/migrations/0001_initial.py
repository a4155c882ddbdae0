import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import tenants.models.base


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="LegalHold",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "user_id",
                    models.CharField(blank=True, max_length=255, verbose_name="customer id"),
                ),
                ("person_hash", models.CharField(db_index=True, editable=False, max_length=64)),
                ("end_user_id", models.UUIDField(editable=False, null=True)),
                ("reason", models.TextField(blank=True, max_length=2000, verbose_name="reason")),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                ("placed_by", models.CharField(max_length=200, verbose_name="placed by")),
                (
                    "released_by",
                    models.CharField(blank=True, max_length=200, verbose_name="released by"),
                ),
                ("released_at", models.DateTimeField(null=True, verbose_name="released")),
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
                "verbose_name": "legal hold",
                "verbose_name_plural": "legal holds",
            },
        ),
        migrations.CreateModel(
            name="PolicyChange",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "types",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=16), size=None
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="DeletionRequest",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "user_id",
                    models.CharField(blank=True, max_length=255, verbose_name="customer id"),
                ),
                ("person_hash", models.CharField(db_index=True, editable=False, max_length=64)),
                ("end_user_id", models.UUIDField(editable=False, null=True)),
                ("reason", models.TextField(blank=True, max_length=2000, verbose_name="reason")),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="created"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("held", "Approved, under a legal hold"),
                            ("erasing", "Erasing"),
                            ("completed", "Completed"),
                            ("rejected", "Rejected"),
                        ],
                        default="pending",
                        max_length=16,
                        verbose_name="status",
                    ),
                ),
                ("known", models.BooleanField(default=True, verbose_name="customer was known")),
                (
                    "regime",
                    models.CharField(
                        choices=[
                            ("gdpr", "GDPR"),
                            ("pipl", "PIPL"),
                            ("ccpa", "CCPA"),
                            ("custom", "Custom"),
                        ],
                        max_length=8,
                        verbose_name="regime",
                    ),
                ),
                ("received_at", models.DateTimeField(verbose_name="received")),
                ("due_at", models.DateTimeField(verbose_name="due")),
                (
                    "extension_reason",
                    models.TextField(blank=True, max_length=2000, verbose_name="why extended"),
                ),
                ("extended_at", models.DateTimeField(null=True, verbose_name="extended")),
                ("filed_by", models.CharField(max_length=200, verbose_name="filed by")),
                (
                    "decided_by",
                    models.CharField(blank=True, max_length=200, verbose_name="decided by"),
                ),
                ("decided_at", models.DateTimeField(null=True, verbose_name="decided")),
                ("erased_at", models.DateTimeField(null=True, verbose_name="erased")),
                ("counts", models.JSONField(default=dict)),
                ("in_ledger", models.BooleanField(default=False)),
                ("error", models.CharField(blank=True, max_length=500, verbose_name="waiting for")),
                ("completed_at", models.DateTimeField(null=True, verbose_name="completed")),
                ("receipt", models.JSONField(null=True, verbose_name="receipt")),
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
                "verbose_name": "deletion request",
                "verbose_name_plural": "deletion requests",
                "indexes": [
                    models.Index(fields=["tenant", "status", "due_at"], name="request_by_status"),
                    models.Index(fields=["tenant", "-completed_at"], name="request_by_completion"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status__in", ("pending", "held"))),
                        fields=("tenant", "person_hash"),
                        name="one_waiting_request_a_person",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("status__in", ("pending", "held")), ("user_id", ""), _connector="OR"
                        ),
                        name="only_waiting_requests_name_anyone",
                    ),
                ],
            },
        ),
    ]
