from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("tenants", "0001_initial")]

    operations = [
        migrations.RunSQL(
            "ALTER TABLE tenants_ratewindow SET UNLOGGED",
            "ALTER TABLE tenants_ratewindow SET LOGGED",
        )
    ]
