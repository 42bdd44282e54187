"""From `run`'s arguments to the request that REST also takes."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from meetingroom.cli.agent.local import make_sure_of
from meetingroom.cli.run.host import Host
from meetingroom.lib import frontmatter
from meetingroom.lib.errors import Invalid, unknown
from meetingroom.lib.validation import validate
from rooms.actions.start import would_let_in
from rooms.launchers.clis import cli_named
from rooms.planning.cast import grown_to_sides
from rooms.planning.scenario_files import ScenarioFile, read_scenario
from rooms.protocol.course import Format
from rooms.types.requests import SessionRequest


def build_request(
    host: Host,
    name_or_path: str,
    fields: dict[str, Any],
    *,
    models: Sequence[str],
    personas: Sequence[str],
    fallback: str,
    check: bool,
    reads: bool,
) -> tuple[SessionRequest, Format]:
    scenario = scenario_from(name_or_path, host.scenario)
    if check and not scenario.format.has_verdict:
        raise Invalid(
            f"A {scenario.format.name} has no verdict to check. A deliberation or a code review does.", "--check"
        )
    fields = {
        **fields,
        "scenario": scenario.slug,
        "scenario_source": scenario.source if _is_path(name_or_path) else None,
    }
    request = validate(SessionRequest, fields)
    if models or personas or fallback:
        # The server takes seats that are sent to it for the starter's own choice.
        named = [] if request.scenario_source else [seat.user for seat in scenario.seats if seat.user]
        if unasked := [name for name in named if name not in request.let_in]:
            raise Invalid(would_let_in(unasked[0]), "--let-in")
        request = validate(SessionRequest, {**fields, "seats": _cast(scenario, request, models, personas, fallback)})
    seats = [seat.under(request.model) for seat in request.seats or scenario.seats]
    clis = [cli_named(name) for name in dict.fromkeys(seat.cli for seat in seats if seat.cli and not seat.computer)]
    if reads and not clis:
        raise Invalid("It is for CLI agents, and no seat has one. --file gives a folder to every seat.", "--read")
    for cli in clis:
        make_sure_of(cli)
    return request, scenario.format


def _cast(
    scenario: ScenarioFile, request: SessionRequest, models: Sequence[str], personas: Sequence[str], fallback: str
) -> list[dict[str, Any]]:
    cast = grown_to_sides(scenario.format, scenario.seats, topic=request.topic, sides=request.sides)
    seats = [seat.model_dump() for seat in cast]
    _fill(seats, scenario.format, "model", "--seat", models)
    _fill(seats, scenario.format, "persona", "--persona", personas)
    return [
        {**seat, "fallback": seat.get("fallback") or fallback} if seat.get("kind") != "human" else seat
        for seat in seats
    ]


def _is_path(name_or_path: str) -> bool:
    return any(character in name_or_path for character in "./\\")  # no scenario's name has one


def scenario_from(name_or_path: str, named: Callable[[str], ScenarioFile]) -> ScenarioFile:
    if not _is_path(name_or_path):
        return named(name_or_path)
    path = Path(name_or_path)
    try:
        return read_scenario(path.stem[:80], frontmatter.read_file(path))
    except Invalid as error:
        raise Invalid(f"{path}: {error}") from None


def _fill(seats: list[dict[str, Any]], format_: Format, field: str, option: str, values: Sequence[str]) -> None:
    """Each value goes to the next seat of its role, or to a new one when none is left."""
    roles = [role.name for role in format_.roles]
    filled: Counter[str] = Counter()
    for pair in values:
        role, _, value = pair.partition("=")
        if not value:
            raise Invalid(f"Write it as ROLE={field.upper()}, not {pair!r}. The roles are: {', '.join(roles)}.", option)
        if role not in roles:
            raise Invalid(unknown(f"{format_.name} role", role, roles), option)
        if filled[role] == sum(seat["role"] == role for seat in seats):
            seats.insert(0 if role == roles[0] else len(seats), {"role": role})
        seat = [seat for seat in seats if seat["role"] == role][filled[role]]
        seat |= {field: value} | ({"kind": "model", "cli": "", "computer": "", "user": ""} if field == "model" else {})
        filled[role] += 1
