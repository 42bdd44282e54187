"""Previews who will speak when in a scenario, if every turn is taken."""

from dataclasses import dataclass
from itertools import groupby

from personas.models import Persona
from personas.registry import AT_RANDOM
from rooms.models import CSO
from rooms.planning.cast import name_seats
from rooms.planning.scenario_files import ScenarioFile
from rooms.protocol.forecast import forecast
from rooms.protocol.steps import Turn
from rooms.protocol.transcript import Phase, Seat, Setup
from rooms.types.requests import MOST_SEATS

ROUNDS_SHOWN = 3
_OUTSIDE_THE_ROUNDS = {Phase.OPENING: "Opening", Phase.CLOSING: "Closing", Phase.MANIFESTO: "Manifestos"}


@dataclass(frozen=True)
class RunningOrder:
    scenario: ScenarioFile
    parts: list[tuple[str, list[tuple[Turn, ...]]]]
    rounds_left_out: int
    ends: str


def running_order(scenario: ScenarioFile) -> RunningOrder:
    spec, format_, specs = scenario.spec, scenario.format, scenario.seats
    known = dict(
        Persona.objects.filter(proposed=False, slug__in=[seat.persona for seat in specs]).values_list("slug", "name")
    )
    known |= {
        seat.persona: seat.persona.replace(AT_RANDOM, "One of ") for seat in specs if seat.persona.startswith(AT_RANDOM)
    }
    names = name_seats(specs, [known.get(seat.persona, seat.role.replace("_", " ").capitalize()) for seat in specs])
    setup = Setup(
        format=spec.format,
        topic="",
        seats=tuple(Seat(id_, name, seat.role) for id_, (name, seat) in enumerate(zip(names, specs, strict=True), 1)),
        rounds=min(scenario.rounds, ROUNDS_SHOWN),
        max_words=spec.max_words,
        blind_first=format_.blind_first if spec.blind_first is None else spec.blind_first,
        cso=Seat(MOST_SEATS + 1, "CSO", CSO) if spec.cso else None,
        cso_each_round=bool(spec.cso and spec.cso.each_round),
    )
    parts = groupby(
        forecast(setup, 0).steps, lambda step: _OUTSIDE_THE_ROUNDS.get(step[0].phase, f"Round {step[0].round}")
    )
    ends = format_.ends.format(rounds=scenario.rounds)
    return RunningOrder(scenario, [(name, list(steps)) for name, steps in parts], scenario.rounds - setup.rounds, ends)
