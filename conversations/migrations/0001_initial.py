import uuid

import django.db.models.deletion
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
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
            name="Session",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("external_id", models.CharField(max_length=255, verbose_name="session id")),
                (
                    "window_tokens",
                    models.PositiveIntegerField(null=True, verbose_name="window (tokens)"),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="started"),
                ),
                (
                    "last_message_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="last message"
                    ),
                ),
                ("closed_at", models.DateTimeField(null=True, verbose_name="closed")),
                ("last_position", models.PositiveIntegerField(default=0, verbose_name="messages")),
                ("trimmed", models.BooleanField(default=False)),
                ("summary", models.JSONField(default=dict, verbose_name="summary")),
                ("summary_overflow", models.JSONField(default=dict)),
                ("folds", models.PositiveIntegerField(default=0)),
                ("reconcile_owed", models.BooleanField(default=False)),
                ("summarized_through", models.PositiveIntegerField(default=0)),
                ("summary_owed_through", models.PositiveIntegerField(default=0)),
                ("unsummarized_tokens", models.PositiveBigIntegerField(default=0)),
                ("extracted_through", models.PositiveIntegerField(default=0)),
                ("extraction_owed_through", models.PositiveIntegerField(default=0)),
                ("unread_tokens", models.PositiveBigIntegerField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("error", models.CharField(blank=True, max_length=500, verbose_name="last error")),
                (
                    "end_user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sessions",
                        to="tenants.enduser",
                        verbose_name="customer",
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
                "verbose_name": "session",
                "verbose_name_plural": "sessions",
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("external_id", models.CharField(max_length=255, null=True)),
                ("role", models.CharField(max_length=16, verbose_name="role")),
                ("body", models.JSONField()),
                ("tokens", models.PositiveIntegerField()),
                ("metadata", models.JSONField(default=dict, verbose_name="metadata")),
                ("created_at", models.DateTimeField(verbose_name="said")),
                ("utc_offset", models.IntegerField(null=True)),
                (
                    "received_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="received"
                    ),
                ),
                (
                    "end_user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.enduser",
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
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="conversations.session",
                    ),
                ),
            ],
            options={
                "verbose_name": "message",
                "verbose_name_plural": "messages",
            },
        ),
        migrations.CreateModel(
            name="FailedBatch",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "work",
                    models.CharField(
                        choices=[("extraction", "Extraction"), ("summary", "Summary")],
                        max_length=16,
                        verbose_name="work",
                    ),
                ),
                ("after", models.PositiveIntegerField(verbose_name="after message")),
                ("through", models.PositiveIntegerField(verbose_name="through message")),
                ("error", models.CharField(max_length=500, verbose_name="error")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="failed")),
                ("requeued", models.BooleanField(default=False, verbose_name="to be run again")),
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
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="failed_batches",
                        to="conversations.session",
                    ),
                ),
            ],
            options={
                "verbose_name": "failed batch",
                "verbose_name_plural": "failed batches",
            },
        ),
        migrations.CreateModel(
            name="ModelUsage",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("day", models.DateField(verbose_name="day")),
                ("purpose", models.CharField(max_length=32, verbose_name="purpose")),
                ("model", models.CharField(max_length=255, verbose_name="model")),
                ("calls", models.PositiveIntegerField(default=0, verbose_name="calls")),
                (
                    "prompt_tokens",
                    models.PositiveBigIntegerField(default=0, verbose_name="prompt tokens"),
                ),
                (
                    "completion_tokens",
                    models.PositiveBigIntegerField(default=0, verbose_name="completion tokens"),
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
                "verbose_name": "model usage",
                "verbose_name_plural": "model usage",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("tenant", "day", "purpose", "model"), name="one_usage_row_a_day"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Redaction",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("body", models.JSONField(null=True)),
                ("tokens", models.PositiveIntegerField(default=0)),
                (
                    "message",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="redaction",
                        to="conversations.message",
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
                "constraints": [
                    tenants.models.SameTenant(
                        "message", name="conversations_redaction_message_tenant"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["tenant", "-last_message_at"], name="session_by_activity"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["tenant", "due_at"],
                name="session_due",
            ),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                condition=models.Q(("unread_tokens__gt", 0)),
                fields=["tenant", "last_message_at"],
                name="session_unread",
            ),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=tenants.models.SameTenant(
                "end_user", name="conversations_session_end_user_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(
                fields=("end_user", "external_id"), name="one_session_an_id"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["tenant", "created_at"], name="message_by_time"),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=tenants.models.SameTenant(
                "end_user", name="conversations_message_end_user_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=tenants.models.SameTenant(
                "session", name="conversations_message_session_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(
                fields=("session", "position"), name="one_message_a_position"
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(
                condition=models.Q(("external_id__isnull", False)),
                fields=("session", "external_id"),
                name="one_message_an_id",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="message",
            trigger=pgtrigger.compiler.Trigger(
                name="never_rewritten",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="cbe4699ecf9fbb3c8b50dc737b9c808d03620d1b",
                    operation="UPDATE",
                    pgid="pgtrigger_never_rewritten_c7a8c",
                    table="conversations_message",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="message",
            trigger=pgtrigger.compiler.Trigger(
                name="deleted_on_purpose",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (current_setting('jide.deleting_logs', true) IS DISTINCT FROM 'on')",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot delete rows from % table', TG_TABLE_NAME;",
                    hash="d92b42149b07eaac882eef6661a05ef0441a5115",
                    operation="DELETE",
                    pgid="pgtrigger_deleted_on_purpose_df0b4",
                    table="conversations_message",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="failedbatch",
            constraint=tenants.models.SameTenant(
                "session", name="conversations_failedbatch_session_tenant"
            ),
        ),
    ]
