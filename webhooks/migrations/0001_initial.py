import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import tenants.models
import tenants.models.base


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0003_owed_lines"),
    ]

    operations = [
        migrations.CreateModel(
            name="Announced",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("tenants.auditevent",),
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("url", models.TextField(verbose_name="address")),
                (
                    "events",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64), size=None, verbose_name="events"
                    ),
                ),
                ("sealed_secret", models.TextField(editable=False)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("failures", models.PositiveIntegerField(default=0)),
                ("resting_until", models.DateTimeField(default=django.utils.timezone.now)),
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
                "verbose_name": "webhook",
                "verbose_name_plural": "webhooks",
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("event", models.CharField(max_length=64, verbose_name="event")),
                ("object_id", models.UUIDField(verbose_name="object")),
                ("end_user_id", models.UUIDField(null=True)),
                ("created_at", models.DateTimeField(verbose_name="time")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("delivered", "Delivered"),
                            ("failed", "Failed"),
                        ],
                        db_default="pending",
                        max_length=16,
                        verbose_name="status",
                    ),
                ),
                (
                    "owed_since",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                (
                    "due_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                ("attempts", models.PositiveIntegerField(db_default=0, verbose_name="attempts")),
                (
                    "error",
                    models.CharField(
                        blank=True, db_default="", max_length=500, verbose_name="last error"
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
                    "webhook",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="webhooks.webhook",
                    ),
                ),
            ],
            options={
                "verbose_name": "delivery",
                "verbose_name_plural": "deliveries",
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="announced",
            trigger=pgtrigger.compiler.Trigger(
                name="owe_deliveries",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="\n                    INSERT INTO webhooks_delivery\n                        (id, tenant_id, webhook_id, event, object_id, end_user_id, created_at)\n                    SELECT gen_random_uuid(), w.tenant_id, w.id, event,\n                        h.object_id, h.end_user_id, h.created_at\n                    FROM happened h\n                    CROSS JOIN replace(h.action, 'deletion.completed', 'erasure.completed') event\n                    JOIN webhooks_webhook w ON w.tenant_id = h.tenant_id AND event = ANY(w.events)\n                    FOR KEY SHARE OF w;\n                    RETURN NULL;\n                ",
                    hash="eb60ff16c763c07cff0b0b8188dcf61863030939",
                    level="STATEMENT",
                    operation="INSERT",
                    pgid="pgtrigger_owe_deliveries_d280a",
                    referencing="REFERENCING NEW TABLE AS happened ",
                    table="tenants_auditevent",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["tenant", "-created_at"], name="delivery_by_time"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(fields=["webhook", "-created_at"], name="delivery_by_webhook"),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("status", "pending")),
                fields=["webhook", "due_at", "created_at"],
                name="delivery_due",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("status", "failed")), fields=["tenant"], name="delivery_failed"
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=tenants.models.SameTenant(
                "webhook", name="webhooks_delivery_webhook_tenant"
            ),
        ),
    ]
