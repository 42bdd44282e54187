"""What the admin's pages share."""

from typing import Any, TypeVar

from django import forms
from django.contrib import admin, messages
from django.db.models import Model
from django.http import HttpRequest

from meetingroom.lib.db.editing import refuse_if_changed, version_to_show
from meetingroom.lib.db.file_backed import FileBacked
from meetingroom.lib.errors import Conflict
from meetingroom.lib.secrets import encrypt
from meetingroom.lib.uses import uses_of

RowT = TypeVar("RowT", bound=FileBacked)


class SecretField(forms.CharField):
    """A form field for a secret, which cleans to its encrypted value and is never shown."""

    def __init__(self, label: str) -> None:
        help_text = "Stored encrypted and never shown again. Leave it empty to keep the present one."
        widget = forms.PasswordInput({"autocomplete": "new-password"})
        super().__init__(label=label, required=False, widget=widget, help_text=help_text)

    def clean(self, value: Any) -> str:
        return encrypt(secret) if (secret := super().clean(value)) else ""


class CheckedAdmin:
    """A `ModelAdmin` mixin: a save checks for another's change, and a deletion first says what uses the row."""

    def get_form(self, request: HttpRequest, obj: Model | None = None, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, *args, **kwargs)  # type: ignore[misc]
        return type(form.__name__, (_CheckedForm, form), {}) if obj else form

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        for row in () if request.POST.get("post") else objs:
            if uses := uses_of(row):
                messages.warning(request, f"The {row._meta.verbose_name} {row} is in use. {uses}")
        return super().get_deleted_objects(objs, request)  # type: ignore[misc]


class _CheckedForm(forms.BaseModelForm[Any]):
    conflict: Conflict | None = None

    @property
    def version(self) -> object:
        return version_to_show(self.data, self.conflict, self.instance, self.fields)

    def clean(self) -> dict[str, Any] | None:
        cleaned = super().clean()
        list(type(self.instance)._default_manager.select_for_update().filter(pk=self.instance.pk).values("pk"))
        try:
            refuse_if_changed(self.instance, self.fields, self.data.get("version"))
        except Conflict as conflict:
            self.conflict = conflict
            self.add_error(None, str(conflict))
        return cleaned


class FileBackedAdmin(CheckedAdmin, admin.ModelAdmin[RowT]):
    def get_readonly_fields(self, request: HttpRequest, obj: RowT | None = None) -> list[str]:
        return ["slug"] if obj else []  # scenarios and programs name it

    def has_delete_permission(self, request: HttpRequest, obj: RowT | None = None) -> bool:
        """Forbids deleting a row that comes from a file, since it would come back. Retire it instead."""
        return not (obj and obj.file_digest)
