from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0003_owed_lines"),
    ]

    operations = [
        migrations.AddField(
            model_name="tenant",
            name="model_base_url",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="tenant",
            name="model_context_tokens",
            field=models.PositiveIntegerField(default=16000, editable=False),
        ),
        migrations.AddField(
            model_name="tenant",
            name="model_key",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="tenant",
            name="model_name",
            field=models.CharField(blank=True, editable=False, max_length=255),
        ),
        migrations.AddField(
            model_name="tenant",
            name="monthly_tokens",
            field=models.PositiveBigIntegerField(
                blank=True, null=True, verbose_name="model tokens a month"
            ),
        ),
    ]
