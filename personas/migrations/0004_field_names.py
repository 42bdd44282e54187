from django.db import migrations, models


class Migration(migrations.Migration):
    """Only the fields' names change. Their columns stay."""

    dependencies = [("personas", "0003_total_seconds")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("persona", "shipped_digest", "file_digest"),
                migrations.AlterField(
                    "persona",
                    "file_digest",
                    models.CharField(blank=True, editable=False, max_length=64, db_column="shipped_digest"),
                ),
                migrations.RenameField("persona", "dropped", "from_home"),
                migrations.AlterField(
                    "persona", "from_home", models.BooleanField(default=False, editable=False, db_column="dropped")
                ),
            ]
        ),
    ]
