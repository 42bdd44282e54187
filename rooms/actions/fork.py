"""Forks a session: a new one in the same room copies its messages up to some number, and goes on from there."""

from copy import copy
from dataclasses import replace

from django.db import transaction

from meetingroom.accounts.models import User
from meetingroom.lib.errors import Invalid
from rooms.actions.log import locked
from rooms.actions.progress import apply_steering, emit_message
from rooms.actions.queue import admit_queued, lock_queue
from rooms.actions.start import store
from rooms.documents.typed_text import Screen
from rooms.models import AGENT, CSO, HUMAN, MODEL, Attempt, Computer, Message, Seat, Session
from rooms.planning.caps import set_caps
from rooms.planning.plan import Plan
from rooms.planning.screening import mask_personas, masked_seats
from rooms.planning.seating import SeatBuilder
from rooms.protocol.course import FINAL_PHASES, Format
from rooms.protocol.formats import format_named, why_missing
from rooms.protocol.transcript import (
    BossRouting,
    Control,
    CsoPass,
    Handover,
    Holder,
    Overrule,
    Replacement,
    Skip,
    WrapUp,
)
from rooms.record import add_control, read_control, read_record, stored_marks
from rooms.tools.choosing import can_check, still_usable
from rooms.types.requests import BudgetSpec, CsoSpec, ForkRequest, SeatSpec

_SET_UP = (
    *("scenario", "scenario_title", "scenario_source", "format", "topic", "brief", "tone", "rounds", "max_words"),
    *("sections", "blind_first", "cso_each_round", "seed", "knows_until", "knows_of", "subjects", "extracts"),
    "long_question",
)


def fork_session(origin: Session, request: ForkRequest, *, user: User) -> Session:
    if problem := why_missing(origin.format):
        raise Invalid(problem)
    if request.after > (posted := origin.messages.exclude(number=None).count()):
        raise Invalid(f"The session has {posted} messages, so give a number from 0 to {posted}.", "after")
    old_seats = list(origin.seats.select_related("user"))
    builder = SeatBuilder(user, keeps=[seat.persona for seat in old_seats])
    screen = Screen()
    seats = _seats(format_named(origin.format), old_seats, masked_seats(screen, request.seats), builder)
    mask_personas(screen, seats)
    _refuse_changes_to_skipped_seats(origin, request.after, old_seats, seats)
    session = Session(**{name: getattr(origin, name) for name in _SET_UP}, pauses_on_failure=True)
    session.forked_from, session.forked_after, session.left_out = origin, request.after, screen.left_out
    if not request.after:  # it keeps nothing, so it can take the course that its format has today
        session.rounds = format_named(origin.format).fixed_rounds or origin.rounds
    budget = BudgetSpec(
        usd=origin.max_usd if origin.max_usd_given else None,
        tokens=origin.max_tokens if origin.max_tokens_given else None,
        minutes=origin.max_minutes,
    )
    set_caps(session, request.budget.over(budget) if request.budget else budget, user, builder, seats)
    named = {change.user.casefold() for change in request.seats or ()}
    kept = [seat.user.username for seat in seats if seat.user and seat.user.username.casefold() not in named]
    with transaction.atomic():
        lock_queue()
        store(Plan(session, seats, unasked=kept), user, origin.room)
        admit_queued()
        with locked(session.pk) as session:
            new_seats = {old.pk: new for old, new in zip(old_seats, seats, strict=True)}
            _copy_transcript(origin, session, new_seats, request.after)
            apply_steering(session, "The fork goes on from a later turn.")
    return session


def _seats(format_: Format, old_seats: list[Seat], changes: list[SeatSpec] | None, builder: SeatBuilder) -> list[Seat]:
    """Builds the fork's seats. What a seat's change leaves out stays as it was, down to its persona's version."""
    cast = [seat for seat in old_seats if seat.role != CSO]
    changes = [SeatSpec(role=seat.role) for seat in cast] if changes is None else changes
    if [change.role for change in changes] != (roles := [seat.role for seat in cast]):
        raise Invalid(f"A fork keeps the seats' roles, in this order: {', '.join(roles)}.", "seats")
    seats = builder.cast(format_, [_changed(*each, builder.user) for each in zip(cast, changes, strict=True)], "")
    for old, new, change in zip(cast, seats, changes, strict=True):
        if "persona" not in change.model_fields_set:
            new.persona, new.persona_version, new.persona_prompt = old.persona, old.persona_version, old.persona_prompt
            new.avatar = old.avatar
        if old.kind == new.kind == AGENT and "computer" not in change.model_fields_set:
            own = Computer.objects.filter(user=builder.user, agents__seat=old)
            new.agent.computer = next((each for each in own if new.cli in each.offered), None)
    observers = [CsoSpec(model=seat.model, persona=seat.persona) for seat in old_seats if seat.role == CSO]
    return [*seats, *(builder.cso(spec, seats) for spec in observers)]


