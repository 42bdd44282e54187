from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("rooms", "0003_reasoning"),
    ]

    operations = [
        migrations.AddField(
            model_name="room",
            name="unpublished_visibility",
            field=models.CharField(
                choices=[("private", "Private"), ("team", "Team"), ("public", "Public")],
                default="private",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="waiter",
            name="holds",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="waiter",
            name="member",
            field=models.BigIntegerField(null=True),
        ),
    ]
