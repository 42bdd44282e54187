"""The CLIs that can be launched. Nothing here needs Django, since it runs on members' own computers."""

from meetingroom.lib.errors import Invalid, unknown
from rooms.launchers.clis.antigravity import ANTIGRAVITY
from rooms.launchers.clis.claude import CLAUDE
from rooms.launchers.clis.cli import Cli
from rooms.launchers.clis.codex import CODEX
from rooms.launchers.clis.opencode import OPENCODE

CLIS = {cli.name: cli for cli in (CLAUDE, CODEX, OPENCODE, ANTIGRAVITY)}


def cli_named(name: str, *field: str | int) -> Cli:
    if name not in CLIS:
        raise Invalid(unknown("CLI", name, CLIS), *field)
    return CLIS[name]