def _refuse_changes_to_skipped_seats(origin: Session, after: int, old_seats: list[Seat], seats: list[Seat]) -> None:
    skips = {each.data["seat"]: each.after for each in origin.controls.filter(kind="skip", after__lt=after)}
    for index, (old, new) in enumerate(zip(old_seats, seats, strict=True)):
        if old.pk in skips and (old.taken_by, old.user, old.persona) != (new.taken_by, new.user, new.persona):
            remedy = f"To bring it back, fork after #{skips[old.pk]} or earlier."
            raise Invalid(f"{old.name} had been skipped by then, and takes no turn. {remedy}", "seats", index)


def _changed(seat: Seat, change: SeatSpec, user: User | None) -> SeatSpec:
    given = change.model_dump(exclude_unset=True)
    kind = given.get("kind", MODEL if given.get("model") else HUMAN if given.get("user") else seat.kind)
    tools = still_usable(seat.tools, user)
    kept = {"side": seat.side, "kind": kind, "tools": tools, "check_first": seat.check_first and can_check(tools)}
    kept |= {"effort": seat.effort or None, "max_output_tokens": seat.max_output_tokens}
    if kind == seat.kind:
        kept |= {"model": seat.model, "fallback": seat.fallback, "user": seat.user.username if seat.user else ""}
        kept["cli"] = seat.cli
        was = {"persona": seat.persona, "user": kept["user"], "cli": seat.cli}
        if all(given.get(name, value) == value for name, value in was.items()):
            kept["name"] = seat.name
    return SeatSpec.model_construct(**{**kept, **given})


def _copy_transcript(origin: Session, fork: Session, new_seats: dict[int, Seat], after: int) -> None:
    transcript = read_record(origin).transcript
    for row in origin.messages.filter(number__lte=after).select_related("attempt", "seat").order_by("number"):
        marks = transcript.posted[row.number or 0].marks
        row.marks = stored_marks(
            replace(marks, order=BossRouting(new_seats[marks.order.to].pk if marks.order.to else None))
        )
        emit_message(fork, _copy_message(row, fork, new_seats))
    for entry in origin.controls.filter(after__lte=after).order_by("pk"):
        control: Control = read_control(entry.kind, entry.data)
        # What steered the very next turn is left behind: doing that turn differently is what a fork is for.
        shaped_what_is_kept = entry.after < after
        match control:
            case Skip() | Replacement() if shaped_what_is_kept:
                add_control(fork, replace(control, seat=new_seats[control.seat].pk), entry.after)
            case WrapUp() if any(each.phase in FINAL_PHASES and n <= after for n, each in transcript.posted.items()):
                add_control(fork, replace(control, waits_for=()), entry.after)
            case Handover():
                findings = tuple(replace(each, seat=new_seats[each.seat].pk) for each in control.findings)
                add_control(fork, replace(control, findings=findings), 0)
            case Overrule() | CsoPass() if shaped_what_is_kept or not entry.after:
                add_control(fork, control, entry.after)


def _copy_message(row: Message, fork: Session, new_seats: dict[int, Seat]) -> Message:
    """Copies a message into the fork, with its author and model. Its cost stays with the session that paid it."""
    message, source = copy(row), row.attempt
    message.pk, message.session = None, fork
    if row.seat and source:
        message.holder = row.holder or vars(Holder(row.seat.side, row.seat.kind, row.seat.cli))
        message.seat = seat = new_seats[row.seat.pk]
        message.attempt = Attempt.objects.create(
            session=fork,
            seat=seat,
            number=seat.attempts.filter(phase=row.phase, round=row.round).count() + 1,
            state=Attempt.State.ANSWERED,
            **{name: getattr(source, name) for name in ("phase", "round", "take", "provider", "model", "tool_calls")},
        )
        for step in source.steps.all() if source.tool_calls else ():
            step.pk, step.attempt = None, message.attempt
            step.save()
            fork.evidence_count = max(fork.evidence_count, step.number)
    message.save(force_insert=True)
    return message
