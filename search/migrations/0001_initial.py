import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.db.models.functions.comparison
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
                ("thread", models.UUIDField(null=True)),
                ("position", models.IntegerField(default=0)),
                ("created_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
                ("importance", models.FloatField(default=0.5)),
                ("touched_at", models.DateTimeField(null=True)),
                (
                    "end_user",
                    models.ForeignKey(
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
    ]
