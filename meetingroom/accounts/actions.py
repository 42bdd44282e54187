from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from meetingroom.accounts.models import Role, User
from meetingroom.accounts.signals import admin_saved
from meetingroom.lib.errors import Invalid, NotFound, unknown
from meetingroom.lib.locks import lock_until_commit


def first_admin() -> User | None:
    return User.objects.filter(role=Role.ADMIN, is_active=True).order_by("pk").first()


def user_named(name: str) -> User:
    active = User.objects.filter(is_active=True)
    if user := active.filter(username__iexact=name).first():
        return user
    raise Invalid(unknown("user", name, active.values_list("username", flat=True)))


def add_user(*, name: str, role: str, password: str | None) -> User:
    """With no password the user cannot log in, but can have API tokens."""
    user = User(username=name, role=role)
    user.set_password(password)
    with transaction.atomic():
        lock_until_commit("users")
        try:
            user.full_clean()
        except ValidationError as error:
            raise Invalid(error.messages[0], "name") from None
        try:
            if password is not None:
                validate_password(password, user)
        except ValidationError as error:
            raise Invalid(" ".join(error.messages), "password") from None
        save_user(user)
    return user


@transaction.atomic
def add_first_admin(*, name: str, password: str) -> User:
    lock_until_commit("users")
    if first_admin():
        raise NotFound
    return add_user(name=name, role=Role.ADMIN, password=password)


@transaction.atomic
def save_user(user: User) -> None:
    user.save()
    if user.is_admin:
        admin_saved.send(User, user=user)
