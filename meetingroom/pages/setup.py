"""The link that creates the first admin. It works once, because it works only while there is none."""

from datetime import timedelta

from django import forms
from django.contrib.auth import login
from django.core.signing import BadSignature, TimestampSigner
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from meetingroom.accounts.actions import add_first_admin, first_admin
from meetingroom.lib.errors import Invalid, NotFound

LINK_LIFE = timedelta(days=1)


class FirstAdminForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"autocomplete": "username", "autofocus": True}))
    password = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"}), help_text="At least 8 characters."
    )
    again = forms.CharField(
        label="Password again", strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.cleaned_data.get("password"):
            raise forms.ValidationError("The two passwords differ.")


def setup_path() -> str | None:
    return None if first_admin() else reverse("setup", args=[_signer().sign("admin")])


def first_admin_page(request: HttpRequest, token: str) -> HttpResponse:
    try:
        _signer().unsign(token, max_age=LINK_LIFE)
    except BadSignature:
        raise NotFound from None
    if first_admin():
        return redirect("room_list")
    form = FirstAdminForm(request.POST or None)
    if form.is_valid():
        try:
            login(request, add_first_admin(name=form.cleaned_data["name"], password=form.cleaned_data["password"]))
            return redirect("room_list")
        except Invalid as error:
            form.add_error(str(error.field[0]), error.problem)
    return render(request, "account/setup.html", {"form": form})


def _signer() -> TimestampSigner:
    return TimestampSigner(salt="first admin", sep=".")
