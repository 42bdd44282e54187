"""The form for creating and editing a persona."""

from typing import Any

from django import forms

from meetingroom.lib import frontmatter
from meetingroom.lib.errors import Invalid
from meetingroom.lib.sizes import LARGEST_FILE
from personas import avatars
from personas.cards.card import LONGEST_NAME, MOST_TAGS
from personas.models import Persona


class TagsField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)

    def clean(self, value: Any) -> list[str]:
        tags = list(dict.fromkeys(" ".join(tag.split()) for tag in super().clean(value).split(",") if tag.strip()))
        if len(tags) > MOST_TAGS or any(len(tag) > LONGEST_NAME for tag in tags):
            raise forms.ValidationError(f"Give at most {MOST_TAGS} tags, of at most {LONGEST_NAME} characters.")
        return tags


class PersonaForm(forms.ModelForm[Persona]):
    tags = TagsField(required=False, help_text="Separated by commas.")
    picture = forms.FileField(
        label="Avatar", required=False, help_text="PNG, JPEG, WebP or GIF. It is cut to a square."
    )
    no_picture = forms.BooleanField(label="Remove the avatar", required=False)

    class Meta:
        model = Persona
        fields = ["name", "summary", "prompt", "group", "tags"]

    def clean_name(self) -> str:
        return " ".join(self.cleaned_data["name"].split())

    def clean_prompt(self) -> str:
        prompt: str = self.cleaned_data["prompt"].replace("\r\n", "\n")
        try:
            frontmatter.check_size(len(prompt.encode()))
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None
        return prompt

    def clean_picture(self) -> bytes:
        try:
            return avatars.encoded(upload.read(LARGEST_FILE)) if (upload := self.cleaned_data["picture"]) else b""
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None

    def clean_no_picture(self) -> None:
        if self.cleaned_data["no_picture"]:
            self.instance.avatar = None
