import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import meetingroom.lib.secrets


class Migration(migrations.Migration):
    dependencies = [
        ("artifacts", "0007_decisions_lead"),
        ("rooms", "0014_pictures"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Forge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(help_text="It is part of its webhook's address.", unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("github", "GitHub"), ("gitlab", "GitLab"), ("gitea", "Gitea or Forgejo")],
                        max_length=10,
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        max_length=500,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^https?://[^\\s/@?#]+(/[^\\s?#]*)?\\Z",
                                "Give its home page, such as https://github.com",
                            )
                        ],
                        verbose_name="home page",
                    ),
                ),
                ("token_variable", models.CharField(blank=True, editable=False, max_length=100)),
                ("encrypted_token", meetingroom.lib.secrets.EncryptedField(blank=True, editable=False)),
                ("encrypted_secret", meetingroom.lib.secrets.EncryptedField(blank=True, editable=False)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Repository",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.CharField(
                        help_text="Such as acme/shop.",
                        max_length=300,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^\\w[\\w.+-]*(/\\.?[\\w-][\\w.+-]*)+\\Z", "Write it as owner/name."
                            )
                        ],
                    ),
                ),
                ("scenario", models.CharField(default="code-review", max_length=80)),
                (
                    "model",
                    models.CharField(
                        blank=True, help_text="For seats that name none. Or the team's default.", max_length=500
                    ),
                ),
                ("for_the_team", models.BooleanField(default=False, help_text="Everyone who can log in is a reader.")),
                ("posts", models.BooleanField(default=True, verbose_name="post reviews")),
                (
                    "forge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="repositories", to="artifacts.forge"
                    ),
                ),
                (
                    "payer",
                    models.ForeignKey(
                        help_text="Pays for reviews, and owns their rooms.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "readers",
                    models.ManyToManyField(
                        blank=True,
                        help_text="They can read all of its code.",
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "repositories",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="PullRequest",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("token", models.UUIDField(null=True)),
                ("number", models.PositiveIntegerField()),
                ("title", models.CharField(blank=True, max_length=500)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("new", "Being fetched"),
                            ("draft", "Waits: a draft"),
                            ("stranger", "Waits: its author cannot push"),
                            ("running", "Being reviewed"),
                            ("reviewed", "Reviewed"),
                            ("failed", "Failed"),
                            ("closed", "Closed"),
                        ],
                        default="new",
                        max_length=10,
                    ),
                ),
                ("problem", models.TextField(blank=True)),
                ("head", models.CharField(blank=True, max_length=64)),
                ("asked_for", models.CharField(blank=True, max_length=64)),
                ("is_asked_for", models.BooleanField(default=False)),
                ("facts", models.JSONField(default=dict)),
                ("began_after", models.TextField(blank=True)),
                ("calls", models.PositiveIntegerField(default=0)),
                ("failures", models.PositiveSmallIntegerField(default=0)),
                ("changed_at", models.DateTimeField(auto_now_add=True)),
                (
                    "room",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="rooms.room"
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="rooms.session"
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pull_requests",
                        to="artifacts.repository",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="repository",
            constraint=models.UniqueConstraint(fields=("forge", "name"), name="one_row_per_repository"),
        ),
        migrations.AddConstraint(
            model_name="pullrequest",
            constraint=models.UniqueConstraint(fields=("repository", "number"), name="one_row_per_pull_request"),
        ),
    ]
