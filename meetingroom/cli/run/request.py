"""Turns the command's arguments into a request, and checks what only this computer can."""

from collections.abc import Iterator, Sequence

from meetingroom.cli.agent.local import require_working
from meetingroom.lib.errors import Invalid, unknown
from meetingroom.sdk.requests import scenario_fields
from personas.directory import is_small
from rooms.launchers.clis import cli_named
from rooms.planning.scenario_files import ScenarioFile, read_scenario
from rooms.types.replies import PlannedSeat, ScenarioOut


def scenario_file(name_or_path: str) -> ScenarioFile | None:
    """Reads the scenario if the argument is a path."""
    fields = scenario_fields(name_or_path)
    try:
        return read_scenario(fields["scenario"], fields["scenario_source"]) if "scenario_source" in fields else None
    except Invalid as error:
        raise Invalid(f"{name_or_path}: {error}") from None


def assignments(scenario: ScenarioOut, field: str, option: str, pairs: Sequence[str]) -> Iterator[dict[str, str]]:
    """Reads the values of `--seat` or `--persona`."""
    for pair in pairs:
        role, _, value = pair.partition("=")
        if not value:
            roles = ", ".join(scenario.roles)
            raise Invalid(f"Write it as ROLE={field.upper()}, not {pair!r}. The roles are: {roles}.", option)
        if role not in scenario.roles:
            raise Invalid(unknown(f"{scenario.format} role", role, scenario.roles), option)
        yield {"role": role, field: value}


def check_seats(seats: Sequence[PlannedSeat], *, check: bool, reads: bool) -> None:
    """Refuses a CLI that does not run here, and a gate that a toy model would keep."""
    clis = [cli_named(name) for name in dict.fromkeys(seat.cli for seat in seats if seat.cli and not seat.computer)]
    if reads and not clis:
        raise Invalid("It is for CLI agents, and no seat has one. --file gives a folder to every seat.", "--read")
    for cli in clis:
        require_working(cli)
    if check and any(is_small(ref) for seat in seats for ref in (seat.model, seat.fallback) if ref):
        raise Invalid("The built-in model agrees with anything, so it cannot be a check. Name a real one.", "--check")
