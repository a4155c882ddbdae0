import secrets
import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models

import tenants.models.base
import tenants.models.tenant


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="RateWindow",
            fields=[
                ("key_id", models.UUIDField(primary_key=True, serialize=False)),
                ("second", models.BigIntegerField()),
                ("requests", models.IntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Tenant",
            fields=[
                (
                    "preference_days",
                    models.PositiveIntegerField(
                        blank=True,
                        default=None,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="preferences last (days)",
                    ),
                ),
                (
                    "fact_days",
                    models.PositiveIntegerField(
                        blank=True,
                        default=None,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="facts last (days)",
                    ),
                ),
                (
                    "event_days",
                    models.PositiveIntegerField(
                        blank=True,
                        default=None,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="events last (days)",
                    ),
                ),
                (
                    "tool_experience_days",
                    models.PositiveIntegerField(
                        blank=True,
                        default=None,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="tool experience lasts (days)",
                    ),
                ),
                (
                    "task_days",
                    models.PositiveIntegerField(
                        blank=True,
                        default=90,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="tasks last (days)",
                    ),
                ),
                (
                    "intent_minutes",
                    models.PositiveIntegerField(
                        blank=True,
                        default=30,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(52560000),
                        ],
                        verbose_name="intents last (minutes)",
                    ),
                ),
                (
                    "half_life_days",
                    models.PositiveIntegerField(
                        blank=True,
                        default=90,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="decay half-life (days)",
                    ),
                ),
                (
                    "archive_idle_days",
                    models.PositiveIntegerField(
                        blank=True,
                        default=None,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="archive when idle for (days)",
                    ),
                ),
                (
                    "archive_below_importance",
                    models.FloatField(
                        default=0.5,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="archive only below importance",
                    ),
                ),
                (
                    "purge_archived_days",
                    models.PositiveIntegerField(
                        blank=True,
                        default=None,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="purge archived memories after (days)",
                    ),
                ),
                (
                    "purge_versions_days",
                    models.PositiveIntegerField(
                        blank=True,
                        default=None,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="purge old and expired versions after (days)",
                    ),
                ),
                (
                    "purge_transcripts_days",
                    models.PositiveIntegerField(
                        blank=True,
                        default=None,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="purge transcripts after (days)",
                    ),
                ),
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True, verbose_name="name")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "time_zone",
                    models.CharField(
                        default="UTC",
                        max_length=64,
                        validators=[tenants.models.tenant.validate_time_zone],
                        verbose_name="time zone",
                    ),
                ),
                (
                    "window_tokens",
                    models.PositiveIntegerField(
                        default=8000,
                        validators=[
                            django.core.validators.MinValueValidator(200),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="session window (tokens)",
                    ),
                ),
                (
                    "always_remember",
                    models.TextField(blank=True, max_length=2000, verbose_name="what to remember"),
                ),
                (
                    "never_remember",
                    models.TextField(
                        blank=True, max_length=2000, verbose_name="what never to remember"
                    ),
                ),
                (
                    "mask_cards_and_ids",
                    models.BooleanField(default=True, verbose_name="mask card and ID numbers"),
                ),
                (
                    "mask_contacts",
                    models.BooleanField(
                        default=False, verbose_name="mask phones and e-mail addresses"
                    ),
                ),
                (
                    "regime",
                    models.CharField(
                        choices=[
                            ("gdpr", "GDPR"),
                            ("pipl", "PIPL"),
                            ("ccpa", "CCPA"),
                            ("custom", "Custom"),
                        ],
                        default="gdpr",
                        max_length=8,
                        verbose_name="usual regime",
                    ),
                ),
                (
                    "auto_approve_deletions",
                    models.BooleanField(default=False, verbose_name="approve deletions at once"),
                ),
                (
                    "hash_key",
                    models.CharField(default=secrets.token_hex, editable=False, max_length=64),
                ),
            ],
            options={
                "verbose_name": "tenant",
                "verbose_name_plural": "tenants",
            },
        ),
        migrations.CreateModel(
            name="ErasureMark",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("person_hash", models.CharField(db_index=True, max_length=64)),
                ("erased_at", models.DateTimeField()),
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
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=100, verbose_name="name")),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("bot", "Bot"),
                            ("admin", "Tenant admin"),
                            ("compliance", "Compliance"),
                        ],
                        max_length=16,
                        verbose_name="role",
                    ),
                ),
                (
                    "prefix",
                    models.CharField(editable=False, max_length=16, verbose_name="key begins"),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "revoked_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="revoked"),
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
                "verbose_name": "API key",
                "verbose_name_plural": "API keys",
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("admin", "Tenant admin"),
                            ("compliance", "Compliance"),
                            ("viewer", "Viewer"),
                        ],
                        max_length=16,
                        verbose_name="role",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="account",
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
                "verbose_name": "member",
                "verbose_name_plural": "members",
                "constraints": [
                    models.UniqueConstraint(fields=("tenant", "user"), name="one_role_a_tenant")
                ],
            },
        ),
        migrations.CreateModel(
            name="EndUser",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("external_id", models.CharField(max_length=255, verbose_name="customer id")),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="first seen")),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
                (
                    "on_hold",
                    models.BooleanField(default=False, editable=False, verbose_name="legal hold"),
                ),
                ("erased_at", models.DateTimeField(editable=False, null=True)),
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
                "verbose_name": "customer",
                "verbose_name_plural": "customers",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("tenant", "external_id"), name="one_end_user_an_id"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="AuditEvent",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="time"),
                ),
                ("actor", models.CharField(max_length=200, verbose_name="actor")),
                ("action", models.CharField(max_length=64, verbose_name="action")),
                ("object_id", models.UUIDField(db_index=True, verbose_name="object")),
                ("end_user_id", models.UUIDField(null=True, verbose_name="customer")),
                ("details", models.JSONField(default=dict, verbose_name="details")),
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
                "verbose_name": "audit event",
                "verbose_name_plural": "audit trail",
                "indexes": [
                    models.Index(fields=["tenant", "-created_at"], name="audit_by_time"),
                    models.Index(
                        fields=["tenant", "action", "-created_at"], name="audit_by_action"
                    ),
                    models.Index(fields=["tenant", "actor", "-created_at"], name="audit_by_actor"),
                    models.Index(fields=["end_user_id", "-created_at"], name="audit_by_customer"),
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="auditevent",
            trigger=pgtrigger.compiler.Trigger(
                name="never_rewritten",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="d2f263e103707ace402c59f47738e711d4e5ecb2",
                    operation="UPDATE",
                    pgid="pgtrigger_never_rewritten_1ff4b",
                    table="tenants_auditevent",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="auditevent",
            trigger=pgtrigger.compiler.Trigger(
                name="deleted_on_purpose",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition="WHEN (current_setting('jide.deleting_logs', true) IS DISTINCT FROM 'on')",
                    func="RAISE EXCEPTION 'pgtrigger: Cannot delete rows from % table', TG_TABLE_NAME;",
                    hash="64d1af9294d86eff42a55d94cf71b7109d48b89a",
                    operation="DELETE",
                    pgid="pgtrigger_deleted_on_purpose_74198",
                    table="tenants_auditevent",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="apikey",
            constraint=models.UniqueConstraint(
                fields=("tenant", "prefix"), name="one_key_a_prefix"
            ),
        ),
    ]
