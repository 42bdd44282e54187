"""What the admin's pages share."""

from typing import Any, TypeVar

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from meetingroom.lib.db.file_backed import FileBacked
from meetingroom.lib.secrets import encrypt

RowT = TypeVar("RowT", bound=FileBacked)


class SecretField(forms.CharField):
    """A form field for a secret, which cleans to its encrypted value and is never shown."""

    def __init__(self, label: str) -> None:
        help_text = "Stored encrypted and never shown again. Leave it empty to keep the present one."
        widget = forms.PasswordInput({"autocomplete": "new-password"})
        super().__init__(label=label, required=False, widget=widget, help_text=help_text)

    def clean(self, value: Any) -> str:
        return encrypt(secret) if (secret := super().clean(value)) else ""


class FileBackedAdmin(admin.ModelAdmin[RowT]):
    def get_readonly_fields(self, request: HttpRequest, obj: RowT | None = None) -> list[str]:
        return ["slug"] if obj else []  # scenarios and programs name it

    def has_delete_permission(self, request: HttpRequest, obj: RowT | None = None) -> bool:
        """Forbids deleting a row that comes from a file, since it would come back. Retire it instead."""
        return not (obj and obj.file_digest)
