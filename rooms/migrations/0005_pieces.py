"""The first of three steps. PostgreSQL cannot alter a table in the transaction that changes its rows."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("rooms", "0004_fair_shares")]

    operations = [
        migrations.CreateModel(
            name="Piece",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.BinaryField()),
                ("packed", models.BinaryField()),
                (
                    "room",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="rooms.room"
                    ),
                ),
            ],
            options={"indexes": [models.Index(fields=["room", "digest"], name="pieces_by_digest")]},
        ),
        migrations.AddField(
            model_name="sent", name="top", field=models.BinaryField(default=b""), preserve_default=False
        ),
        # So that the way back can add them to rows that exist.
        migrations.AlterField(
            model_name="sent",
            name="seat",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="rooms.seat"
            ),
        ),
        migrations.AlterField(model_name="sent", name="keeps", field=models.PositiveIntegerField(null=True)),
        migrations.AlterField(model_name="sent", name="adds", field=models.JSONField(null=True)),
    ]
