"""Checks and completes a cast: the counts that a format allows, the sides of a debate, and the seats' names."""

from collections import Counter
from collections.abc import Sequence
from itertools import count, cycle

from meetingroom.lib.errors import Invalid, unknown
from meetingroom.lib.validation import validate
from rooms.protocol.authorship import RESERVED_NAMES
from rooms.protocol.course import Format
from rooms.protocol.sides import FOR_AND_AGAINST, sides_in
from rooms.types.requests import LONGEST_PHRASE, MOST_SEATS, Assignment, SeatSpec


def usual_cast(format_: Format) -> list[SeatSpec]:
    return [SeatSpec(role=role.name, persona=role.persona) for role in format_.roles for _ in range(role.usual)]


def check_roles(format_: Format, seats: Sequence[SeatSpec]) -> None:
    names = [role.name for role in format_.roles]
    for index, seat in enumerate(seats):
        if seat.role not in names:
            raise Invalid(unknown(f"{format_.name} role", seat.role, names), "seats", index, "role")
        if seat.side and not format_.role(seat.role).takes_side:
            raise Invalid(f"A {format_.name}'s {seat.role} takes no side.", "seats", index, "side")
    filled = Counter(seat.role for seat in seats)
    for role in format_.roles:
        if not role.fewest <= filled[role.name] <= role.most:
            allowed = f"exactly {role.most}" if role.fewest == role.most else f"{role.fewest} to {role.most}"
            raise Invalid(
                f"A {format_.name} takes {allowed} in the role {role.name}, not {filled[role.name]}.", "seats"
            )
    if len(seats) > MOST_SEATS:
        raise Invalid(f"A session has at most {MOST_SEATS} seats, not {len(seats)}.", "seats")
    if len(seats) < format_.fewest_seats:
        raise Invalid(f"A {format_.name} takes at least {format_.fewest_seats} seats, not {len(seats)}.", "seats")


def grown_to_sides(format_: Format, seats: Sequence[SeatSpec], *, topic: str, sides: Sequence[str]) -> list[SeatSpec]:
    """Grows the cast to a seat for each side given, or for each option of the topic if a seat still lacks a side."""
    role = format_.sided_role
    holders = [seat for seat in seats if role and seat.role == role.name]
    if role is None or not holders:
        return list(seats)
    dealt = [*sides, *(seat.side for seat in holders[len(sides) :])]
    wanted = len(sides) if all(dealt) else len(sides_in(topic))
    models = [{"model": seat.model, "fallback": seat.fallback} for seat in holders if seat.kind == "model"]
    # A cast that names a model for every seat may have no other to fall back on.
    like = models[-1] if models and all(each["model"] for each in models) else {}
    return [
        *seats,
        *[SeatSpec(role=role.name, **like).with_defaults(holders[-1])] * (min(wanted, role.most) - len(holders)),
    ]


def with_assignments(format_: Format, seats: Sequence[SeatSpec], assignments: Sequence[Assignment]) -> list[SeatSpec]:
    """Gives each model and persona to the next seat of its role, or to a new seat when none is left."""
    roles, cast = [role.name for role in format_.roles], list(seats)
    filled: Counter[tuple[str, str]] = Counter()
    for number, assignment in enumerate(assignments):
        if (role := assignment.role) not in roles:
            raise Invalid(unknown(f"{format_.name} role", role, roles), "assign", number, "role")
        for field in filter(assignment.model_dump().get, ("model", "persona")):
            if filled[role, field] == sum(seat.role == role for seat in cast):
                cast.insert(0 if role == roles[0] else len(cast), SeatSpec(role=role))
            at = [index for index, seat in enumerate(cast) if seat.role == role][filled[role, field]]
            vacated = {"kind": "model", "cli": "", "computer": "", "user": ""} if field == "model" else {}
            cast[at] = validate(SeatSpec, {**cast[at].model_dump(), **vacated, field: getattr(assignment, field)})
            filled[role, field] += 1
    return cast


def with_sides(format_: Format, seats: Sequence[SeatSpec], *, topic: str, sides: Sequence[str]) -> list[SeatSpec]:
    """Gives every seat that takes a side its side: the next one given, else its own, else one from the topic."""
    role = format_.sided_role
    if role is None:
        if sides:
            raise Invalid(f"A {format_.name} has no sides. A debate does.", "sides")
        return list(seats)

    cast = list(seats)
    options = sides_in(topic)
    debaters = [index for index, seat in enumerate(cast) if seat.role == role.name]
    if len(sides) > len(debaters):
        raise Invalid(f"There are {len(sides)} sides for {len(debaters)} seats in the role {role.name}.", "sides")

    chosen = {index: cast[index].side for index in debaters} | dict(zip(debaters, sides, strict=False))
    taken = {side.casefold() for side in chosen.values()}
    if options == FOR_AND_AGAINST and (
        named := [side for side in chosen.values() if side and side.title() not in options]
    ):
        options = (f"Anything but {' or '.join(named)}"[:LONGEST_PHRASE],)
    spare = cycle([option for option in options if option.casefold() not in taken] or options)
    for index, side in chosen.items():
        cast[index] = cast[index].model_copy(update={"side": side or next(spare)})
    if len({cast[index].side.casefold() for index in debaters}) == 1:
        raise Invalid(f"A {format_.name} takes at least two different sides.", "sides")
    return cast


def name_seats(seats: Sequence[SeatSpec], defaults: Sequence[str]) -> list[str]:
    """Returns a unique name for each seat, since seats address each other by them. Defaults that clash are numbered."""
    taken = {name.casefold() for name in RESERVED_NAMES}
    for index, seat in enumerate(seats):
        if seat.name.casefold() in taken:
            raise Invalid(f"The name {seat.name!r} is taken.", "seats", index, "name")
        if seat.name:
            taken.add(seat.name.casefold())
    wanted = Counter(default.casefold() for seat, default in zip(seats, defaults, strict=True) if not seat.name)
    names = []
    for seat, default in zip(seats, defaults, strict=True):
        name = seat.name or default
        if not seat.name and (wanted[default.casefold()] > 1 or default.casefold() in taken):
            name = next(f"{default} {n}" for n in count(1) if f"{default} {n}".casefold() not in taken)
        taken.add(name.casefold())
        names.append(name)
    return names
