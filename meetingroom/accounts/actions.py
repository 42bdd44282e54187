"""Adds and changes users, and resets their passwords and second factors, with entries in the audit log."""

from collections.abc import Iterator

from allauth.account.forms import default_token_generator
from allauth.account.models import EmailAddress
from allauth.account.utils import user_pk_to_url_str
from allauth.mfa.models import Authenticator
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.models import Session as Login
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from meetingroom.accounts.audit import Topic, add_to_history, audit
from meetingroom.accounts.models import Role, User
from meetingroom.accounts.signals import admin_saved, user_deactivated
from meetingroom.lib.db.locks import lock_until_commit
from meetingroom.lib.errors import Invalid, NotFound, unknown


def first_admin() -> User | None:
    return User.objects.filter(role=Role.ADMIN, is_active=True).order_by("pk").first()


def user_named(name: str) -> User:
    active = User.objects.filter(is_active=True)
    if user := active.filter(username__iexact=name).first():
        return user
    raise Invalid(unknown("user", name, active.values_list("username", flat=True)))


def add_user(*, name: str, role: str, password: str | None, email: str = "", by: User | None = None) -> User:
    """Validates and creates a user. With no password the user cannot log in, but can have API tokens."""
    user = User(username=name, role=role, email=email)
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
        save_user(user, by=by)
    return user


@transaction.atomic
def add_first_admin(*, name: str, password: str, email: str = "") -> User:
    lock_until_commit("users")
    if first_admin():
        raise NotFound
    return add_user(name=name, role=Role.ADMIN, password=password, email=email)


@transaction.atomic
def save_user(user: User, *, by: User | None) -> str:
    """Saves and audits a user. If that deactivates them, returns what it ended, in words."""
    lock_until_commit("users")
    before = User.objects.filter(pk=user.pk).first()
    if before and before.is_admin and not user.is_admin:
        refuse_to_lose_the_last_admin(user)
    user.save()
    if before is None:
        audit(by, Topic.USERS, f"Added {user} as {user.role}.")
    else:
        for change in _changes(before, user):
            audit(by, Topic.USERS, change)
    told = []
    if before and before.is_active and not user.is_active:
        _end_logins_and_tokens(user)
        told = [f"Deactivated {user}, logged them out and revoked their API tokens."]
        told += [str(said) for _, said in user_deactivated.send(User, user=user, by=by) if said]
    if user.is_admin:
        admin_saved.send(User, user=user)
    return " ".join(told)


@transaction.atomic
def change_user(user: User, *, by: User, role: str | None = None, is_active: bool | None = None) -> str:
    lock_until_commit("users")
    user.refresh_from_db()
    user.role, user.is_active = role or user.role, user.is_active if is_active is None else is_active
    told = save_user(user, by=by)
    add_to_history(by, user, f"Now {user.role}, and {'active' if user.is_active else 'deactivated'}.")
    return told


def refuse_to_lose_the_last_admin(user: User) -> None:
    if not User.objects.filter(role=Role.ADMIN, is_active=True).exclude(pk=user.pk).exists():
        raise Invalid(f"{user} is the only admin. Make someone else an admin first.")


def password_reset_path(user: User, *, by: User | None) -> str:
    """Returns the path of a reset link, for an admin to pass on. It works once, within `PASSWORD_RESET_TIMEOUT`."""
    audit(by, Topic.KEYS, f"Made a link that resets the password of {user}.")
    key = default_token_generator.make_token(user)
    return reverse("account_reset_password_from_key", args=[user_pk_to_url_str(user), key])


@transaction.atomic
def remove_second_factor(user: User, *, by: User | None) -> None:
    if Authenticator.objects.filter(user=user).delete()[0]:
        audit(by, Topic.KEYS, f"Turned two-factor login off for {user}.")


def _end_logins_and_tokens(user: User) -> None:
    """Deletes the user's logins and API tokens, or a stolen one would work again on reactivation."""
    user.api_tokens.all().delete()
    logins = Login.objects.filter(expire_date__gt=timezone.now())
    Login.objects.filter(
        pk__in=[each.pk for each in logins if each.get_decoded().get(SESSION_KEY) == str(user.pk)]
    ).delete()


def _changes(before: User, user: User) -> Iterator[str]:
    if before.username != user.username:
        yield f"Renamed {before} to {user}."
    if before.role != user.role:
        yield f"Changed the role of {user} from {before.role} to {user.role}."
    if before.is_active != user.is_active:
        yield f"{'Reactivated' if user.is_active else 'Deactivated'} {user}."
    if before.email != user.email:
        yield f"Changed the e-mail address of {user}."


def change_email(user: User, email: str) -> None:
    user.email = email.lower()
    save_user(user, by=user)
    EmailAddress.objects.filter(user=user).delete()  # allauth's copy, to which it would go on sending
