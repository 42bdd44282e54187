"""Only scenarios. Rooms and sessions are not here, since being an admin opens no room."""

from django import forms
from django.contrib import admin

from meetingroom.lib.errors import Invalid
from personas.registry import persona_named
from rooms.models import Scenario
from rooms.registry import read_scenario


class ScenarioForm(forms.ModelForm[Scenario]):
    source = forms.CharField(
        strip=False,  # so that an error's line is the one on screen
        widget=forms.Textarea({"rows": 24, "class": "source", "spellcheck": "false"}),
        help_text="Frontmatter with at least a format, then the brief. Sessions keep their own copy.",
        initial="---\ntitle: \nformat: deliberation\n---\n",
    )

    def clean_source(self) -> str:
        source: str = self.cleaned_data["source"].replace("\r\n", "\n")
        try:
            scenario = read_scenario("", source)
            with scenario.document.naming_lines():
                for index, seat in enumerate(scenario.spec.seats):
                    if seat.persona:
                        persona_named(seat.persona, "seats", index, "persona")
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None
        return source


@admin.register(Scenario)
class ScenarioAdmin(admin.ModelAdmin[Scenario]):
    form = ScenarioForm
    fields = ["slug", "source", "retired"]
    list_display = ["slug", "title", "retired"]
    search_fields = ["slug", "source"]

    def title(self, row: Scenario) -> str:
        return read_scenario(row.slug, row.source).title
