from typing import Any

from allauth.account import admin as _registers_addresses  # noqa: F401
from allauth.account.models import EmailAddress
from django import forms
from django.contrib import admin
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.admin import UserAdmin as BaseUserAdmin
from django.contrib.auth.models import Group
from django.http import HttpRequest

from meetingroom.accounts.actions import save_user
from meetingroom.accounts.models import ApiToken, Role, User

admin.site.unregister([Group, EmailAddress])


class UserChangeForm(auth_forms.UserChangeForm[User]):
    def clean(self) -> dict[str, Any] | None:
        stays_admin = self.cleaned_data.get("role") == Role.ADMIN and self.cleaned_data.get("is_active")
        others = User.objects.filter(role=Role.ADMIN, is_active=True).exclude(pk=self.instance.pk)
        if not stays_admin and not others.exists():
            raise forms.ValidationError("This is the only admin. Make someone else an admin first.")
        return super().clean()


class TokenInline(admin.TabularInline[ApiToken, User]):
    model = ApiToken
    fields = readonly_fields = ("hint", "created_at")

    def has_add_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return False


@admin.register(User)
class UserAdmin(BaseUserAdmin[Any]):
    form = UserChangeForm
    fieldsets = [(None, {"fields": ["username", "password", "email", "role", "is_active"]})]
    add_fieldsets = [(None, {"fields": ["username", "role", "password1", "password2"]})]
    inlines = [TokenInline]
    list_display = ["username", "role", "is_active", "last_login"]
    list_filter = ["role", "is_active"]
    search_fields = ["username", "email"]
    filter_horizontal = []

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        save_user(obj)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        # Deactivate instead. The confirmation page would also list the user's private rooms.
        return False
