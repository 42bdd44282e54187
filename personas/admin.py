"""The Django admin for personas, providers with their prices, and local models."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from meetingroom.accounts.audit import AuditedAdmin, Topic
from meetingroom.lib.admin import CheckedAdmin, FileBackedAdmin
from meetingroom.lib.db.editing import digest_of
from meetingroom.lib.db.locks import allow_slow_transaction
from meetingroom.lib.downloads import download
from meetingroom.lib.errors import Conflict, Invalid
from meetingroom.lib.zips import zipped
from personas import avatars, curation
from personas.actions import call_for_a_test
from personas.directory import endpoint_named, endpoint_of
from personas.forms import PersonaForm
from personas.models import LOCAL, EarlierVersion, LocalModel, ModelPrice, Persona, Provider
from personas.provider_forms import PriceForm, PriceFormSet, ProviderForm
from personas.providers import local


def _curation_action(change: str) -> Any:
    @admin.action(description=change.capitalize())
    def action(_: object, request: Any, personas: QuerySet[Persona]) -> None:
        curation.curate(personas, change, by=request.user)

    action.__name__ = change
    return action


class EarlierInline(admin.TabularInline[EarlierVersion, Persona]):
    model = EarlierVersion
    fields = readonly_fields = ("version", "changed_at", "name", "prompt")
    classes = ["collapse"]
    can_delete = False

    def has_add_permission(self, request: HttpRequest, obj: Persona | None = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False


@admin.register(Persona)
class PersonaAdmin(FileBackedAdmin[Persona]):
    form = PersonaForm
    fields = ["name", "slug", "summary", "prompt", "group", "tags", "picture", "no_picture", "retired"]
    inlines = [EarlierInline]
    list_display = ["name", "slug", "group", "version", "standing", "public"]
    list_filter = ["proposed", "retired", "public", "group"]
    search_fields = ["name", "summary", "prompt"]
    actions = ["approve", *(_curation_action(each) for each in curation.CHANGES if each != "approve"), "download"]

    def standing(self, row: Persona) -> str:
        return f"proposed by {row.author}" if row.proposed else "retired" if row.retired else "offered"

    @admin.action(description="Approve")
    def approve(self, request: Any, rows: QuerySet[Persona]) -> HttpResponse | None:
        """Shows the proposals first, and approves each only as it was shown."""
        proposed = rows.filter(proposed=True)
        if "post" not in request.POST:
            shown = [(each, digest_of(each, curation.EDITED)) for each in proposed]
            context = {**self.admin_site.each_context(request), "title": "Approve these?", "shown": shown}
            return render(request, "admin/approve_personas.html", context)
        for row in proposed:
            try:
                curation.approve(row, request.POST.get(f"version-{row.pk}", "unseen"), by=request.user)
            except Conflict as error:
                messages.error(request, str(error))
        return None

    @admin.action(description="Download as a ZIP file")
    def download(self, request: HttpRequest, rows: QuerySet[Persona]) -> HttpResponse:
        return download(zipped(curation.files_of(rows)), "personas.zip", "application/zip")

    def save_model(self, request: HttpRequest, obj: Persona, form: Any, change: bool) -> None:
        if picture := form.cleaned_data["picture"]:
            obj.avatar = avatars.stored(picture)
        obj.save()


class PriceInline(admin.TabularInline[ModelPrice, Provider]):
    model = ModelPrice
    form, formset = PriceForm, PriceFormSet
    extra = 0


@admin.register(Provider)
class ProviderAdmin(AuditedAdmin, CheckedAdmin, admin.ModelAdmin[Provider]):
    audit_topic = Topic.PROVIDERS
    form = ProviderForm
    change_form_template = "admin/provider_form.html"
    fieldsets = [
        (
            None,
            {
                "fields": [
                    "name",
                    "kind",
                    "base_url",
                    "api_key",
                    "key_variable",
                    "no_key",
                    "headers",
                    "present_headers",
                    "no_headers",
                ]
            },
        ),
        ("Limits", {"fields": ["context", "max_output_tokens", "concurrency", "check_models"]}),
        ("Patience", {"fields": ["first_token_seconds", "silence_seconds", "thinking_seconds", "total_seconds"]}),
    ]
    readonly_fields = ["key_variable", "present_headers"]
    inlines = [PriceInline]
    list_display = ["name", "kind", "base_url", "has_key", "concurrency"]
    search_fields = ["name", "base_url"]
    actions = ["test"]

    @admin.display(boolean=True)
    def has_key(self, row: Provider) -> bool:
        return bool(row.encrypted_key or row.key_variable)

    def present_headers(self, row: Provider) -> str:
        try:
            return ", ".join(endpoint_of(row).headers) or "None"
        except Invalid as error:
            return str(error)

    @admin.action(description="Test with a real call")
    def test(self, request: HttpRequest, rows: QuerySet[Provider]) -> None:
        for row in rows:
            try:
                messages.success(request, f"{row}:{call_for_a_test(endpoint_named(row.name))} answered.")
            except Invalid as error:
                messages.error(request, f"{row} does not work. {error}")


class LocalModelForm(forms.ModelForm[LocalModel]):
    def clean_name(self) -> str:
        name = self.cleaned_data["name"].removeprefix(f"{LOCAL}:")
        allow_slow_transaction()  # the check may ask Hugging Face
        try:
            local.check(name)
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None
        return local.canonical(name)


@admin.register(LocalModel)
class LocalModelAdmin(AuditedAdmin, CheckedAdmin, admin.ModelAdmin[LocalModel]):
    audit_topic = Topic.PROVIDERS
    form = LocalModelForm
