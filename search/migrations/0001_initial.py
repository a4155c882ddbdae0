import uuid

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.db.models.functions.comparison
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
            name="Collection",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("live", models.BooleanField(default=False)),
                ("model", models.TextField()),
                ("identity", models.TextField()),
                ("pinned_against", models.TextField(blank=True)),
                ("partitions", models.PositiveIntegerField()),
                ("written", models.PositiveBigIntegerField(default=0)),
                ("deleted", models.PositiveBigIntegerField(default=0)),
                ("unflushed", models.PositiveIntegerField(default=0)),
                (
                    "unpurged",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                ("walk_owner", models.UUIDField(null=True)),
                ("walk_entry", models.BigIntegerField(default=0)),
                ("walk_left", models.PositiveBigIntegerField(default=0)),
                ("checked_at", models.DateTimeField(null=True)),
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
                    models.UniqueConstraint(
                        fields=("tenant", "live"), name="one_live_and_one_filling"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("memories", "Memories"),
                            ("messages", "Messages"),
                            ("documents", "Documents"),
                        ],
                        max_length=16,
                    ),
                ),
                ("item_id", models.UUIDField(db_index=True)),
                ("text", models.TextField()),
                ("label", models.TextField(blank=True)),
                (
                    "terms",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), size=None
                    ),
                ),
                ("length", models.IntegerField(default=0)),
                ("asks", models.BooleanField(default=False)),
                ("personal", models.BooleanField(default=False)),
                ("thread", models.UUIDField(null=True)),
                ("position", models.IntegerField(default=0)),
                ("created_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
                ("importance", models.FloatField(default=0.5)),
                ("touched_at", models.DateTimeField(null=True)),
                (
                    "end_user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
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
            ],
            options={
                "indexes": [
                    django.contrib.postgres.indexes.GinIndex(
                        fastupdate=False, fields=["terms"], name="entry_by_term"
                    ),
                    models.Index(fields=["end_user", "id"], name="entry_by_owner"),
                    models.Index(fields=["thread", "position"], name="entry_in_thread"),
                    models.Index(
                        django.db.models.functions.comparison.Coalesce("end_user", "tenant"),
                        models.F("source"),
                        models.F("created_at"),
                        name="entry_on_shelf",
                    ),
                ],
                "constraints": [
                    tenants.models.SameTenant("end_user", name="search_entry_end_user_tenant")
                ],
            },
        ),
        migrations.CreateModel(
            name="OutboxRow",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("entry_id", models.BigIntegerField(db_index=True)),
                ("bulk", models.BooleanField(default=False)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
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
                "indexes": [models.Index(fields=["tenant", "bulk", "id"], name="outbox_in_turn")],
            },
        ),
    ]
