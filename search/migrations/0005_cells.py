from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0004_later_words"),
    ]

    operations = [
        migrations.AddField(
            model_name="collection",
            name="cells",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="collection",
            name="surveyed",
            field=models.PositiveBigIntegerField(default=0),
        ),
    ]
