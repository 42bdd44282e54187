"""The set-up wizard, from the first admin to a first room. Each step can be skipped, and done again later."""

import os
from collections import Counter, defaultdict
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from meetingroom.accounts.auth import UserRequest, admin_required
from meetingroom.lib.errors import Invalid, NotFound, OverQuota
from meetingroom.lib.validation import validate
from meetingroom.pages.team import inviting
from personas import directory
from personas.actions import add_tested_provider, call_for_a_test
from personas.models import Provider
from personas.provider_forms import HeadersField
from personas.providers import presets
from personas.providers.families import maker_of
from personas.providers.types import Endpoint, Kind
from personas.providers.wire import kinds
from rooms.actions.panel import set_panel
from rooms.actions.preferences import remember_setup_step
from rooms.actions.sharing import set_visibility
from rooms.actions.start import start_session
from rooms.models import Defaults
from rooms.planning.panel import MOST_ON_THE_PANEL, current_panel
from rooms.planning.seating import suggested_model
from rooms.reviewers.checking import start_check
from rooms.scores import picker_labels
from rooms.types.requests import SessionRequest
from rooms.types.states import Visibility

TITLES = {
    "provider": "Connect models",
    "panel": "Choose a panel",
    "team": "Invite the team",
    "example": "Run an example",
}
STEPS = list(TITLES)
MOST_TO_SUGGEST_FROM = 12  # the first models of a longer list would be an arbitrary suggestion
SMALL_EXAMPLE = {"scenario": "debate", "topic": "Tabs or spaces?"}
EXAMPLE = {
    "scenario": "deliberation",
    "topic": "Should a team of five review every change before it is merged?",
    "rounds": 2,
}


def hosted_presets() -> dict[str, Endpoint]:
    """Returns every preset but the local Ollama. A variable such as OPENAI_BASE_URL moves one to a gateway."""
    return {name: each for name in presets.NAMES if name != "ollama" and (each := presets.preset(name, os.environ))}


class KeyForm(forms.Form):
    name = forms.ChoiceField(
        label="Provider",
        choices=lambda: [(name, f"{name}, at {each.base_url}") for name, each in hosted_presets().items()],
    )
    addresses = forms.CharField(required=False, widget=forms.HiddenInput)  # those that the page showed
    key = forms.CharField(
        label="API key",
        max_length=2000,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="Stored encrypted, and never shown again.",
    )
    headers = HeadersField("Rarely needed. An Anthropic key that belongs to no workspace needs anthropic-workspace-id.")

    def preset(self) -> Endpoint:
        preset, shown = hosted_presets()[self.cleaned_data["name"]], self.cleaned_data["addresses"].split()
        if shown and preset.base_url not in shown:
            raise Invalid(f"The address of {preset.name} is now {preset.base_url}. Reload the page, and look at it.")
        return preset


class ServerForm(forms.Form):
    base_url = forms.CharField(
        label="Address",
        max_length=500,
        help_text="Such as http://localhost:11434 for Ollama, or http://localhost:8080/v1 for llama.cpp.",
    )
    kind = forms.ChoiceField(
        label="Protocol",
        choices=kinds,
        initial=Kind.OPENAI_COMPATIBLE.value,
        help_text="For Ollama, choose ollama.",
    )
    name = forms.CharField(max_length=40, initial="lab", help_text="Its models are then named name:model.")
    key = forms.CharField(
        label="Its key, if it takes one",
        max_length=2000,
        required=False,
        widget=forms.PasswordInput({"autocomplete": "off"}),
    )
    headers = HeadersField("If a gateway needs any: one to a line, and stored like the key.")
    model = forms.CharField(label="A model to test, if it lists none", max_length=200, required=False)


def go_to(step: str) -> HttpResponse:
    """Redirects to a step, and remembers it so that the room list can lead back there. "" ends the wizard."""
    remember_setup_step(step)
    return redirect("wizard", step) if step else redirect("room_list")


@admin_required
def resume(request: UserRequest) -> HttpResponse:
    if request.method == "POST":  # the admin dismisses the wizard
        return go_to("")
    return redirect("wizard", Defaults.current().setup_step or STEPS[0])


@admin_required
@never_cache
def step_page(request: UserRequest, step: str) -> HttpResponse:
    if step not in STEPS:
        raise NotFound
    if "skip" in request.POST:
        return _go_past(step)
    shown = {"provider": _provider, "panel": _panel, "team": inviting, "example": _example}[step](request)
    if isinstance(shown, HttpResponse):
        return shown
    context = {**shown, "step": step, "steps": TITLES, "title": TITLES[step]}
    return render(request, f"settings/wizard/{step}.html", context, status=422 if shown.get("error") else 200)


def _go_past(step: str) -> HttpResponse:
    following = [*STEPS, ""][STEPS.index(step) + 1]
    if following and not Defaults.current().setup_step:  # it was finished, and one step is being done again
        return redirect("wizard", following)
    return go_to(following)


