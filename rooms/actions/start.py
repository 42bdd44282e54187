"""Starting a session. Everything is checked first, so that bad input costs no model call and leaves nothing behind."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from hashlib import sha256

from django.db import transaction

from meetingroom.accounts.actions import first_admin
from meetingroom.accounts.models import User
from meetingroom.lib.errors import Conflict, Invalid, NotFound
from personas.directory import check_model, default_model, offered_models
from personas.registry import persona_named
from rooms.access import require_writer, room_to_steer
from rooms.actions.leases import Lease, claim
from rooms.actions.log import locked
from rooms.actions.queue import admit, admit_queued, lock_queue
from rooms.cast import check_roles, grown_to_sides, name_seats, with_sides
from rooms.models import Room, Seat, Session
from rooms.protocol.sides import sides_in
from rooms.registry import ScenarioFile, read_scenario, scenario_named
from rooms.specs import SeatSpec, SessionRequest

MODELS_SUGGESTED = 12


@dataclass(frozen=True)
class Plan:
    """A request that has passed every check."""

    request: SessionRequest
    scenario: ScenarioFile
    seats: list[Seat]

    @property
    def models(self) -> list[str]:
        return sorted({ref for seat in self.seats for ref in (seat.model, seat.fallback) if ref})


def start_session(request: SessionRequest, *, user: User, idempotency_key: str = "") -> Session:
    room = room_to_steer(user, request.room) if request.room else None
    require_writer(user)
    if repeat := _started_before(request, user, idempotency_key):
        return repeat
    plan = plan_session(request, user=user)
    with transaction.atomic():
        lock_queue()
        if room and not Room.objects.filter(pk=room.pk).exists():
            raise NotFound
        # The first try may have arrived while this one was being checked.
        session = _started_before(request, user, idempotency_key) or _create(plan, user, room, idempotency_key)
        return admit_queued().get(session.pk, session)


@transaction.atomic
def start_leased(plan: Plan) -> Lease:
    """For a command that drives its own session: it passes the queue, and no server can take it first."""
    session_id = _create(plan, first_admin(), None, "").pk
    with locked(session_id) as session:
        admit(session)
    lease = claim(session_id)
    assert lease, "nobody else can see the session yet"
    return lease


def plan_session(request: SessionRequest, *, user: User | None) -> Plan:
    if request.scenario_source:
        scenario = read_scenario(request.scenario, request.scenario_source)
    else:
        scenario = scenario_named(request.scenario)
    with scenario.document.naming_lines(f"Scenario {scenario.slug}: ") if request.seats is None else nullcontext():
        cast = request.seats
        if cast is None:
            cast = grown_to_sides(scenario.format, scenario.seats, request.sides or sides_in(request.topic))
        check_roles(scenario.format, cast)
        cast = with_sides(scenario.format, cast, topic=request.topic, sides=request.sides)
        return Plan(request, scenario, _seats(cast, request.model, user))


def _seats(cast: list[SeatSpec], session_model: str, user: User | None) -> list[Seat]:
    check = cache(check_model)

    def checked(ref: str, *field: str | int) -> str:
        try:
            return ref and check(ref, user=user)
        except Invalid as error:
            raise Invalid(error.problem, *field) from None

    personas = [
        persona_named(spec.persona, "seats", index, "persona") if spec.persona else None
        for index, spec in enumerate(cast)
    ]
    roles = [spec.role.replace("_", " ").capitalize() for spec in cast]
    names = name_seats(cast, [persona.name if persona else role for persona, role in zip(personas, roles, strict=True)])
    checked(session_model, "model")
    return [
        Seat(
            position=index,
            name=name,
            role=spec.role,
            kind=spec.kind,
            side=spec.side,
            persona=spec.persona,
            persona_version=persona.version if persona else None,
            persona_prompt=persona.prompt if persona else "",
            model=checked(spec.model, "seats", index, "model") or checked(session_model or _default_model(), "model"),
            fallback=checked(spec.fallback, "seats", index, "fallback"),
        )
        for index, (spec, persona, name) in enumerate(zip(cast, personas, names, strict=True))
    ]


def _default_model() -> str:
    if model := default_model():
        return model
    models, problems = offered_models()
    examples = f"For example: {', '.join(models[:MODELS_SUGGESTED])}." if models else " ".join(problems)
    raise Invalid(f"Choose a model, as provider:model, or set MEETINGROOM_MODEL. {examples}".strip(), "model")


def _started_before(request: SessionRequest, user: User, key: str) -> Session | None:
    session = Session.objects.filter(started_by=user, idempotency_key=key).first() if key else None
    if session and session.request_digest != _digest(request):
        raise Conflict("This Idempotency-Key was used for a different request.")
    return session


def _digest(request: SessionRequest) -> str:
    return sha256(request.model_dump_json(exclude_defaults=True).encode()).hexdigest()


def _create(plan: Plan, user: User | None, room: Room | None, idempotency_key: str) -> Session:
    request, scenario, spec = plan.request, plan.scenario, plan.scenario.spec
    session = Session.objects.create(
        room=room or Room.objects.create(owner=user, title=request.topic),
        position=room.sessions.count() + 1 if room else 1,
        started_by=user,
        idempotency_key=idempotency_key,
        request_digest=_digest(request),
        scenario=scenario.slug,
        scenario_title=spec.title,
        scenario_source=scenario.source,
        format=spec.format,
        topic=request.topic,
        brief=f"{scenario.document.body}\n\n{request.brief}".strip(),
        tone=request.tone or spec.tone,
        rounds=request.rounds or spec.rounds,
        max_words=spec.max_words,
        blind_first=scenario.format.blind_first if spec.blind_first is None else spec.blind_first,
        pauses_on_failure=request.on_failure == "pause",
    )
    for seat in plan.seats:
        seat.session = session
    Seat.objects.bulk_create(plan.seats)
    return session
