from decimal import Decimal

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import rooms.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Scenario",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.SlugField(max_length=80, unique=True)),
                (
                    "retired",
                    models.BooleanField(
                        default=False, help_text="Kept for the record, but not offered for new sessions."
                    ),
                ),
                ("shipped_digest", models.CharField(blank=True, editable=False, max_length=64)),
                ("source", models.TextField(help_text="Markdown with YAML frontmatter. Sessions keep their own copy.")),
            ],
            options={
                "ordering": ["slug"],
            },
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveSmallIntegerField()),
                ("name", models.CharField(max_length=80)),
                ("role", models.CharField(max_length=40)),
                ("kind", models.CharField(default="model", max_length=10)),
                ("side", models.CharField(blank=True, max_length=500)),
                ("persona", models.CharField(blank=True, max_length=80)),
                ("persona_version", models.PositiveIntegerField(null=True)),
                ("persona_prompt", models.TextField(blank=True)),
                ("model", models.CharField(max_length=500)),
                ("fallback", models.CharField(blank=True, max_length=500)),
                ("window", models.PositiveIntegerField(null=True)),
                ("failures", models.PositiveSmallIntegerField(default=0)),
                ("problem", models.TextField(blank=True)),
                ("retry_at", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.CreateModel(
            name="Room",
            fields=[
                ("id", models.UUIDField(default=rooms.models.new_id, primary_key=True, serialize=False)),
                ("title", models.CharField(max_length=500)),
                (
                    "visibility",
                    models.CharField(
                        choices=[("private", "Private"), ("team", "Team"), ("public", "Public")],
                        default="private",
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rooms",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("cached_tokens", models.PositiveBigIntegerField(default=0)),
                ("usd", models.DecimalField(decimal_places=8, default=Decimal("0"), max_digits=15, null=True)),
                ("estimated", models.BooleanField(default=False)),
                ("phase", models.CharField(max_length=20)),
                ("round", models.PositiveSmallIntegerField()),
                ("number", models.PositiveIntegerField()),
                ("reask", models.BooleanField(default=False)),
                ("provider", models.CharField(max_length=40)),
                ("model", models.CharField(max_length=500)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("answered", "Answered"),
                            ("failed", "Failed"),
                            ("abandoned", "Abandoned"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("started_at", models.DateTimeField(auto_now_add=True)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "seat",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="attempts", to="rooms.seat"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("cached_tokens", models.PositiveBigIntegerField(default=0)),
                ("usd", models.DecimalField(decimal_places=8, default=Decimal("0"), max_digits=15, null=True)),
                ("estimated", models.BooleanField(default=False)),
                ("id", models.UUIDField(default=rooms.models.new_id, primary_key=True, serialize=False)),
                ("position", models.PositiveIntegerField()),
                ("idempotency_key", models.CharField(blank=True, max_length=255)),
                ("request_digest", models.CharField(max_length=64)),
                ("published", models.BooleanField(default=False)),
                ("scenario", models.CharField(max_length=80)),
                ("scenario_source", models.TextField()),
                ("format", models.CharField(max_length=40)),
                ("topic", models.CharField(max_length=500)),
                ("brief", models.TextField(blank=True)),
                ("tone", models.TextField(blank=True)),
                ("rounds", models.PositiveSmallIntegerField()),
                ("max_words", models.PositiveIntegerField()),
                ("blind_first", models.BooleanField()),
                ("pauses_on_failure", models.BooleanField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("finished", "Finished"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("end_reason", models.CharField(blank=True, max_length=20)),
                ("verdict", models.CharField(blank=True, max_length=20)),
                ("result", models.TextField(blank=True)),
                ("outcome", models.JSONField(default=dict)),
                ("objections", models.JSONField(default=list)),
                ("last_seq", models.PositiveIntegerField(default=0)),
                ("wake_at", models.DateTimeField(db_index=True, null=True)),
                ("lease_token", models.UUIDField(null=True)),
                ("lease_until", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "room",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sessions", to="rooms.room"
                    ),
                ),
                (
                    "started_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="seat",
            name="session",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="seats", to="rooms.session"
            ),
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField(null=True)),
                ("kind", models.CharField(default="turn", max_length=10)),
                ("phase", models.CharField(max_length=20)),
                ("round", models.PositiveSmallIntegerField()),
                ("content", models.TextField()),
                ("marks", models.JSONField()),
                ("task", models.TextField()),
                ("seen", models.PositiveIntegerField()),
                ("small_model", models.BooleanField()),
                ("reasoning", models.TextField(blank=True)),
                ("cut", models.TextField(blank=True)),
                ("notes", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("attempt", models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, to="rooms.attempt")),
                (
                    "seat",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="messages", to="rooms.seat"
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="messages", to="rooms.session"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.PositiveIntegerField()),
                ("type", models.CharField(max_length=40)),
                ("data", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="events", to="rooms.session"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Control",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=20)),
                ("data", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="controls", to="rooms.session"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="attempt",
            name="session",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="attempts", to="rooms.session"
            ),
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("steers", models.BooleanField(default=False)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "room",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="rooms.room"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("room", "user"), name="one_membership_per_room")],
            },
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["status", "started_by"], name="rooms_sessi_status_d06aac_idx"),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(fields=("room", "position"), name="one_session_per_position"),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_key", ""), _negated=True),
                fields=("started_by", "idempotency_key"),
                name="one_session_per_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(fields=("session", "number"), name="one_message_per_number"),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(fields=("seat", "phase", "round"), name="one_message_per_turn"),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(fields=("session", "seq"), name="one_event_per_seq"),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(condition=models.Q(("state", "open")), fields=["provider"], name="open_attempts"),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(fields=("seat", "phase", "round", "number"), name="one_of_each_attempt"),
        ),
    ]
