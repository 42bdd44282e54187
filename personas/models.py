"""The database models of personas, providers, prices and local models."""

from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator, RegexValidator
from django.db import models, transaction
from django.urls import reverse
from django.utils import timezone
from pydantic import HttpUrl

from meetingroom.accounts.models import User
from meetingroom.lib.db.file_backed import RESERVED_SLUGS, FileBacked
from meetingroom.lib.secrets import EncryptedField
from personas.providers.types import LEAST_OUTPUT_LIMIT, Endpoint, Kind
from personas.providers.wire import kinds

LOCAL = "local"


class Avatar(models.Model):
    digest = models.CharField(max_length=64, primary_key=True)
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.digest


class Persona(FileBacked):
    FILE_FIELDS = ("name", "summary", "group", "tags", "prompt")

    # With dots, since a slug is a file's stem.
    slug = models.CharField(
        max_length=80,
        unique=True,
        validators=[
            RegexValidator(r"\A\w[\w.-]*\Z", "Use letters, digits, dots, dashes and underscores."),
            RegexValidator(rf"\A({'|'.join(RESERVED_SLUGS)})\Z", "That names a page.", inverse_match=True),
        ],
    )
    name = models.CharField(max_length=60)
    summary = models.CharField(max_length=200, blank=True)
    group = models.CharField(max_length=60, blank=True, help_text="A room can be cast at random from a group.")
    tags = models.JSONField(default=list, blank=True)
    prompt = models.TextField(help_text="Written to the model, in the second person. Sessions keep their own copy.")
    avatar = models.ForeignKey(Avatar, models.PROTECT, null=True, editable=False, related_name="+")
    version = models.PositiveIntegerField(default=1, editable=False)
    changed_at = models.DateTimeField(default=timezone.now, editable=False)
    proposed = models.BooleanField(default=False, editable=False)  # and so not offered, until an admin approves it
    public = models.BooleanField(default=False, editable=False)  # offered for download on the mirror
    author = models.ForeignKey(User, models.PROTECT, null=True, editable=False, related_name="+")

    class Meta:
        ordering = ["name", "slug"]

    def __str__(self) -> str:
        return self.name

    @transaction.atomic
    def save(self, *args: Any, **kwargs: Any) -> None:
        """Saves the persona, and keeps its earlier version if its name, prompt or avatar has changed.

        That is done here, so that the admin's form and an upgrade keep the versions too.
        """
        before = Persona.objects.select_for_update().filter(pk=self.pk, proposed=False).first() if self.pk else None
        if before and (before.name, before.prompt, before.avatar_id) != (self.name, self.prompt, self.avatar_id):
            kept = {name: getattr(before, name) for name in ("version", "name", "prompt", "avatar_id", "changed_at")}
            before.earlier.create(**kept)
            self.version, self.changed_at = before.version + 1, timezone.now()
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("persona", args=[self.slug])


class EarlierVersion(models.Model):
    persona = models.ForeignKey(Persona, models.CASCADE, related_name="earlier")
    version = models.PositiveIntegerField()
    name = models.CharField(max_length=60)
    prompt = models.TextField()
    avatar = models.ForeignKey(Avatar, models.PROTECT, null=True, related_name="+")
    changed_at = models.DateTimeField()

    class Meta:
        ordering = ["-version"]

    def __str__(self) -> str:
        return f"Version {self.version}"


def validate_base_url(url: str) -> None:
    try:
        parsed = HttpUrl(url if "://" in url else "")
    except ValueError:
        raise ValidationError("Give an http:// or https:// address, such as http://127.0.0.1:8080/v1.") from None
    if parsed.username or parsed.password:
        raise ValidationError("Leave the user name and password out of the address: it is shown in errors.")


class Provider(models.Model):
    name = models.CharField(
        max_length=40,
        unique=True,
        validators=[
            RegexValidator(
                r"\A[a-z0-9][a-z0-9_.-]*\Z", "Use lower-case letters, digits, dots, dashes and underscores."
            ),
            RegexValidator(rf"\A{LOCAL}\Z", f"{LOCAL!r} is taken by the built-in model.", inverse_match=True),
            RegexValidator(r"\Acli\Z", "'cli' is taken by the CLI agents.", inverse_match=True),
        ],
        help_text="Its models are named name:model. With a preset's name, it replaces that preset.",
    )
    kind = models.CharField(max_length=20, choices=kinds, default=Kind.OPENAI_COMPATIBLE.value)
    base_url = models.CharField("base URL", max_length=500, validators=[validate_base_url])
    encrypted_key = EncryptedField(blank=True, editable=False)
    key_variable = models.CharField(
        max_length=100,
        blank=True,
        help_text="Set from the command line. Where the server has this variable, it beats the stored key.",
    )
    encrypted_headers = EncryptedField(blank=True, editable=False)  # a JSON object
    header_variables = models.JSONField(default=dict, blank=True, editable=False)  # as `key_variable`, by header
    context = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(512)],
        help_text="Its models' window, in tokens. Leave empty to ask the provider.",
    )
    max_output_tokens = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(LEAST_OUTPUT_LIMIT)],
        help_text="The limit of a reply with its reasoning, for seats that name none. Leave empty to follow the model.",
    )
    concurrency = models.PositiveSmallIntegerField(
        default=Endpoint.concurrency, validators=[MinValueValidator(1)], help_text="Calls at once, over all sessions."
    )
    first_token_seconds = models.FloatField(default=Endpoint.first_token_seconds, validators=[MinValueValidator(0.1)])
    silence_seconds = models.FloatField(default=Endpoint.silence_seconds, validators=[MinValueValidator(0.1)])
    thinking_seconds = models.FloatField(default=Endpoint.thinking_seconds, validators=[MinValueValidator(0.1)])
    total_seconds = models.FloatField(default=Endpoint.total_seconds, validators=[MinValueValidator(0.1)])
    check_models = models.BooleanField(default=True, help_text="Refuse a model that the provider's list lacks.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


def _dollars(name: str, **options: Any) -> "models.DecimalField[Any, Any]":
    return models.DecimalField(name, max_digits=10, decimal_places=4, validators=[MinValueValidator(0)], **options)


class ModelPrice(models.Model):
    provider = models.ForeignKey(Provider, models.CASCADE, related_name="prices")
    model = models.CharField(max_length=200)
    input = _dollars("$ per million input tokens")
    output = _dollars("$ per million output tokens")
    cached_input = _dollars("$ per million cached tokens", null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["provider", "model"], name="one_price_per_model")]

    def __str__(self) -> str:
        return self.model


class LocalModel(models.Model):
    """An admin's permission for members to run, and so to download, this model on the server."""

    name = models.CharField(
        max_length=400, unique=True, help_text="What follows local: a Hugging Face repository, or a GGUF file's path."
    )

    def __str__(self) -> str:
        return f"{LOCAL}:{self.name}"
