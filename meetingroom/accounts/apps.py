from typing import Any

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "meetingroom.accounts"

    def ready(self) -> None:
        from allauth.account.signals import password_changed, password_reset, password_set
        from allauth.mfa.signals import authenticator_added, authenticator_removed
        from allauth.socialaccount.signals import social_account_added, social_account_removed

        for signal in (password_changed, password_reset, password_set):
            signal.connect(_audit_password)
        authenticator_added.connect(_audit_second_factor)
        authenticator_removed.connect(_audit_second_factor)
        social_account_added.connect(_audit_connection)
        social_account_removed.connect(_audit_connection)


def _audit_password(*, user: Any, **_: object) -> None:
    from meetingroom.accounts.audit import Topic, audit

    audit(user, Topic.KEYS, f"Chose a new password for {user}.")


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
