from importlib import import_module
from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def restore_triggers(_apps: Any, editor: Any) -> None:
    """SQLite alters a table by making it anew, which drops the triggers that feed the search index."""
    if editor.connection.vendor == "sqlite":
        for statement in import_module("artifacts.migrations.0002_search_index").CREATE["sqlite"][1:]:
            editor.execute(statement.replace("TRIGGER", "TRIGGER IF NOT EXISTS", 1), None)


class Migration(migrations.Migration):
    dependencies = [
        ("artifacts", "0004_erase_what_was_deleted"),
        ("rooms", "0013_decisions"),
    ]

    operations = [
        migrations.RunPython(migrations.RunPython.noop, restore_triggers),
        migrations.AddField(
            model_name="artifact",
            name="due_on",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="artifact",
            name="folded",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="artifact",
            name="remind_on",
            field=models.DateField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="artifact",
            name="revision",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="decision",
            name="conclusion",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="decision",
            name="position",
            field=models.CharField(blank=True, max_length=20),
        ),
        migrations.AddField(
            model_name="decision",
            name="remind_on",
            field=models.DateField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="decision",
            name="revisit_on",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="decision",
            name="supersedes",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="successors",
                to="artifacts.decision",
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="decision",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="artifacts.decision"
            ),
        ),
        migrations.AddField(
            model_name="page",
            name="adopted_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="page",
            name="former_keys",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="page",
            name="moved",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="page",
            name="moved_to",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="artifacts.page"
            ),
        ),
        migrations.AddField(
            model_name="page",
            name="room",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="pages", to="rooms.room"
            ),
        ),
        migrations.AddField(
            model_name="page",
            name="session",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="rooms.session"
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="remark",
            field=models.CharField(blank=True, max_length=250),
        ),
        migrations.AlterField(
            model_name="entry",
            name="kind",
            field=models.CharField(
                choices=[
                    ("decision", "Decision"),
                    ("room", "Room"),
                    ("topic", "Topic"),
                    ("brief", "Brief"),
                    ("outcome", "Outcome"),
                    ("message", "Message"),
                    ("task", "Task"),
                    ("wiki", "Wiki"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="entry",
            name="session",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="rooms.session"
            ),
        ),
        migrations.AlterField(
            model_name="revision",
            name="session",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="rooms.session"
            ),
        ),
        migrations.CreateModel(
            name="Mail",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("token", models.UUIDField(null=True)),
                ("failures", models.PositiveSmallIntegerField(default=0)),
                (
                    "notice",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="rooms.notice"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="TaskEdit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField()),
                ("by", models.CharField(blank=True, max_length=150)),
                ("changes", models.JSONField()),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="edits", to="artifacts.artifact"
                    ),
                ),
            ],
            options={
                "ordering": ["revision"],
            },
        ),
        migrations.RunPython(restore_triggers, migrations.RunPython.noop),
    ]
