"""Which CLIs this computer has."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from meetingroom.cli.terminal import say, without_controls
from meetingroom.lib.errors import Invalid
from rooms.launchers.clis import CLIS, cli_named
from rooms.launchers.clis.cli import Cli
from rooms.launchers.launcher import further_arguments, require_installed, version_of


@dataclass(frozen=True)
class Probe:
    cli: Cli
    path: str | None
    version: str | None = None
    problem: str | None = None

    def as_json(self) -> dict[str, object]:
        facts = {"path": self.path, "version": self.version, "problem": self.problem, "tried": self.cli.tried or None}
        return {"name": self.cli.name, **facts, "experimental": bool(self.cli.caution)}


def probe_all() -> list[Probe]:
    with ThreadPoolExecutor() as threads:
        return list(threads.map(_probe, CLIS.values()))


def show_probes(probes: list[Probe]) -> None:
    for each in probes:
        found = each.problem or (f"{each.version}, at {each.path}" if each.path else "not installed")
        print(without_controls(f"cli:{each.cli.name:<12} {each.cli.title}: {found} ({each.cli.standing})"))


def chosen(name: str) -> Cli:
    installed = [each.name for each in CLIS.values() if shutil.which(each.program)]
    if not name and len(installed) != 1:
        problem = f"Choose one of {', '.join(installed)}." if installed else f"None is installed of {', '.join(CLIS)}."
        raise Invalid(problem, "--cli")
    return cli_named(name.removeprefix("cli:") or installed[0], "--cli")


def require_working(cli: Cli) -> None:
    """Before a session is started, or a code is spent."""
    require_installed(cli)
    further_arguments(cli)
    if cli.caution:
        say(f"Experimental: {cli.caution}", "yellow")


def _probe(cli: Cli) -> Probe:
    path = shutil.which(cli.program)
    try:
        return Probe(cli, path, version_of(cli) if path else None)
    except Invalid as error:
        return Probe(cli, path, problem=str(error))
