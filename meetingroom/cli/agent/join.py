"""`agent join` and `agent serve`: launchers for the seats of a server."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import typer

from meetingroom.cli.agent.local import chosen, probe_all, require_working
from meetingroom.cli.client import Client, ServerTrouble
from meetingroom.cli.signals import until_interrupted
from meetingroom.cli.terminal import say
from meetingroom.config import Config
from meetingroom.lib.errors import Invalid
from meetingroom.lib.tasks import cancel_all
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
            seated = SeatGrant.model_validate(Client(url).call("POST", "/agents/join", {"code": code, "cli": cli.name}))
            say(f"{cli.title} takes the seat of {seated.name}, in {seated.url}")
            token = seated.token
        else:
            Client(url, token).call("POST", "/agents/report", {})

        async def sit() -> None:
            if not await _sit(cli, url, token, folder):
                raise ServerTrouble("Mend that, and join again with the new command on the room's page.")

        asyncio.run(until_interrupted(sit()))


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
        asyncio.run(until_interrupted(_take_orders(Client(config.server_url, config.token), fields, folder)))


async def _take_orders(client: Client, fields: dict[str, Any], folder: Path | None) -> None:
    # The first call is not patient, since the address may be wrong.
    orders = ComputerOrders.model_validate(await asyncio.to_thread(client.call, "POST", "/agents/offer", fields))
    offered = ", ".join(f"{CLIS[name].title} {version}" for name, version in fields["versions"].items())
    say(f"{fields['name']} offers {offered}. Ctrl-C stops it.\nTick the ones to use at {client.url}{SETTINGS_PATH}")
    running: dict[int, asyncio.Task[bool]] = {}
    try:
        while True:
            for seat in (each for each in orders.seats if each.cli in fields["versions"] and each.seat not in running):
                say(f"{CLIS[str(seat.cli)].title} takes the seat of {seat.name}, in {seat.url}")
                running[seat.seat] = asyncio.create_task(_sit(CLIS[str(seat.cli)], client.url, seat.token, folder))
            await asyncio.sleep(REPORT_SECONDS)
            for ended in [seat for seat, task in running.items() if task.done()]:
                running.pop(ended).result()
            offer = ComputerOffer.model_validate({**fields, "first": False, "running": list(running)})
            orders = ComputerOrders.model_validate(await client.post_retrying("/agents/offer", offer))
    finally:
        await cancel_all(list(running.values()))


async def _sit(cli: Cli, url: str, token: str, folder: Path | None) -> bool:
    client = Client(url, token)

    async def report(report: AgentReport) -> SeatStatus:
        if report.state == "gave_up":
            say(f"{cli.title} kept exiting. Its last output:\n{report.output or '(none)'}", "red")
        return await client.report(report)

    if stayed := await Launcher(cli, f"{url}/mcp", token, folder, report, partial(say, style="yellow")).keep_seated():
        say(f"{cli.title} has left: the session has ended, or goes on without it.")
    return stayed


@contextmanager
def _exit_statuses() -> Iterator[None]:
    try:
        yield
    except ServerTrouble as trouble:
        say(f"Error: {trouble}", "red")
        raise typer.Exit(1) from None
    except (asyncio.CancelledError, KeyboardInterrupt):
        raise typer.Exit(130) from None
