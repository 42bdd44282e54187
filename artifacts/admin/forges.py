"""The admin pages for forges and their repositories."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db import models
from django.http import HttpRequest
from django.urls import reverse

from artifacts.forges import actions
from artifacts.models import Forge, Repository
from meetingroom.accounts.audit import AuditedAdmin, Topic
from meetingroom.accounts.models import User
from meetingroom.lib.admin import CheckedAdmin
from meetingroom.lib.errors import Invalid
from meetingroom.lib.links import absolute_url
from meetingroom.lib.secrets import encrypt

_SECRET = forms.PasswordInput({"autocomplete": "new-password"})


class ForgeForm(forms.ModelForm[Forge]):
    token = forms.CharField(required=False, widget=_SECRET, help_text="Stored encrypted. Empty keeps the present one.")
    no_token = forms.BooleanField(label="Remove the present token", required=False)
    secret = forms.CharField(
        label="Webhook's secret",
        required=False,
        widget=_SECRET,
        help_text="Empty keeps the present one, or makes one and shows it once.",
    )

    def clean(self) -> dict[str, Any] | None:
        row, token, secret = self.instance, self.cleaned_data.get("token"), self.cleaned_data.get("secret")
        if token or self.cleaned_data.get("no_token"):
            row.encrypted_token, row.token_variable = encrypt(token) if token else "", ""
        elif row.pk and "base_url" in self.changed_data:  # or it could be sent anywhere, and so be read
            self.add_error("token", "Enter it again for the new address.")
        row.encrypted_secret = encrypt(secret) if secret else row.encrypted_secret
        return super().clean()


@admin.register(Forge)
class ForgeAdmin(AuditedAdmin, CheckedAdmin, admin.ModelAdmin[Forge]):
    audit_topic = Topic.KEYS
    form = ForgeForm
    fields = ["name", "kind", "base_url", "token", "no_token", "secret"]
    list_display = ["name", "kind", "base_url", "has_token", "webhook"]

    @admin.display(boolean=True)
    def has_token(self, row: Forge) -> bool:
        return bool(row.encrypted_token or row.token_variable)

    def webhook(self, row: Forge) -> str:
        return reverse("forge_webhook", args=[row.name])

    def save_model(self, request: HttpRequest, obj: Forge, form: Any, change: bool) -> None:
        if not obj.encrypted_secret:
            obj.encrypted_secret = encrypt(secret := actions.new_secret())
            where = absolute_url(request, self.webhook(obj))
            self.message_user(
                request, f"Send its webhooks to {where} with the secret {secret}, which is shown only now."
            )
        obj.save()


class RepositoryForm(forms.ModelForm[Repository]):
    def clean(self) -> dict[str, Any] | None:
        given = self.cleaned_data
        try:
            if given.keys() >= {"payer", "scenario"}:
                actions.check_repository(given["payer"], given["scenario"], given.get("model", ""))
        except Invalid as error:
            self.add_error(str(next(iter(error.field), "model")), error.problem)
        return super().clean()


@admin.register(Repository)
class RepositoryAdmin(AuditedAdmin, CheckedAdmin, admin.ModelAdmin[Repository]):
    audit_topic = Topic.SHARING
    form = RepositoryForm
    fields = ["forge", "name", "scenario", "model", "payer", "readers", "for_the_team", "posts"]
    list_display = ["name", "forge", "scenario", "payer", "for_the_team", "posts"]
    formfield_overrides = {models.ManyToManyField: {"widget": forms.CheckboxSelectMultiple}}

    def get_readonly_fields(self, request: HttpRequest, obj: Repository | None = None) -> list[str]:
        return ["forge", "name"] if obj else []  # its pull requests and their rooms are of that one

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        assert isinstance(request.user, User)
        actions.share_rooms_of(form.instance, by=request.user)
