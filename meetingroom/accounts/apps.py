"""Connects django-allauth's signals to the audit log, and to the revoking of API tokens."""

from typing import Any

from django.apps import AppConfig
from django.contrib import messages
from django.http import HttpRequest


class AccountsConfig(AppConfig):
    name = "meetingroom.accounts"

    def ready(self) -> None:
        from allauth.account.signals import password_changed, password_reset, password_set
        from allauth.mfa.signals import authenticator_added, authenticator_removed
        from allauth.socialaccount.signals import social_account_added, social_account_removed

        for signal in (password_changed, password_reset, password_set):
            signal.connect(_audit_password)
        password_reset.connect(_revoke_tokens)
        password_changed.connect(_warn_of_tokens)
        password_reset.connect(_lift_the_lock)
        password_set.connect(_warn_of_tokens)
        authenticator_added.connect(_audit_second_factor)
        authenticator_removed.connect(_audit_second_factor)
        social_account_added.connect(_audit_connection)
        social_account_removed.connect(_audit_connection)


def _audit_password(*, user: Any, **_: object) -> None:
    from meetingroom.accounts.audit import Topic, audit

    audit(user, Topic.KEYS, f"Chose a new password for {user}.")


def _revoke_tokens(*, request: HttpRequest, user: Any, **_: object) -> None:
    from meetingroom.accounts.tokens import revoke_after_a_reset

    if notice := revoke_after_a_reset(user, by=user):
        messages.warning(request, notice)


def _lift_the_lock(*, request: HttpRequest, user: Any, **_: object) -> None:
    """Forgets the wrong passwords. allauth does so only for addresses, and we log in by name."""
    from allauth.account.adapter import get_adapter

    get_adapter(request)._delete_login_attempts_cached_email(request, username=user.username)


def _warn_of_tokens(*, request: HttpRequest, user: Any, **_: object) -> None:
    from meetingroom.accounts.tokens import password_change_warning

    if notice := password_change_warning(user):
        messages.warning(request, notice)


def _audit_second_factor(*, user: Any, authenticator: Any, **_: object) -> None:
    from meetingroom.accounts.audit import Topic, audit

    if authenticator.type == "totp":
        audit(user, Topic.KEYS, f"Turned two-factor login {'on' if authenticator.pk else 'off'} for {user}.")


def _audit_connection(*, sociallogin: Any = None, socialaccount: Any = None, **_: object) -> None:
    from meetingroom.accounts.audit import Topic, audit

    account = socialaccount or sociallogin.account
    audit(
        account.user,
        Topic.KEYS,
        f"{'Connected' if sociallogin else 'Disconnected'} a login through {account.provider}.",
    )
