"""The database models of users, API tokens, invitations, identity providers and the audit log."""

from typing import ClassVar, Self
from uuid import uuid4

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.validators import URLValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from meetingroom.lib.secrets import EncryptedField


class Role(models.TextChoices):
    ADMIN = "admin"
    MEMBER = "member"
    VIEWER = "viewer"


class User(AbstractBaseUser):
    """An account. Its role is the only source of rights: there are no groups or per-model permissions."""

    username = models.CharField("name", max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    email = models.EmailField(blank=True)
    role = models.CharField(
        max_length=10,
        choices=Role,
        default=Role.MEMBER,
        help_text="Viewers only read. Members also start rooms. Admins also manage users, providers and registries.",
    )
    is_active = models.BooleanField("active", default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()
    USERNAME_FIELD = "username"

    class Meta:
        constraints = [
            # Logging in ignores case.
            models.UniqueConstraint(
                Lower("username"), name="one_user_per_name", violation_error_message="That name is taken."
            )
        ]

    @property
    def is_admin(self) -> bool:
        return self.is_active and self.role == Role.ADMIN

    @property
    def can_write(self) -> bool:
        return self.is_active and self.role != Role.VIEWER

    # What Django's admin asks of a user.
    is_staff = is_admin

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_admin

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_admin


class Scope(models.TextChoices):
    """What an API token may be used for."""

    FULL = "full", "Full"
    READ = "read", "Read-only"
    THREADS = "threads", "Web threads only"


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=60, blank=True)
    scope = models.CharField(max_length=10, choices=Scope, default=Scope.FULL)
    hint = models.CharField("starts with", max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return f"{self.hint}…"

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Invitation(models.Model):
    """A link that makes one account. It is deleted when it is used."""

    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=10, choices=Role)
    note = models.CharField(max_length=100, blank=True)  # whom it is for
    made_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.note or 'someone'}, as {self.role}"


class IdentityProvider(models.Model):
    """An OpenID Connect provider."""

    name = models.CharField(max_length=40, help_text="Shown on the login page.")
    slug = models.SlugField(max_length=40, unique=True, help_text="Part of the redirect address. It cannot change.")
    issuer = models.CharField(
        max_length=300,
        validators=[URLValidator(["https", "http"])],
        help_text="The address under which /.well-known/openid-configuration is found.",
    )
    client_id = models.CharField("client ID", max_length=191)
    encrypted_secret = EncryptedField(blank=True, editable=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class AuditEntry(models.Model):
    """An entry of the audit log. It names a room only by its id, since admins read it, and may not read the room."""

    class Topic(models.TextChoices):
        SHARING = "sharing"
        PUBLISHING = "publishing"
        USERS = "users"
        KEYS = "keys"
        PROVIDERS = "providers"

    at = models.DateTimeField(auto_now_add=True)
    actor = models.CharField(max_length=150, blank=True)  # empty for the command line
    topic = models.CharField(max_length=20, choices=Topic)
    text = models.TextField()
    room = models.UUIDField(null=True)

    class Meta:
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return self.text


class Installation(models.Model):
    """One row, by which nodes can tell whether they share a database and a secret key."""

    identity = models.UUIDField(default=uuid4)
    secret_fingerprint = models.CharField(max_length=64)

    def __str__(self) -> str:
        return str(self.identity)
