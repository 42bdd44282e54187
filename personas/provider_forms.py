"""The admin's forms for a provider: its secrets, and its prices."""

from typing import Any

from asgiref.sync import async_to_sync
from django import forms

from meetingroom.lib.admin import SecretField
from meetingroom.lib.db.locks import allow_slow_transaction
from meetingroom.lib.errors import Invalid
from personas import headers
from personas.directory import endpoint_of
from personas.models import ModelPrice, Provider
from personas.providers import catalog
from personas.providers.types import Endpoint


class _WriteOnlyArea(forms.Textarea):
    def format_value(self, value: Any) -> str:
        return ""


class HeadersField(forms.CharField):
    def __init__(self, help_text: str) -> None:
        widget = _WriteOnlyArea({"rows": 2, "autocomplete": "off", "spellcheck": "false", "placeholder": "Name: value"})
        super().__init__(label="Further headers", required=False, max_length=8000, widget=widget, help_text=help_text)

    def clean(self, value: Any) -> dict[str, str]:
        try:
            return headers.typed_headers(super().clean(value))
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None


class ProviderForm(forms.ModelForm[Provider]):
    api_key = SecretField("API key")
    no_key = forms.BooleanField(label="Remove the present key", required=False)
    headers = HeadersField("One to a line, and stored like the key. Leave it empty to keep the present ones.")
    no_headers = forms.BooleanField(label="Remove the present headers", required=False)
    thinking_seconds = forms.FloatField(
        required=False, min_value=0.1, help_text="The longest silence while it reasons."
    )
    total_seconds = forms.FloatField(required=False, min_value=0.1, help_text="The longest that one call may take.")

    def clean_total_seconds(self) -> float:
        return float(self.cleaned_data["total_seconds"] or Endpoint.total_seconds)

    def clean_thinking_seconds(self) -> float:
        return float(self.cleaned_data["thinking_seconds"] or Endpoint.thinking_seconds)

    def clean(self) -> dict[str, Any] | None:
        provider, given = self.instance, self.cleaned_data
        # Otherwise a stored secret could be read by sending it to an address of one's own.
        has_moved = "base_url" in self.changed_data
        if given.get("api_key") or given.get("no_key"):
            provider.encrypted_key, provider.key_variable = given.get("api_key", ""), ""
        elif has_moved and (provider.encrypted_key or provider.key_variable):
            self.add_error("api_key", "Enter the key again, or remove it, since the address has changed.")
        if given.get("headers") or given.get("no_headers"):
            provider.encrypted_headers, provider.header_variables = headers.stored(given.get("headers", {})), {}
        elif has_moved and (provider.encrypted_headers or provider.header_variables):
            self.add_error("headers", "Enter the headers again, or remove them, since the address has changed.")
        return super().clean()


class PriceForm(forms.ModelForm[ModelPrice]):
    unlisted = forms.BooleanField(label="Keep it, though it is not listed", required=False)


class PriceFormSet(forms.BaseInlineFormSet[ModelPrice, Provider, "forms.ModelForm[ModelPrice]"]):
    """Refuses a price for a duplicate or unlisted model, under which a cap would silently not hold."""

    def clean(self) -> None:
        prefix, seen = f"{self.instance.name}:", set()
        for form in (each for each in self.forms if each.is_valid() and each.cleaned_data):
            if form.cleaned_data.get("DELETE"):
                continue
            model = form.cleaned_data["model"].removeprefix(prefix).strip()
            if (same := model.removesuffix(":latest").casefold()) in seen:
                form.add_error("model", f"{model} has a price already. Change that one, or delete one of them.")
            elif "model" in form.changed_data and not form.cleaned_data["unlisted"]:
                self._check_listed(form, model)
            seen.add(same)

    def _check_listed(self, form: "forms.ModelForm[ModelPrice]", model: str) -> None:
        allow_slow_transaction()
        try:
            endpoint = endpoint_of(self.instance)
        except Invalid:
            return
        try:
            async_to_sync(catalog.check_model)(endpoint, model)
        except Invalid as error:
            form.add_error("model", f"{error} Correct it, or tick the box to keep it.")
