"""The new-room form. It only gathers fields: the checks are those of every other way to start a session."""

from contextlib import suppress
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect, render

from meetingroom.accounts.auth import UserRequest
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Invalid
from meetingroom.lib.validation import validate
from personas import directory
from personas.models import LOCAL, Persona
from rooms.access import require_writer
from rooms.actions.start import plan_session, start_session
from rooms.models import Attempt, Scenario, Seat
from rooms.registry import read_scenario, scenario_named
from rooms.specs import LONGEST_TOPIC, MOST_ROUNDS, MOST_SEATS, SessionRequest

USUAL_SCENARIO = "roundtable"
SESSION_FIELDS = ("scenario", "topic", "brief", "tone", "rounds", "model")
SEAT_FIELDS = ("role", "name", "persona", "side", "model", "fallback")


@login_required
def new_room(request: UserRequest) -> HttpResponse:
    user, data = request.user, request.POST
    require_writer(user)
    if request.method != "POST":
        return render(request, "rooms/new.html", {"form": start_form(user)})
    try:
        wanted = _session_request(data, user)
        downloads = directory.downloads(plan_session(wanted, user=user).models)
        if set(downloads) <= set(data.getlist("told_of")):
            return redirect(start_session(wanted, user=user))
    except Invalid as error:
        return render(request, "rooms/new.html", {"form": start_form(user, data), "error": error}, status=422)
    return render(request, "rooms/new.html", {"form": start_form(user, data, downloads)})


@login_required
def model_choices(request: UserRequest) -> HttpResponse:
    """Fetched after the page, so that a slow provider cannot hold it up."""
    require_writer(request.user)
    models, problems = directory.offered_models()
    return JsonResponse({"models": models, "problems": problems})


def start_form(user: User, data: QueryDict | None = None, downloads: list[str] | None = None) -> dict[str, Any]:
    """What the form's template needs; with `data`, filled in as it was sent."""
    rows = Scenario.objects.filter(retired=False)
    scenarios = [read_scenario(row.slug, row.source) for row in rows]
    scenarios.sort(key=lambda scenario: scenario.slug != USUAL_SCENARIO)
    values = {name: data.get(name, "") if data else "" for name in SESSION_FIELDS}
    chosen = next((each for each in scenarios if each.slug == values["scenario"]), next(iter(scenarios), None))
    model = _usual_model(user)
    models, problems = ([], []) if model else directory.offered_models()
    return {
        **values,
        "scenarios": scenarios,
        "chosen": chosen,
        "seats": (_seats(data) if data else []) or (chosen.seats if chosen else []),
        "personas": Persona.objects.filter(retired=False).values("slug", "name"),
        "usual_model": model,
        "models": models,
        "problems": problems,
        "notices": {ref: notice for ref in downloads or [model] if (notice := directory.local_notice(ref))},
        "limits": {"topic": LONGEST_TOPIC, "rounds": MOST_ROUNDS, "seats": MOST_SEATS},
    }


def _session_request(data: QueryDict, user: User) -> SessionRequest:
    fields: dict[str, Any] = {name: data.get(name) or None for name in SESSION_FIELDS}
    fields["model"] = fields["model"] or _usual_model(user)
    wanted = validate(SessionRequest, {**fields, "seats": _seats(data) or None})
    untouched = wanted.seats == scenario_named(wanted.scenario).seats
    # A scenario's own cast may still grow to the sides that the topic names.
    return wanted.model_copy(update={"seats": None}) if untouched else wanted


def _seats(data: QueryDict) -> list[dict[str, str]]:
    columns = [data.getlist(f"seat_{name}") for name in SEAT_FIELDS]
    return [dict(zip(SEAT_FIELDS, row, strict=True)) for row in zip(*columns, strict=False)]


def _usual_model(user: User) -> str:
    """The server's default, or else the last model that worked for this member."""
    if model := directory.default_model():
        return model
    seats = Seat.objects.filter(session__started_by=user, attempts__state=Attempt.State.ANSWERED)
    seats = seats.exclude(model__startswith=f"{LOCAL}:")
    if last := seats.order_by("-session_id", "position").values_list("model", flat=True).first():
        with suppress(Invalid):  # its provider may be gone
            directory.find_model(last)
            return last
    return ""
