from typing import Any

from django import forms
from django.contrib import admin

from meetingroom.lib import frontmatter
from meetingroom.lib.errors import Invalid
from meetingroom.lib.locks import allow_slow_transaction
from meetingroom.lib.secrets import encrypt
from personas.models import LOCAL, LocalModel, ModelPrice, Persona, Provider
from personas.providers import local


class TagsField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [tag.strip() for tag in super().clean(value).split(",") if tag.strip()]


class PersonaForm(forms.ModelForm[Persona]):
    tags = TagsField(required=False, help_text="Separated by commas.")

    def clean_prompt(self) -> str:
        prompt: str = self.cleaned_data["prompt"].replace("\r\n", "\n")
        try:
            frontmatter.check_size(len(prompt.encode()))
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None
        return prompt


@admin.register(Persona)
class PersonaAdmin(admin.ModelAdmin[Persona]):
    form = PersonaForm
    fields = ["name", "slug", "summary", "prompt", "group", "tags", "retired", "version"]
    readonly_fields = ["version"]
    prepopulated_fields = {"slug": ["name"]}
    list_display = ["name", "slug", "group", "summary", "version", "retired"]
    list_filter = ["group", "retired"]
    search_fields = ["name", "summary", "prompt"]


class ProviderForm(forms.ModelForm[Provider]):
    api_key = forms.CharField(
        label="API key",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Stored encrypted and never shown again. Leave it empty to keep the present one.",
    )

    def clean(self) -> dict[str, Any] | None:
        provider = self.instance
        if key := self.cleaned_data.get("api_key"):
            provider.encrypted_key, provider.key_variable = encrypt(key), ""
        elif "base_url" in self.changed_data and (provider.encrypted_key or provider.key_variable):
            # Otherwise a stored key could be read by sending it to an address of one's own.
            self.add_error("api_key", "Enter the key again, since the address has changed.")
        return super().clean()


class PriceInline(admin.TabularInline[ModelPrice, Provider]):
    model = ModelPrice
    extra = 0


@admin.register(Provider)
class ProviderAdmin(admin.ModelAdmin[Provider]):
    form = ProviderForm
    fieldsets = [
        (None, {"fields": ["name", "kind", "base_url", "api_key", "key_variable"]}),
        ("Limits", {"fields": ["context", "concurrency", "first_token_seconds", "silence_seconds", "check_models"]}),
    ]
    readonly_fields = ["key_variable"]
    inlines = [PriceInline]
    list_display = ["name", "kind", "base_url", "concurrency"]


class LocalModelForm(forms.ModelForm[LocalModel]):
    def clean_name(self) -> str:
        name = self.cleaned_data["name"].removeprefix(f"{LOCAL}:")
        allow_slow_transaction()  # the check may ask Hugging Face
        try:
            local.check(name)
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None
        return local.canonical(name)


admin.site.register(LocalModel, form=LocalModelForm)
