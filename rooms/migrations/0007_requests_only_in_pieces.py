from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("rooms", "0006_requests_into_pieces")]
    operations = [migrations.RemoveField(model_name="sent", name=name) for name in ("seat", "keeps", "adds")]
