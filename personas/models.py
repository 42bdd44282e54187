from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator, RegexValidator
from django.db import models
from pydantic import HttpUrl

from meetingroom.lib.secrets import EncryptedField
from meetingroom.lib.shipped import Shipped
from personas.providers.types import Endpoint, Kind

LOCAL = "local"


class Persona(Shipped):
    SHIPPED_FIELDS = ("name", "summary", "group", "tags", "prompt")

    name = models.CharField(max_length=60)
    summary = models.CharField(max_length=200, blank=True)
    group = models.CharField(max_length=60, blank=True)
    tags = models.JSONField(default=list, blank=True)
    prompt = models.TextField(help_text="Written to the model, in the second person. Sessions keep their own copy.")
    version = models.PositiveIntegerField(default=1, editable=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        if Persona.objects.filter(pk=self.pk).exclude(name=self.name, prompt=self.prompt).exists():
            self.version += 1
        super().save(*args, **kwargs)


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
    kind = models.CharField(
        max_length=20, choices=[(kind.value, kind.value) for kind in Kind], default=Kind.OPENAI_COMPATIBLE.value
    )
    base_url = models.CharField("base URL", max_length=500, validators=[validate_base_url])
    encrypted_key = EncryptedField(blank=True, editable=False)
    key_variable = models.CharField(
        max_length=100,
        blank=True,
        help_text="Set from the command line. Where the server has this variable, it beats the stored key.",
    )
    context = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(512)],
        help_text="Its models' window, in tokens. Leave empty to ask the provider.",
    )
    concurrency = models.PositiveSmallIntegerField(
        default=Endpoint.concurrency, validators=[MinValueValidator(1)], help_text="Calls at once, over all sessions."
    )
    first_token_seconds = models.FloatField(default=Endpoint.first_token_seconds, validators=[MinValueValidator(0.1)])
    silence_seconds = models.FloatField(default=Endpoint.silence_seconds, validators=[MinValueValidator(0.1)])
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