def _provider(request: UserRequest) -> dict[str, Any] | HttpResponse:
    way, error = request.POST.get("way", ""), ""
    if way == "built-in":
        return _use_the_built_in_model(request)
    shown = {"addresses": " ".join(each.base_url for each in hosted_presets().values())}
    key_form = KeyForm(request.POST if way == "key" else None, prefix="key", initial=shown)
    server_form = ServerForm(request.POST if way == "server" else None, prefix="server")
    try:
        if answered := _connect(request, key_form, server_form):
            messages.success(request, f"It works: {answered} answered.")
            return _go_past("provider")
    except Invalid as refusal:
        error = refusal.problem
    added = dict(Provider.objects.values_list("name", "base_url"))
    return {
        "way": way,
        "error": error,
        "key_form": key_form,
        "server_form": server_form,
        "variables": {
            each.name: each.key_variable for each in presets.configured(os.environ) if each.name not in added
        },
        "providers": {each.name: each.base_url for each in presets.configured(os.environ)} | added,
        "built_in": directory.local_notice(directory.BUILT_IN),
    }


def _connect(request: UserRequest, key_form: KeyForm, server_form: ServerForm) -> str:
    """Tests the provider that was submitted, and stores a new one. Returns the model that answered, or ""."""
    if name := request.POST.get("test"):
        return f"{name}:{call_for_a_test(directory.endpoint_named(name))}"
    if request.POST.get("way") == "ollama" and (preset := presets.preset("ollama", os.environ)):
        fields = {"name": "ollama", "kind": preset.kind, "base_url": preset.base_url, "key": ""}
    elif key_form.is_valid():
        preset = key_form.preset()
        fields = {**key_form.cleaned_data, "kind": preset.kind, "base_url": preset.base_url}
    elif server_form.is_valid():
        fields = server_form.cleaned_data
    else:
        return ""
    where = {name: fields[name] for name in ("name", "kind", "base_url", "key")}
    further: Any = fields.get("headers", {})
    answered = add_tested_provider(**where, further=further, model=fields.get("model", ""), by=request.user)
    return f"{fields['name']}:{answered}"


def _use_the_built_in_model(request: UserRequest) -> HttpResponse:
    """Chooses the built-in model, and skips the panel's step.

    With no provider it is the default anyway, and is not stored, so that it does not outlast the first real one.
    """
    if (in_use := directory.providers_in_use()) or Defaults.current().panel:
        set_panel([directory.BUILT_IN] if in_use else [], by=request.user)
    return _go_past("panel")


def _panel(request: UserRequest) -> dict[str, Any] | HttpResponse:
    if "clear" in request.POST:
        set_panel([], by=request.user)
        messages.success(request, "The panel is cleared.")
        return redirect("wizard", "panel")
    models, problems = directory.offered_models()
    chosen, error = [ref.strip() for ref in request.POST.getlist("model") if ref.strip()], ""
    if request.method == "POST":
        try:
            if len(set(chosen)) < min(2, len(models) or 1):
                raise Invalid("Choose at least two different models, so that one can check the other.")
            set_panel(chosen, by=request.user)
            _report_panel_saved(request, chosen)
            if "check" not in request.POST:
                return _go_past("panel")
            for ref in dict.fromkeys(chosen):
                start_check(ref, by=request.user)
            _go_past("panel")
            return redirect("reviewers")
        except Invalid as refusal:
            error = refusal.problem
    by_maker = defaultdict(list)
    for ref in models:
        by_maker[maker_of(ref) or "Other"].append(ref)
    chosen = chosen or Defaults.current().panel or (_suggested(by_maker) if len(models) <= MOST_TO_SUGGEST_FROM else [])
    return {
        "error": error,
        "problems": problems,
        "models": models,
        "by_maker": dict(sorted(by_maker.items())),
        "chosen": [*chosen, *[""] * MOST_ON_THE_PANEL][:MOST_ON_THE_PANEL],
        "panel": Defaults.current().panel,
        "labels": picker_labels(),
        "overruled_by": settings.DEFAULT_MODEL,
    }


def _suggested(by_maker: dict[str, list[str]]) -> list[str]:
    firsts = [refs[0] for refs in by_maker.values()]
    return firsts if len(firsts) > 1 else [ref for refs in by_maker.values() for ref in refs[:2]]


def _report_panel_saved(request: UserRequest, panel: list[str]) -> None:
    makers = Counter(filter(None, map(maker_of, set(panel))))
    if shared := [maker for maker, count in makers.items() if count > 1]:
        advice = "Models of one maker tend to miss the same things, so add another maker's when you can."
        messages.warning(request, f"The panel is saved, with several models by {' and '.join(shared)}. {advice}")
    else:
        messages.success(request, "The panel is saved.")


def _example(request: UserRequest) -> dict[str, Any] | HttpResponse:
    user, error = request.user, ""
    models = current_panel() or [suggested_model(user)]
    example: dict[str, Any] = SMALL_EXAMPLE if any(map(directory.is_small, models)) else EXAMPLE
    if request.method == "POST":
        try:
            fields = {**example, "topic": request.POST.get("topic"), "model": suggested_model(user)}
            session = start_session(validate(SessionRequest, fields), user=user)
            if "team" in request.POST:
                set_visibility(session.room, Visibility.TEAM, by=user)
            remember_setup_step("")
            return redirect(session)
        except (Invalid, OverQuota) as refusal:
            error = refusal.in_words
    notices = [notice for notice in map(directory.local_notice, models) if notice]
    return {
        **example,
        "topic": request.POST.get("topic", example["topic"]),
        "models": list(filter(None, models)),
        "notices": notices,
        "error": error,
    }
