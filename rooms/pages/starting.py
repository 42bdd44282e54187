"""The forms for a new room, a follow-up and a fork. They only gather fields: the checks are the actions'."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from meetingroom.accounts.auth import UserRequest, require_writer
from meetingroom.accounts.models import Role, User
from meetingroom.lib.errors import Invalid, OverQuota
from meetingroom.lib.validation import validate
from personas import directory
from personas.providers.types import Effort
from personas.registry import AT_RANDOM, offered_personas
from rooms.access import may_manage, readable_rooms, room_to_steer, session_to_steer
from rooms.actions.fork import fork_session
from rooms.actions.start import start_session
from rooms.launchers.clis import CLIS
from rooms.models import AGENT, CSO, HUMAN, MODEL, Attachment, Scenario, Seat, Session
from rooms.pages.tool_ticks import ToolTicks, tick_like
from rooms.planning.estimate import estimate_of
from rooms.planning.panel import current_panel
from rooms.planning.plan import Plan, plan_session
from rooms.planning.scenario_files import ScenarioFile, parse_scenario
from rooms.planning.scenarios import offered_scenarios, scenario_named
from rooms.planning.seating import suggested_model
from rooms.protocol.course import MOST_ROUNDS
from rooms.protocol.formats import FORMATS, format_named, why_missing
from rooms.protocol.sides import sides_in
from rooms.scores import picker_labels
from rooms.serialisers import attachment_out
from rooms.signals import request_typed
from rooms.templatetags.rooms import tools_field
from rooms.tools.choosing import can_check, still_usable, tool_choices, tools_of
from rooms.types.replies import AttachmentOut
from rooms.types.requests import CLI_PREFIX, MOST_SEATS, ForkRequest, SessionRequest

SESSION_FIELDS = ("scenario", "topic", "brief", "tone", "rounds", "model", "room", "effort", "max_output_tokens")
BUDGET_FIELDS = ("usd", "tokens", "minutes")
SWITCHES = ("cso", "deliver")
SEAT_FIELDS = ("role", "name", "persona", "side", "model", "fallback", "user", "tools")
REASONING_FIELDS = ("effort", "max_output_tokens")  # of a seat
# The formats, by what they give. Within a group, a format's own scenario comes first.
GROUPS = {
    "Talk it through": ("roundtable", "debate", "podcast", "single"),
    "Put it to a vote": ("brainstorm",),
    "Get one answer": ("council", "synthesis", "deliberation", "code-review"),
    "Leave with a document": ("collaboration",),
}


@login_required
def new_room(request: UserRequest) -> HttpResponse:
    user, data = request.user, request.POST
    require_writer(user)
    if request.method != "POST":
        earlier = session_to_steer(user, after) if (after := request.GET.get("after")) else None
        return render(
            request, "rooms/new.html", {"form": start_form(user, _like(earlier, user) if earlier else request.GET)}
        )
    try:
        wanted = _session_request(data, user)
        for _, other in request_typed.send(Session, request=wanted, user=user):
            wanted = other if isinstance(other, SessionRequest) else wanted
        plan = plan_session(wanted, user=user)
        downloads, newcomers = directory.downloads(plan.models), _newcomers(plan, wanted, user)
        if set(downloads) <= set(data.getlist("told_of")) and set(newcomers) <= set(data.getlist("let_in")):
            return redirect(start_session(wanted, user=user, plan=plan))
    except (Invalid, OverQuota) as error:
        refused = {"form": start_form(user, data), "error": error, "shows_options": True}
        return render(request, "rooms/new.html", refused, status=error.status)
    context = {"form": start_form(user, data, downloads), "newcomers": newcomers, "shows_options": bool(newcomers)}
    return render(request, "rooms/new.html", context)


def _newcomers(plan: Plan, wanted: SessionRequest, user: User) -> list[str]:
    """Names the members whom the cast would let into the room. The form may have seated them out of sight."""
    seated = {seat.user for seat in plan.seats if seat.user and seat.user != user}
    if wanted.room:
        room = room_to_steer(user, wanted.room)
        outside = [each for each in seated if not readable_rooms(each).filter(pk=room.pk).exists()]
        return sorted(each.username for each in outside) if may_manage(user, room) else []
    named = {seat.user.casefold() for seat in scenario_named(wanted.scenario, user).seats}
    return sorted(each.username for each in seated if each.username.casefold() in named)


@login_required
@require_POST
def estimate(request: UserRequest) -> HttpResponse:
    require_writer(request.user)
    data = request.POST.copy()
    data["topic"] = data.get("topic") or "?"
    try:
        plan = plan_session(_session_request(data, request.user), user=request.user)
    except (Invalid, OverQuota) as refusal:  # the form is only half filled in, which is no failed request
        return JsonResponse({"detail": refusal.in_words})
    seats = [{"kind": each.kind, "model": each.model, "user": each.user and each.user.username} for each in plan.seats]
    return JsonResponse({"detail": estimate_of(plan).text, "takers": _takers(seats, [], request.user)})


def _takers(seats: Iterable[Mapping[str, Any]], usual: Sequence[str], user: User) -> str:
    """Names the models, people and agents of a cast. Seats that name no model take the `usual` ones in turn."""
    dealt = cycle(usual)

    def name(seat: Mapping[str, Any]) -> str:
        if seat["kind"] == HUMAN:
            return "you" if seat["user"] in ("", user.username) else str(seat["user"])
        return "an agent" if seat["kind"] == AGENT else seat["model"] or next(dealt, "")

    return ", ".join(dict.fromkeys(map(name, seats)))


@login_required
def fork(request: UserRequest, session_id: UUID, after: int) -> HttpResponse:
    origin, error = session_to_steer(request.user, session_id), None
    if request.method == "POST":
        try:
            usual = directory.default_model() or current_panel()
            other = "" if usual else next((seat.model for seat in origin.cast if seat.model), "")
            changes = [_change(seat, row, other) for seat, row in zip(origin.cast, _seats(request.POST), strict=False)]
            wanted = validate(ForkRequest, {"after": after, "seats": changes})
            return redirect(fork_session(origin, wanted, user=request.user))
        except (Invalid, OverQuota) as refusal:
            error = refusal
    form = {**_cast_choices(request.user), "seats": _seats(request.POST or _like(origin, request.user, as_a_fork=True))}
    last = origin.messages.filter(number=after).first()
    context = {"session": origin, "last": last, "form": form, "format": format_named(origin.format), "error": error}
    return render(request, "rooms/fork.html", context, status=error.status if error else 200)


@login_required
def model_choices(request: UserRequest) -> HttpResponse:
    """Lists the models on offer. It is fetched after the page, so that a slow provider cannot hold that up."""
    require_writer(request.user)
    models, problems = directory.offered_models()
    return JsonResponse({"models": models, "labels": picker_labels(), "problems": problems})


def start_form(user: User, data: QueryDict | None = None, downloads: list[str] | None = None) -> dict[str, Any]:
    """Builds the context of the new-room form; with `data`, filled in as it was sent."""
    groups = grouped(offered_scenarios(user))
    if own := _scenario_as_it_ran(data, user):
        groups = {"As before": [own], **groups}
    scenarios = [scenario for group in groups.values() for scenario in group]
    values = {
        name: data.get(name, "") if data else "" for name in (*SESSION_FIELDS, *BUDGET_FIELDS, *SWITCHES, "after")
    }
    chosen = next((each for each in scenarios if each.slug == values["scenario"]), next(iter(scenarios), None))
    typed = _seats(data) if data and chosen and chosen.slug == values["scenario"] else []
    choices, sent = tool_choices(user), data if chosen and chosen.slug == values["scenario"] else None
    model = suggested_model(user)
    panel = current_panel()
    if not (panel or directory.default_model()):  # it is only a suggestion, so it goes into the field
        values["model"] = values["model"] or model
    models, problems = ([], []) if model or panel else directory.offered_models()
    seats = typed or (chosen.seats if chosen else [])
    usual = [own_model] if (own_model := values["model"] or model) else panel
    return {
        **values,
        **_cast_choices(user),
        "groups": groups,
        "scenarios": [(each, ToolTicks(each, choices)) for each in scenarios],
        "chosen": chosen,
        "seats": seats,
        "takers": _takers(map(dict, seats), usual, user),
        "usual_model": model or ", ".join(panel),
        "attachments": staged_for(user, data),
        "ticks": chosen and ToolTicks(chosen, choices, sent),
        "models": models,
        "problems": problems,
        "notices": {ref: notice for ref in downloads or panel or [model] if (notice := directory.local_notice(ref))},
        "limits": {"rounds": MOST_ROUNDS, "seats": MOST_SEATS},
    }


def staged_for(user: User, data: QueryDict | None) -> list[AttachmentOut]:
    """The staged attachments that a form names, so that a form which was refused keeps its files."""
    ids = data.getlist("attachments") if data else []
    waiting = Attachment.objects.filter(owner=user, room=None).order_by("pk") if ids else ()
    return [attachment_out(each) for each in waiting if str(each.pk) in ids]


def grouped(rows: Iterable[Scenario]) -> dict[str, list[ScenarioFile]]:
    scenarios = [parse_scenario(row.slug, row.source) for row in rows]
    others = tuple(name for name in FORMATS if not any(name in formats for formats in GROUPS.values()))
    return {name: _in_order(scenarios, formats) for name, formats in {**GROUPS, "Others": others}.items()}


def _in_order(scenarios: list[ScenarioFile], formats: tuple[str, ...]) -> list[ScenarioFile]:
    found = [each for each in scenarios if each.format.name in formats]
    return sorted(found, key=lambda each: (formats.index(each.format.name), each.slug != each.format.name))


def _cast_choices(user: User) -> dict[str, Any]:
    personas = list(offered_personas().order_by("group", "name").values("slug", "name", "group"))
    members = User.objects.filter(is_active=True).exclude(role=Role.VIEWER).order_by("username")
    return {
        "personas": personas,
        "efforts": list(Effort),
        "slugs": {each["slug"] for each in personas} | {f"{AT_RANDOM}{each['group']}" for each in personas},
        "members": members.values_list("username", flat=True),
        "clis": {
            f"{CLI_PREFIX}{name}@{computer}": f"{CLIS[name].title} on {computer} ({CLIS[name].standing})"
            for computer in user.computers.all()
            for name in computer.offered
        },
    }


def _session_request(data: QueryDict, user: User) -> SessionRequest:
    fields: dict[str, Any] = {name: data.get(name) or None for name in SESSION_FIELDS}
    fields["budget"] = {name: data.get(name) or None for name in BUDGET_FIELDS}
    fields["cso"] = {"persona": data["cso"], "each_round": True} if data.get("cso") else None
    fields["attachments"], fields["let_in"] = data.getlist("attachments"), data.getlist("let_in")
    fields |= {"deliver": "deliver" in data, "seats": _seats(data) or None}
    slug, own = validate(SessionRequest, fields).scenario, _scenario_as_it_ran(data, user)
    scenario = own if own and own.slug == slug else scenario_named(slug, user)
    fields["scenario_source"] = scenario.source if scenario is own else None
    return validate(SessionRequest, fields | ToolTicks(scenario, tool_choices(user), data).request_fields)


def _scenario_as_it_ran(data: QueryDict | None, user: User) -> ScenarioFile | None:
    """Returns the session's own copy for a follow-up, if its scenario is no longer offered, or never was."""
    earlier = session_to_steer(user, after) if data and (after := data.get("after")) else None
    if earlier is None or why_missing(earlier.format) or offered_scenarios(user).filter(slug=earlier.scenario).exists():
        return None
    return parse_scenario(earlier.scenario, earlier.scenario_source)


