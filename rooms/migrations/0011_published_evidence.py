from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("rooms", "0010_evidence")]

    operations = [migrations.AddField("session", "published_evidence", models.JSONField(default=list))]
