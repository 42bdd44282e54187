"""The admin pages for scenarios, the team's defaults, monthly caps and the search engine.

Rooms and sessions are not here, since being an admin gives access to no room.
"""

from typing import Any

from asgiref.sync import async_to_sync
from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from meetingroom.accounts.audit import AuditedAdmin, Topic, audit
from meetingroom.lib.admin import CheckedAdmin, FileBackedAdmin, SecretField
from meetingroom.lib.db.file_backed import RESERVED_SLUGS
from meetingroom.lib.downloads import download
from meetingroom.lib.errors import Invalid
from meetingroom.lib.zips import zipped
from personas.directory import find_model
from personas.models import validate_base_url
from personas.registry import persona_named
from rooms.actions.scenarios import set_retired
from rooms.models import Defaults, MonthlyCap, Scenario, SearchEngine
from rooms.planning.scenario_files import parse_scenario
from rooms.planning.scenarios import check_scenario, readable_scenarios
from rooms.tools.search_engines import HOSTED_AT, search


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
class DefaultsAdmin(CheckedAdmin, admin.ModelAdmin[Defaults]):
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


class SearchEngineForm(forms.ModelForm[SearchEngine]):
    api_key = SecretField("API key")
    no_key = forms.BooleanField(label="Remove the present key", required=False)

    def clean_base_url(self) -> str:
        if url := self.cleaned_data["base_url"]:
            validate_base_url(url)
        elif self.cleaned_data.get("kind") == SearchEngine.Kind.SEARXNG:
            raise forms.ValidationError("Give the address of your SearXNG.")
        return str(url)

    def clean(self) -> dict[str, Any] | None:
        engine, given = self.instance, self.cleaned_data
        if given.get("api_key") or given.get("no_key"):
            engine.encrypted_key = given.get("api_key", "")
        elif engine.encrypted_key and {"kind", "base_url"} & set(self.changed_data):
            # Otherwise a stored key could be read by sending it to an address of one's own.
            self.add_error("api_key", "Enter the key again, or remove it, since the engine has changed.")
        if given.get("kind") in HOSTED_AT and not engine.encrypted_key:
            self.add_error("api_key", "This engine needs a key.")
        return super().clean()


@admin.register(SearchEngine)
class SearchEngineAdmin(AuditedAdmin, CheckedAdmin, admin.ModelAdmin[SearchEngine]):
    audit_topic = Topic.PROVIDERS
    form = SearchEngineForm
    about = "Members can then give seats web_search. Its queries go to this engine, and can carry a room's words."
    fieldsets = [(None, {"fields": ["kind", "base_url", "api_key", "no_key"], "description": about})]
    list_display = ["kind", "base_url", "has_key"]
    actions = ["test"]

    @admin.display(boolean=True)
    def has_key(self, row: SearchEngine) -> bool:
        return bool(row.encrypted_key)

    @admin.action(description="Test with a real search")
    def test(self, request: HttpRequest, rows: QuerySet[SearchEngine]) -> None:
        for row in rows:
            try:
                hits = async_to_sync(search)(row, "meeting room")
                messages.success(request, f"{row} answered. Results: {len(hits)}.")
            except Invalid as error:
                messages.error(request, str(error))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return not SearchEngine.objects.exists()


@admin.register(MonthlyCap)
class MonthlyCapAdmin(CheckedAdmin, admin.ModelAdmin[MonthlyCap]):
    list_display = ["user", "usd"]
