from django.db import migrations, models


class Migration(migrations.Migration):
    """Only the fields' names change. Their columns stay."""

    dependencies = [("rooms", "0007_requests_only_in_pieces")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("session", "backstage", "internal"),
                migrations.AlterField("session", "internal", models.BooleanField(default=False, db_column="backstage")),
                migrations.RenameField("scenario", "shipped_digest", "file_digest"),
                migrations.AlterField(
                    "scenario",
                    "file_digest",
                    models.CharField(blank=True, editable=False, max_length=64, db_column="shipped_digest"),
                ),
                migrations.RenameField("scenario", "dropped", "from_home"),
                migrations.AlterField(
                    "scenario", "from_home", models.BooleanField(default=False, editable=False, db_column="dropped")
                ),
            ]
        ),
    ]
