import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rooms", "0012_standing"),
    ]

    operations = [
        migrations.AddField(
            model_name="notice",
            name="path",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="notice",
            name="text",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="session",
            name="decision",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="session",
            name="knows_of",
            field=models.JSONField(default=list),
        ),
        migrations.AlterField(
            model_name="notice",
            name="kind",
            field=models.CharField(
                choices=[
                    ("turn", "Your turn"),
                    ("paused", "Paused"),
                    ("stalled", "Gone quiet"),
                    ("finished", "Finished"),
                    ("assigned", "Assigned to you"),
                    ("due", "Due"),
                    ("revisit", "Time to revisit"),
                    ("superseded", "Superseded"),
                    ("removed", "Removed"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="notice",
            name="session",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="notices", to="rooms.session"
            ),
        ),
    ]
