"""These commands are clients. They need no database, and prepare no home."""

import json
import socket
from pathlib import Path
from typing import Annotated

import typer

from meetingroom.config import server_at

app = typer.Typer(help="CLI agents on this computer.", no_args_is_help=True)

ReadFolder = Annotated[
    Path | None,
    typer.Option(
        "--read",
        metavar="DIR",
        exists=True,
        file_okay=False,
        resolve_path=True,
        help="Let CLI agents read this folder.",
    ),
]
Url = Annotated[str, typer.Option("--url", metavar="URL", help="The server. By default, MEETINGROOM_URL.")]


@app.command()
def probe(as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False) -> None:
    """List the CLIs that are installed, with their versions."""
    from meetingroom.cli.agent.local import probe_all, show_probes

    probes = probe_all()
    if as_json:
        print(json.dumps({"clis": [each.as_json() for each in probes]}, indent=2))
    else:
        show_probes(probes)


@app.command("join")
def join_seat(
    code: Annotated[str, typer.Argument(help="From the room's page. Or set MEETINGROOM_TOKEN to a seat token.")] = "",
    url: Url = "",
    cli: Annotated[str, typer.Option(metavar="NAME", help="By default, the only one that is installed.")] = "",
    read: ReadFolder = None,
) -> None:
    """Take a seat with one of this computer's CLIs, until its session ends."""
    from meetingroom.cli.agent.join import join_a_seat

    join_a_seat(server_at(url), code, cli, read)


@app.command()
def serve(
    url: Url = "",
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="This computer's, in Settings.")] = "",
    read: ReadFolder = None,
) -> None:
    """Offer this computer's CLIs to the rooms that you start. MEETINGROOM_TOKEN is your API token."""
    from meetingroom.cli.agent.join import serve_seats

    serve_seats(server_at(url), name or socket.gethostname()[:60], read)
