import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rooms", "0013_decisions"),
    ]

    operations = [
        migrations.AddField(
            model_name="session",
            name="published_pictures",
            field=models.JSONField(default=list),
        ),
        migrations.CreateModel(
            name="Picture",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("line", models.PositiveIntegerField()),
                ("media_type", models.CharField(max_length=20)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("size", models.PositiveIntegerField()),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="pictures", to="rooms.roomfile"
                    ),
                ),
                ("data", models.BinaryField()),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
    ]
