"""From `run`'s arguments to the request that REST also takes."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from meetingroom.cli.agent.local import require_working
from meetingroom.cli.run.host import Host
from meetingroom.lib import frontmatter
from meetingroom.lib.errors import Invalid, unknown
from meetingroom.lib.validation import validate
from rooms.launchers.clis import cli_named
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
    assign = [
        *_assignments(scenario.format, "model", "--seat", models),
        *_assignments(scenario.format, "persona", "--persona", personas),
    ]
    request = validate(SessionRequest, {**fields, "assign": assign, "fallback": fallback})
    seats = host.estimate(request).seats
    clis = [cli_named(name) for name in dict.fromkeys(seat.cli for seat in seats if seat.cli and not seat.computer)]
    if reads and not clis:
        raise Invalid("It is for CLI agents, and no seat has one. --file gives a folder to every seat.", "--read")
    for cli in clis:
        require_working(cli)
    return request, scenario.format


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


def _assignments(format_: Format, field: str, option: str, pairs: Sequence[str]) -> Iterator[dict[str, str]]:
    roles = [role.name for role in format_.roles]
    for pair in pairs:
        role, _, value = pair.partition("=")
        if not value:
            raise Invalid(f"Write it as ROLE={field.upper()}, not {pair!r}. The roles are: {', '.join(roles)}.", option)
        if role not in roles:
            raise Invalid(unknown(f"{format_.name} role", role, roles), option)
        yield {"role": role, field: value}
