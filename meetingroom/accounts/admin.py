from typing import Any

from allauth.account import admin as _registers_addresses  # noqa: F401
from allauth.account.models import EmailAddress
from allauth.mfa import admin as _registers_authenticators  # noqa: F401
from allauth.mfa.models import Authenticator
from allauth.socialaccount import admin as _registers_connections  # noqa: F401
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django import forms
from django.contrib import admin, messages
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.admin import UserAdmin as BaseUserAdmin
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.views.generic import RedirectView

from meetingroom.accounts.actions import change_user, refuse_to_lose_the_last_admin, save_user
from meetingroom.accounts.audit import AuditedAdmin, Topic, audit
from meetingroom.accounts.models import ApiToken, IdentityProvider, Role, User
from meetingroom.accounts.tokens import revoke_after_a_reset, revoke_token
from meetingroom.lib.admin import CheckedAdmin, SecretField
from meetingroom.lib.errors import Invalid
from meetingroom.lib.links import absolute_url

# Several of these would show secrets.
admin.site.unregister([Group, EmailAddress, Authenticator, SocialAccount, SocialApp, SocialToken])
# The admin's own form would say nothing of tokens, and leave nothing in the audit log.
admin.site.password_change = RedirectView.as_view(pattern_name="account_change_password")  # type: ignore[method-assign,assignment]


class UserChangeForm(auth_forms.UserChangeForm[User]):
    def clean(self) -> dict[str, Any] | None:
        try:
            if not (self.cleaned_data.get("role") == Role.ADMIN and self.cleaned_data.get("is_active")):
                refuse_to_lose_the_last_admin(self.instance)
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None
        return super().clean()


class TokenInline(admin.StackedInline[ApiToken, User]):
    model = ApiToken
    readonly_fields = ("name", "scope", "created_at", "expires_at", "last_used_at")
    fields = [readonly_fields]

    def has_add_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return False


def _changing(description: str, **changes: Any) -> Any:
    @admin.action(description=description)
    def action(_: object, request: Any, users: QuerySet[User]) -> None:
        for user in users:
            try:
                if told := change_user(user, by=request.user, **changes):
                    messages.success(request, told)
            except Invalid as error:
                messages.error(request, str(error))

    action.__name__ = description.lower().replace(" ", "_")
    return action


@admin.register(User)
class UserAdmin(CheckedAdmin, BaseUserAdmin[Any]):
    form = UserChangeForm
    fieldsets = [(None, {"fields": ["username", "password", "email", "role", "is_active"]})]
    add_fieldsets = [(None, {"fields": ["username", "role", "password1", "password2"]})]
    inlines = [TokenInline]
    list_display = ["username", "email", "role", "is_active", "last_login"]
    list_filter = ["role", "is_active"]
    search_fields = ["username", "email"]
    filter_horizontal = []
    actions = [
        _changing("Deactivate", is_active=False),
        _changing("Reactivate", is_active=True),
        *(_changing(f"Make {role}s", role=role) for role in Role),
    ]

    def save_model(self, request: Any, obj: User, form: Any, change: bool) -> None:
        if told := save_user(obj, by=request.user):
            messages.success(request, told)

    def save_formset(self, request: Any, form: Any, formset: Any, change: bool) -> None:
        formset.save(commit=False)
        for token in formset.deleted_objects:
            revoke_token(token, by=request.user)

    def log_change(self, request: Any, obj: User, message: Any) -> Any:
        if request.resolver_match.url_name == "auth_user_password_change":
            audit(request.user, Topic.KEYS, f"Set the password of {obj}.")
            if word := revoke_after_a_reset(obj, by=request.user):
                messages.warning(request, word)
        return super().log_change(request, obj, message)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        # Deactivate instead. The confirmation page would also list the user's private rooms.
        return False


class IdentityProviderForm(forms.ModelForm[IdentityProvider]):
    secret = SecretField("Client secret")

    def clean(self) -> dict[str, Any] | None:
        if secret := self.cleaned_data.get("secret"):
            self.instance.encrypted_secret = secret
        elif "issuer" in self.changed_data and self.instance.encrypted_secret:
            self.add_error("secret", "Enter the secret again, since the address has changed.")
        return super().clean()


@admin.register(IdentityProvider)
class IdentityProviderAdmin(AuditedAdmin, CheckedAdmin, admin.ModelAdmin[IdentityProvider]):
    audit_topic = Topic.PROVIDERS
    form = IdentityProviderForm
    list_display = ["name", "issuer"]

    def get_fieldsets(self, request: HttpRequest, obj: IdentityProvider | None = None) -> Any:
        back = absolute_url(request, reverse("openid_connect_callback", args=[obj.slug if obj else "SLUG"]))
        fields = ["name", "slug", "issuer", "client_id", "secret"]
        return [(None, {"fields": fields, "description": f"Register this redirect address with the provider: {back}"})]

    def get_readonly_fields(self, request: HttpRequest, obj: IdentityProvider | None = None) -> list[str]:
        return ["slug"] if obj else []

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[IdentityProvider]) -> None:
        for provider in queryset:
            self.delete_model(request, provider)

    def delete_model(self, request: HttpRequest, obj: IdentityProvider) -> None:
        SocialAccount.objects.filter(provider=obj.slug).delete()  # or a later provider of that slug would inherit them
        super().delete_model(request, obj)
