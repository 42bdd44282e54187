"""The forms for a new account and for an invitation."""

from typing import Any

from django import forms
from django.conf import settings

from meetingroom.accounts.models import Role, User


class NewAccountForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"autocomplete": "username", "autofocus": True}))
    email = forms.EmailField(
        label="E-mail",
        required=False,
        max_length=254,
        help_text="Optional. For resetting your password, and for reminders.",
    )
    password = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"}), help_text="At least 8 characters."
    )
    again = forms.CharField(
        label="Password again", strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        if not settings.SENDS_MAIL:
            del self.fields["email"]

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.cleaned_data.get("password"):
            raise forms.ValidationError("The two passwords differ.")

    @property
    def account(self) -> dict[str, Any]:
        return {name: self.cleaned_data.get(name, "") for name in ("name", "password", "email")}


class InvitationForm(forms.Form):
    note = forms.CharField(label="For whom", required=False, max_length=100, help_text="Only to tell the links apart.")
    role = forms.ChoiceField(choices=Role, initial=Role.MEMBER, help_text=User._meta.get_field("role").help_text)
