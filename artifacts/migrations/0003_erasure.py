from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("artifacts", "0002_search_index")]
    operations = [
        migrations.CreateModel(
            name="Erasure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("token", models.UUIDField(null=True)),
                ("rooms", models.PositiveIntegerField(default=0)),
            ],
            options={"abstract": False},
        )
    ]
