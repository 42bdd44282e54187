"""The django-allauth adapters, for logins, second factors and OpenID Connect."""

from contextlib import suppress
from itertools import count
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp
from cryptography.fernet import InvalidToken
from django.db import transaction
from django.http import HttpRequest
from django.urls import reverse
from django.utils.text import slugify

from meetingroom.accounts import invitations
from meetingroom.accounts.models import IdentityProvider, User
from meetingroom.lib.errors import Conflict
from meetingroom.lib.links import absolute_url
from meetingroom.lib.secrets import decrypt, encrypt

INVITATION = "invitation"  # in the session of one who has opened such a link


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(
        self, request: HttpRequest, level: int, template: str = "", *args: object, **kwargs: object
    ) -> None:
        if "logged_" not in template:  # the page that follows already shows that
            super().add_message(request, level, template, *args, **kwargs)

    def is_reauthentication_required(self, *, app: str, **_: object) -> bool:
        """Exempts a user who has only an identity provider's login, and so nothing to enter again."""
        return bool(self.get_reauthentication_methods(self.request.user)) and super().is_reauthentication_required(
            app=app
        )

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("settings")

    def get_reset_password_from_key_url(self, key: str) -> str:
        user, _, token = key.partition("-")
        return absolute_url(self.request, reverse("account_reset_password_from_key", args=[user, token]))


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return decrypt(encrypted_text)
        except InvalidToken:
            raise Conflict(
                "Your second factor was stored under another secret key than this server has. "
                "An admin can turn it off, so that you can set it up again."
            ) from None


class SocialAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def list_apps(self, request: HttpRequest, provider: str | None = None, client_id: str | None = None) -> list[Any]:
        """Lists the identity providers from our own table. allauth's would store the secret in clear, and show it."""
        return [
            _app_of(row)
            for row in IdentityProvider.objects.all()
            if provider in (None, "openid_connect", row.slug) and client_id in (None, row.client_id)
        ]

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        sociallogin.email_addresses = []  # an address proves nothing here, so it neither joins accounts nor parts them

    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        return invitations.invitation_for(request.session.get(INVITATION, "")) is not None

    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Any:
        user = super().populate_user(request, sociallogin, data)
        sociallogin.wanted_name = data.get("username") or user.email.partition("@")[0] or data.get("name") or ""
        return user

    @transaction.atomic
    def save_user(self, request: HttpRequest, sociallogin: Any, form: object = None) -> Any:
        name, email = _free_name(str(sociallogin.wanted_name)), sociallogin.user.email
        sociallogin.user = invitations.accept(request.session.pop(INVITATION), name=name, password=None, email=email)
        sociallogin.save(request, connect=True)
        return sociallogin.user


def _app_of(row: IdentityProvider) -> Any:
    secret = ""
    with suppress(InvalidToken):  # stored under another secret key: logins through it fail, and the others go on
        secret = decrypt(row.encrypted_secret)
    settings = {"server_url": row.issuer.rstrip("/"), "oauth_pkce_enabled": True}
    names = {"provider": "openid_connect", "provider_id": row.slug, "name": row.name}
    return SocialApp(**names, client_id=row.client_id, secret=secret, settings=settings)


def _free_name(wanted: str) -> str:
    base = slugify(wanted.partition("@")[0].replace(".", " "), allow_unicode=True)[:60] or "member"
    names = (f"{base}{number}" if number > 1 else base for number in count(1))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())
