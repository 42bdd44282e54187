import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import personas.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="LocalModel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.CharField(
                        help_text="What follows local: a Hugging Face repository, or a GGUF file's path.",
                        max_length=400,
                        unique=True,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Persona",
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
                ("name", models.CharField(max_length=60)),
                ("summary", models.CharField(blank=True, max_length=200)),
                ("group", models.CharField(blank=True, max_length=60)),
                ("tags", models.JSONField(blank=True, default=list)),
                (
                    "prompt",
                    models.TextField(
                        help_text="Written to the model, in the second person. Sessions keep their own copy."
                    ),
                ),
                ("version", models.PositiveIntegerField(default=1, editable=False)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.CharField(
                        help_text="Its models are named name:model. With a preset's name, it replaces that preset.",
                        max_length=40,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z0-9][a-z0-9_.-]*\\Z",
                                "Use lower-case letters, digits, dots, dashes and underscores.",
                            ),
                            django.core.validators.RegexValidator(
                                "\\Alocal\\Z", "'local' is taken by the built-in model.", inverse_match=True
                            ),
                        ],
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("openai-compatible", "openai-compatible"),
                            ("openai-responses", "openai-responses"),
                            ("anthropic", "anthropic"),
                            ("ollama", "ollama"),
                        ],
                        default="openai-compatible",
                        max_length=20,
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        max_length=500, validators=[personas.models.validate_base_url], verbose_name="base URL"
                    ),
                ),
                ("encrypted_key", models.TextField(blank=True, editable=False)),
                (
                    "key_variable",
                    models.CharField(
                        blank=True,
                        help_text="Set from the command line. Where the server has this variable, it beats the stored key.",
                        max_length=100,
                    ),
                ),
                (
                    "context",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Its models' window, in tokens. Leave empty to ask the provider.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(512)],
                    ),
                ),
                (
                    "concurrency",
                    models.PositiveSmallIntegerField(
                        default=8,
                        help_text="Calls at once, over all sessions.",
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                (
                    "first_token_seconds",
                    models.FloatField(default=180, validators=[django.core.validators.MinValueValidator(0.1)]),
                ),
                (
                    "silence_seconds",
                    models.FloatField(default=60, validators=[django.core.validators.MinValueValidator(0.1)]),
                ),
                (
                    "check_models",
                    models.BooleanField(default=True, help_text="Refuse a model that the provider's list lacks."),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="ModelPrice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.CharField(max_length=200)),
                (
                    "input",
                    models.DecimalField(
                        decimal_places=4,
                        max_digits=10,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="$ per million input tokens",
                    ),
                ),
                (
                    "output",
                    models.DecimalField(
                        decimal_places=4,
                        max_digits=10,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="$ per million output tokens",
                    ),
                ),
                (
                    "cached_input",
                    models.DecimalField(
                        blank=True,
                        decimal_places=4,
                        max_digits=10,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="$ per million cached tokens",
                    ),
                ),
                (
                    "provider",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="prices", to="personas.provider"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("provider", "model"), name="one_price_per_model")],
            },
        ),
    ]
