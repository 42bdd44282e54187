"""`agent join` and `agent serve`: launchers for the seats of a server."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import typer

from meetingroom.cli.agent.local import chosen, probe_all, require_working
from meetingroom.cli.signals import until_interrupted
from meetingroom.cli.terminal import say
from meetingroom.config import Config
from meetingroom.lib.errors import Invalid, ServerError
from meetingroom.lib.tasks import cancel_all
from meetingroom.sdk.connection import Connection
from rooms.launchers.clis import CLIS
from rooms.launchers.clis.cli import Cli
from rooms.launchers.launcher import REPORT_SECONDS, Launcher
from rooms.types.agents import AgentReport, ComputerOffer, ComputerOrders, SeatGrant, SeatStatus

SETTINGS_PATH = "/settings/cli-tools/"


def join_a_seat(config: Config, code: str, cli_name: str, folder: Path | None) -> None:
    if not (code or config.token):
        raise Invalid("Give the code from the room's page, or set MEETINGROOM_TOKEN to the seat's token.")
    require_working(cli := chosen(cli_name))
    url, token = config.server_url, config.token
    with _exit_statuses():
        if code:
            seated = SeatGrant.model_validate(
                Connection(url).call("POST", "/agents/join", {"code": code, "cli": cli.name})
            )
            say(f"{cli.title} takes the seat of {seated.name}, in {seated.url}")
            token = seated.token
        else:
            Connection(url, token).call("POST", "/agents/report", {})

        async def take_the_seat() -> None:
            if not await _keep_seated(cli, url, token, folder):
                raise ServerError("Mend that, and join again with the new command on the room's page.")

        asyncio.run(until_interrupted(take_the_seat()))


def serve_seats(config: Config, name: str, folder: Path | None) -> None:
    if not config.token:
        raise Invalid("Set it to an API token of yours.", "MEETINGROOM_TOKEN")
    probes = probe_all()
    for each in probes:
        if each.version:
            require_working(each.cli)
        elif each.problem:
            say(each.problem, "yellow")
    if not (versions := {each.cli.name: each.version for each in probes if each.version}):
        raise Invalid(
            f"There is nothing to offer: none of {', '.join(each.program for each in CLIS.values())} runs here."
        )
    fields = {"name": name, "process": str(uuid4()), "first": True, "versions": versions, "folder": str(folder or "")}
    with _exit_statuses():
        asyncio.run(until_interrupted(_offer_clis(Connection(config.server_url, config.token), fields, folder)))


async def _offer_clis(server: Connection, fields: dict[str, Any], folder: Path | None) -> None:
    # The first call is not repeated, since the address may be wrong.
    orders = ComputerOrders.model_validate(await asyncio.to_thread(server.call, "POST", "/agents/offer", fields))
    offered = ", ".join(f"{CLIS[name].title} {version}" for name, version in fields["versions"].items())
    say(f"{fields['name']} offers {offered}. Ctrl-C stops it.\nTick the ones to use at {server.url}{SETTINGS_PATH}")
    running: dict[int, asyncio.Task[bool]] = {}
    try:
        while True:
            for seat in (each for each in orders.seats if each.cli in fields["versions"] and each.seat not in running):
                say(f"{CLIS[str(seat.cli)].title} takes the seat of {seat.name}, in {seat.url}")
                running[seat.seat] = asyncio.create_task(
                    _keep_seated(CLIS[str(seat.cli)], server.url, seat.token, folder)
                )
            await asyncio.sleep(REPORT_SECONDS)
            for ended in [seat for seat, task in running.items() if task.done()]:
                running.pop(ended).result()
            offer = ComputerOffer.model_validate({**fields, "first": False, "running": list(running)})
            orders = ComputerOrders.model_validate(await server.post_retrying("/agents/offer", offer, _warn))
    finally:
        await cancel_all(list(running.values()))


async def _keep_seated(cli: Cli, url: str, token: str, folder: Path | None) -> bool:
    server = Connection(url, token)

    async def report(report: AgentReport) -> SeatStatus:
        if report.state == "gave_up":
            say(f"{cli.title} kept exiting. Its last output:\n{report.output or '(none)'}", "red")
        return await server.report(report, _warn)

    if stayed := await Launcher(cli, f"{url}/mcp", token, folder, report, _warn).keep_seated():
        say(f"{cli.title} has left: the session has ended, or goes on without it.")
    return stayed


@contextmanager
def _exit_statuses() -> Iterator[None]:
    try:
        yield
    except ServerError as error:
        say(f"Error: {error}", "red")
        raise typer.Exit(1) from None
    except (asyncio.CancelledError, KeyboardInterrupt):
        raise typer.Exit(130) from None


def _warn(text: str) -> None:
    say(text, "yellow")
