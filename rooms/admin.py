"""The admin pages for scenarios, the team's defaults and monthly caps.

Rooms and sessions are not here, since being an admin gives access to no room.
"""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from meetingroom.accounts.audit import Topic, audit
from meetingroom.lib.admin import FileBackedAdmin
from meetingroom.lib.db.file_backed import RESERVED_SLUGS
from meetingroom.lib.downloads import download
from meetingroom.lib.errors import Invalid
from meetingroom.lib.zips import zipped
from personas.directory import find_model
from personas.registry import persona_named
from rooms.actions.scenarios import set_retired
from rooms.models import Defaults, MonthlyCap, Scenario
from rooms.planning.scenario_files import parse_scenario
from rooms.planning.scenarios import check_scenario, readable_scenarios


class ScenarioForm(forms.ModelForm[Scenario]):
    source = forms.CharField(
        strip=False,  # so that an error's line is the one on screen
        widget=forms.Textarea({"rows": 24, "class": "source", "spellcheck": "false"}),
        help_text="Frontmatter with at least a format, then the brief. Sessions keep their own copy.",
        initial="---\ntitle: \nformat: deliberation\n---\n",
    )

    def clean_slug(self) -> str:
        if (slug := self.cleaned_data["slug"]) in RESERVED_SLUGS:
            raise forms.ValidationError("That names a page.")
        return str(slug)

    def clean_source(self) -> str:
        source: str = self.cleaned_data["source"].replace("\r\n", "\n")
        try:
            check_scenario(source)
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None
        return source


@admin.register(Scenario)
class ScenarioAdmin(FileBackedAdmin[Scenario]):
    form = ScenarioForm
    fields = ["slug", "source", "retired"]
    list_display = ["slug", "title", "format", "owner", "retired"]
    list_filter = ["retired"]
    search_fields = ["slug", "source"]
    actions = ["retire", "restore", "download"]

    def get_queryset(self, request: Any) -> QuerySet[Scenario]:
        return readable_scenarios(request.user).select_related("owner")

    @admin.action(description="Retire")
    def retire(self, request: Any, rows: QuerySet[Scenario]) -> None:
        set_retired(rows, True, by=request.user)

    @admin.action(description="Restore")
    def restore(self, request: Any, rows: QuerySet[Scenario]) -> None:
        set_retired(rows, False, by=request.user)

    @admin.action(description="Download as a ZIP file")
    def download(self, request: HttpRequest, rows: QuerySet[Scenario]) -> HttpResponse:
        return download(
            zipped({f"{row.slug}.md": row.source.encode() for row in rows}), "scenarios.zip", "application/zip"
        )

    def format(self, row: Scenario) -> str:
        return parse_scenario(row.slug, row.source).spec.format

    def title(self, row: Scenario) -> str:
        return parse_scenario(row.slug, row.source).title


class DefaultsForm(forms.ModelForm[Defaults]):
    def clean(self) -> dict[str, Any] | None:
        for name in self.changed_data:
            value = self.cleaned_data.get(name)
            try:
                if value and name.endswith("_persona"):
                    persona_named(value)
                elif value and name.endswith("_model"):
                    find_model(value)
            except Invalid as error:
                self.add_error(name, str(error))
        return super().clean()


@admin.register(Defaults)
class DefaultsAdmin(admin.ModelAdmin[Defaults]):
    form = DefaultsForm
    fieldsets = [
        ("Budgets", {"fields": ["session_usd", "session_tokens", "monthly_usd"]}),
        ("Tools", {"fields": ["allow_fetch_url"]}),
        ("Public mirror", {"fields": ["publishing"]}),
        ("Extraction", {"fields": ["extract", "extraction_model"]}),
        ("Ask's pair", {"fields": ["answerer_persona", "answerer_model", "reviewer_persona", "reviewer_model"]}),
    ]

    def save_model(self, request: Any, obj: Defaults, form: Any, change: bool) -> None:
        obj.save()
        if "publishing" in form.changed_data:
            audit(request.user, Topic.PUBLISHING, f"Changed who may publish to: {obj.publishing}.")

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if row := Defaults.objects.first():
            return redirect("admin:rooms_defaults_change", row.pk)
        return redirect("admin:rooms_defaults_add")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return not Defaults.objects.exists()

    def has_delete_permission(self, request: HttpRequest, obj: Defaults | None = None) -> bool:
        return False


admin.site.register(MonthlyCap, list_display=["user", "usd"])