def _seats(data: QueryDict) -> list[dict[str, Any]]:
    columns = [data.getlist(f"seat_{name}") for name in SEAT_FIELDS]
    rows: list[dict[str, Any]] = [dict(zip(SEAT_FIELDS, row, strict=True)) for row in zip(*columns, strict=False)]
    for name in REASONING_FIELDS:
        for row, value in zip(rows, data.getlist(f"seat_{name}"), strict=False):
            row[name] = value or None
    for row, wish in zip(rows, data.getlist("seat_check_first"), strict=False):
        row["check_first"] = wish == "yes" if wish else None  # as the filter `wish_field` wrote it
    for row in rows:
        row["tools"] = row["tools"].split()[1:] if row["tools"] else None  # as the filter `tools_field` wrote it
        row |= {"cli": "", "computer": ""}
        if row["user"].startswith(CLI_PREFIX):  # as the filter `taker` wrote it
            cli, _, computer = row["user"].removeprefix(CLI_PREFIX).partition("@")
            row |= {"kind": AGENT, "cli": cli, "computer": computer, "user": "", "model": ""}
        else:
            row |= {"kind": HUMAN, "model": "", "fallback": ""} if row["user"] else {"kind": MODEL}
    return rows


def _like(session: Session, user: User, *, as_a_fork: bool = False) -> QueryDict:
    """Builds form data for the same room, scenario, cast and limits as a session's."""
    data = QueryDict(mutable=True)
    shared = "" if as_a_fork else next((seat.model for seat in session.cast if seat.model), "")
    data.update({"room": str(session.room_id), "after": str(session.pk), "scenario": session.scenario, "model": shared})
    apart: Sequence[Seat] = ()
    if not as_a_fork:
        if why_missing(session.format):  # the room can still go on, with another scenario
            return data
        scenario = _scenario_as_it_ran(data, user) or scenario_named(session.scenario, user)
        apart = tick_like(data, session, scenario, user)
        data.update({name: str(value) for name, value in _limits_of(session, scenario).items() if value is not None})
    of_the_topic = sides_in(session.topic)  # the next question has its own
    for seat in session.cast:
        tools = still_usable(seat.tools if as_a_fork else tools_of(seat) if seat in apart else None, user)
        row = {name: getattr(seat, name) or "" for name in ("role", "persona", "model", "fallback", *REASONING_FIELDS)}
        row |= {"tools": tools_field(tools), "model": "" if seat.model == shared else seat.model}
        row["check_first"] = "yes" * (seat.check_first and can_check(tools) and not data.get("check_first"))
        row["side"] = "" if as_a_fork or all(each.side in ("", *of_the_topic) for each in session.cast) else seat.side
        for name, value in {**row, "name": "", "user": _taker(seat, user)}.items():
            data.appendlist(f"seat_{name}", value)
    return data


