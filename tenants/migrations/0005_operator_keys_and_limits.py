import uuid
from typing import Any

import django.core.validators
from django.core.management import call_command
from django.db import migrations, models


def create_cache_table(apps: Any, schema_editor: Any) -> None:
    """For the spent codes and failed attempts of second factors."""
    call_command("createcachetable", "django_cache", verbosity=0)


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0004_own_model_and_monthly_tokens"),
    ]

    operations = [
        migrations.RunPython(create_cache_table, migrations.RunPython.noop),
        migrations.AddField(
            model_name="tenant",
            name="requests_per_second",
            field=models.PositiveIntegerField(
                blank=True,
                null=True,
                validators=[django.core.validators.MinValueValidator(1)],
                verbose_name="requests a second",
            ),
        ),
        migrations.AddField(
            model_name="tenant",
            name="require_second_factor",
            field=models.BooleanField(default=False, verbose_name="require a second factor"),
        ),
        migrations.CreateModel(
            name="OperatorKey",
            fields=[
                ("name", models.CharField(blank=True, max_length=100, verbose_name="name")),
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
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("created_by", models.CharField(editable=False, max_length=200)),
                ("revoked_by", models.CharField(blank=True, editable=False, max_length=200)),
            ],
            options={
                "verbose_name": "operator key",
                "verbose_name_plural": "operator keys",
                "constraints": [
                    models.UniqueConstraint(fields=("prefix",), name="one_operator_key_a_prefix")
                ],
            },
        ),
    ]
