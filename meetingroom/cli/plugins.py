import json
from typing import Annotated

import typer

from meetingroom.cli.terminal import without_controls
from meetingroom.home import set_up_django


def plugins(as_json: Annotated[bool, typer.Option("--json", help="Print them as one JSON list.")] = False) -> None:
    """List the installed plugins, what each adds, and what is wrong with any."""
    set_up_django()
    from meetingroom.inventory import inventory

    listed = inventory()
    if as_json:
        print(json.dumps([each.model_dump() for each in listed], indent=2))
        return
    for plugin in listed:
        lines = [f"  {kind}: {', '.join(names)}" for kind, names in plugin.adds.items()]
        lines += [f"  problem: {problem}" for problem in plugin.problems]
        print(without_controls("\n".join([f"{plugin.name} ({plugin.package})", *(lines or ["  It adds nothing."])])))
