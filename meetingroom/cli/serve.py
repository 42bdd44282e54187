from typing import Annotated

import typer

from meetingroom.cli.terminal import say
from meetingroom.config import DEFAULT_HOST, DEFAULT_PORT, read_config
from meetingroom.home import prepare_home


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets others in; set MEETINGROOM_URL too.")] = DEFAULT_HOST,
    port: Annotated[int, typer.Option(min=0, max=65535)] = DEFAULT_PORT,
) -> None:
    """Start the server, and the engine that runs its sessions."""
    prepare_home()
    from meetingroom.lib.links import LOOPBACK_NAMES
    from meetingroom.pages.setup import setup_path
    from meetingroom.server import CannotListen, run_server

    config, setup = read_config(), setup_path()

    def announce(bound_port: int) -> None:
        url = config.url or f"http://{'[::1]' if ':' in host else DEFAULT_HOST}:{bound_port}"
        config.note_address(url)
        print(f"Meeting Room is running at {url}/", flush=True)
        if setup:
            print(f"Create the first admin with this one-time link:\n{url}{setup}", flush=True)
        say(f"Its data is in {config.home}. Ctrl-C stops it.", "dim")
        if host not in LOOPBACK_NAMES and not config.url:
            say("Other computers are refused until MEETINGROOM_URL is set to the address that they use.", "yellow")

    try:
        run_server(host, port, on_listening=announce)
    except CannotListen as error:
        say(f"Error: {error} Choose another address with --host or --port.", "red")
        raise typer.Exit(1) from None
