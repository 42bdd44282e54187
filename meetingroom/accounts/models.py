from typing import ClassVar, Self
from uuid import uuid4

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.db.models.functions import Lower


class Role(models.TextChoices):
    ADMIN = "admin"
    MEMBER = "member"
    VIEWER = "viewer"


class User(AbstractBaseUser):
    """The role is the only source of rights: there are no groups or per-model permissions."""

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


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    hint = models.CharField("starts with", max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return f"{self.hint}…"


class Installation(models.Model):
    """One row, by which nodes can tell whether they share a database and a secret key."""

    identity = models.UUIDField(default=uuid4)
    secret_fingerprint = models.CharField(max_length=64)

    def __str__(self) -> str:
        return str(self.identity)
