from typing import Annotated

import typer
from django.db import connection

from meetingroom.cli.terminal import say
from meetingroom.config import DEFAULT_HOST, DEFAULT_PORT, read_config
from meetingroom.home import prepare_mirror, prepare_node
from meetingroom.lib.service import prepare_process


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets others in; set MEETINGROOM_URL too.")] = DEFAULT_HOST,
    port: Annotated[int, typer.Option(min=0, max=65535)] = DEFAULT_PORT,
) -> None:
    """Start the server. It also runs the sessions, unless a cluster's workers do."""
    config = read_config()
    (prepare_mirror if config.mirror_only else prepare_node)()
    from meetingroom.lib.network import LOOPBACK_NAMES
    from meetingroom.pages.setup import setup_path
    from meetingroom.server import CannotListen, run_server

    setup = None if config.mirror_only else setup_path()

    def announce(bound_port: int) -> None:
        url = config.url or f"http://{'[::1]' if ':' in host else DEFAULT_HOST}:{bound_port}"
        if not config.mirror_only:  # it may share its home with the server that client commands look for
            config.note_address(url)
        print(f"Meeting Room is running at {url}/", flush=True)
        if setup:
            print(f"Create the first admin with this one-time link:\n{url}{setup}", flush=True)
        data = "in PostgreSQL" if config.database_url else f"in {config.home}"
        workers = " Its sessions run on `meetingroom worker`." if config.redis_url else ""
        role = " It serves only the public mirror." if config.mirror_only else workers
        print(f"Its data is {data}.{role} Ctrl-C stops it.", flush=True)
        if host not in LOOPBACK_NAMES and not config.url:
            say("Other computers are refused until MEETINGROOM_URL is set to the address that they use.", "yellow")

    connection.close()  # back to the pool: this thread runs the loop from now on
    prepare_process(config.log_level)
    try:
        run_server(host, port, on_listening=announce)
    except CannotListen as error:
        say(f"Error: {error} Choose another address with --host or --port.", "red")
        raise typer.Exit(1) from None
