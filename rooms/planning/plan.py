"""Turns a request into a plan. Every surface starts here, so one request gives one plan on all of them."""

from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from meetingroom.accounts.models import User
from meetingroom.lib.errors import Invalid
from meetingroom.lib.validation import validate
from rooms.documents.diffs import holds_a_diff
from rooms.documents.typed_text import Screen
from rooms.models import HUMAN, Attachment, Seat, Session
from rooms.planning.caps import set_caps
from rooms.planning.cast import check_roles, grown_to_sides, with_assignments, with_sides
from rooms.planning.scenario_files import ScenarioFile, read_scenario
from rooms.planning.scenarios import is_own, scenario_named
from rooms.planning.screening import mask_personas, masked_request, masked_scenario
from rooms.planning.seating import SeatBuilder
from rooms.protocol.formats.check import CHECK
from rooms.protocol.titles import title_of
from rooms.types.requests import BudgetSpec, SeatSpec, SessionRequest
from rooms.types.reviews import ReviewSpec


@dataclass(frozen=True)
class Plan:
    """A session that has passed every check, and is not stored yet."""

    session: Session
    seats: list[Seat]
    attachments: list[Attachment] = field(default_factory=list)
    unasked: Collection[str] = ()  # members whom the starter did not seat, and so must not be let in by a seat
    review: ReviewSpec = field(default_factory=ReviewSpec)

    @property
    def models(self) -> list[str]:
        return sorted({ref for seat in self.seats for ref in (seat.model, seat.fallback) if ref})


def plan_session(request: SessionRequest, *, user: User | None) -> Plan:
    if request.scenario_source:
        scenario = read_scenario(request.scenario, request.scenario_source)
    else:
        scenario = scenario_named(request.scenario, user)
    screen, format_ = Screen(), scenario.format
    if request.review and not format_.has_findings:
        raise Invalid(f"A {format_.name} has no findings. Choose a code review.", "scenario")
    request = masked_request(screen, request, is_a_review=format_.has_findings)
    scenario = masked_scenario(screen, scenario)
    spec = scenario.spec
    builder = SeatBuilder(user, keeps=[seat.persona for seat in (*scenario.seats, spec.cso) if seat])
    is_as_written = (request.seats, request.tools, request.check_first) == (None,) * 3
    is_as_written &= not (request.assign or request.fallback)
    with scenario.document.naming_lines(f"Scenario {scenario.slug}: ") if is_as_written else nullcontext():
        seats = builder.cast(format_, _cast(scenario, request), request.model)
    if cso := request.cso.over(spec.cso) if request.cso else spec.cso:
        seats.append(builder.cso(cso, seats))
    mask_personas(screen, seats)
    title = title_of(request.topic)
    # In the brief, a reviewer cannot approve it without reading it all.
    pasted_diff = request.topic if format_.has_findings and holds_a_diff(request.topic) else ""
    question = title if pasted_diff else request.topic
    session = Session(
        started_by=user,
        scenario=scenario.slug,
        scenario_title=spec.title,
        scenario_source=scenario.source,
        format=spec.format,
        topic=title,
        long_question="" if question == title else question,
        brief="\n\n".join(filter(None, [scenario.document.body.strip(), request.brief, pasted_diff])),
        tone=request.tone or spec.tone,
        rounds=format_.fixed_rounds or request.rounds or scenario.rounds,
        sections=spec.sections,
        max_words=spec.max_words,
        blind_first=format_.blind_first if spec.blind_first is None else spec.blind_first,
        pauses_on_failure=request.on_failure == "pause",
        cso_each_round=bool(cso and cso.each_round),
        delivers=request.deliver,
        extracts=request.extract,
        left_out=screen.left_out,
    )
    set_caps(session, (request.budget or BudgetSpec()).over(spec.budget), user, builder, seats)
    unasked = {each.user.username for each in seats if each.user} - {*request.let_in}
    if unasked and (request.seats is not None or request.scenario_source or is_own(request.scenario, user)):
        unasked = set()  # the cast is the starter's own
    return Plan(session, seats, _staged(request.attachments, owner=user), unasked, request.review or ReviewSpec())


def plan_internal(fields: dict[str, Any], *, user: User | None) -> Plan:
    """Plans a session whose result another feature reads. Nobody watches it, so a failure ends it."""
    plan = plan_session(validate(SessionRequest, {**fields, "extract": False, "on_failure": "fail"}), user=user)
    plan.session.internal = True
    return plan


def as_a_review(plan: Plan) -> Plan:
    """Turns the plan of a single reply into that of one review of its brief, which leaves a form."""
    plan.session.format, plan.seats[0].role = CHECK.name, CHECK.roles[0].name
    return plan


def _cast(scenario: ScenarioFile, request: SessionRequest) -> list[SeatSpec]:
    """Returns the seats with their sides, each filled in from the request and then from the scenario."""
    format_, cast = scenario.format, scenario.seats if request.seats is None else request.seats
    check_roles(format_, cast)
    cast = grown_to_sides(format_, cast, topic=request.topic, sides=request.sides)
    check_roles(format_, cast := with_assignments(format_, cast, request.assign))
    tools = scenario.spec.tools if request.tools is None else request.tools

    def filled_in(seat: SeatSpec) -> SeatSpec:
        fallback = seat.fallback or ("" if seat.kind == HUMAN else request.fallback)
        given: dict[str, object] = {"tools": tools if seat.tools is None else seat.tools, "fallback": fallback}
        wishes = (seat.check_first, request.check_first, scenario.spec.check_first)
        given["check_first"] = next(each for each in wishes if each is not None)
        return seat.model_copy(update=given).with_defaults(request, scenario.spec)

    return with_sides(format_, list(map(filled_in, cast)), topic=request.topic, sides=request.sides)


def _staged(ids: Sequence[UUID], *, owner: User | None) -> list[Attachment]:
    found = Attachment.objects.filter(owner=owner, room=None).in_bulk(ids)
    if len(found) < len(set(ids)):
        raise Invalid("One of them was used already, or has expired. Attach its files again.", "attachments")
    return [found[id_] for id_ in dict.fromkeys(ids)]