def _limits_of(session: Session, scenario: ScenarioFile) -> dict[str, object]:
    cso = next((seat for seat in session.seats.all() if seat.role == CSO), None)
    return {
        "usd": f"{session.max_usd.normalize():f}" if session.max_usd_given and session.max_usd is not None else None,
        "tokens": session.max_tokens if session.max_tokens_given else None,
        "minutes": session.max_minutes,
        "rounds": None if scenario.format.fixed_rounds or session.rounds == scenario.rounds else session.rounds,
        "tone": None if session.tone == scenario.spec.tone else session.tone,
        "cso": cso.persona if cso and session.cso_each_round else None,
    }


def _taker(seat: Seat, user: User) -> str:
    if seat.kind != AGENT:
        return seat.user.username if seat.user else ""
    offering = (each.name for each in user.computers.filter(agents__seat=seat) if seat.cli in each.offered)
    return f"{CLI_PREFIX}{seat.cli}@{next(offering, '')}"


def _change(seat: Seat, row: dict[str, Any], other_model: str) -> dict[str, Any]:
    """`other_model` is for a seat that had none, where the team has no default."""
    if row["kind"] == MODEL:
        row = {**row, "model": row["model"] or seat.model or other_model}
    unchanged = {"name", "check_first", *(["side"] * (not row["side"]))}
    unchanged.update(["persona"] * (row["persona"] == seat.persona))
    return {name: value for name, value in row.items() if name not in unchanged}
