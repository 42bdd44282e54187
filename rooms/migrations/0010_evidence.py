from typing import Any

from django.db import migrations, models


def number_the_steps(apps: Any, schema_editor: Any) -> None:
    steps, sessions = apps.get_model("rooms", "ToolStep").objects, apps.get_model("rooms", "Session").objects
    for session in list(steps.order_by().values_list("attempt__session", flat=True).distinct()):
        rows = list(steps.filter(attempt__session=session).order_by("pk").only("pk"))
        for number, row in enumerate(rows, 1):
            row.number = number
        steps.bulk_update(rows, ["number"], batch_size=200)
        sessions.filter(pk=session).update(evidence_count=len(rows))


class Migration(migrations.Migration):
    dependencies = [("rooms", "0009_search_engine")]

    operations = [
        migrations.AddField("seat", "check_first", models.BooleanField(default=False)),
        migrations.AddField("session", "evidence_count", models.PositiveIntegerField(default=0)),
        migrations.AddField("toolstep", "number", models.PositiveIntegerField(default=0)),
        migrations.AddField("toolstep", "source", models.CharField(blank=True, max_length=2083)),
        migrations.RunPython(number_the_steps, migrations.RunPython.noop),
    ]
