"""The `meetingroom` command. Each command imports models inside itself, since they need a prepared home."""

import gc
import io
import sys

import typer
from django.db import OperationalError

from meetingroom.cli import (
    agent,
    backup,
    doctor,
    evaluate,
    forge,
    manage,
    mcp,
    plugins,
    provider,
    registries,
    review,
    run,
    serve,
    token,
    user,
    worker,
)
from meetingroom.cli.terminal import say
from meetingroom.lib.errors import Refusal, ServerError

app = typer.Typer(
    help="Put models in one room to argue a question out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(serve.serve)
app.command()(worker.worker)
app.command()(run.run)
app.command()(review.review)
app.command("eval")(evaluate.evaluate)
app.add_typer(agent.app, name="agent")
app.command()(mcp.mcp)
app.add_typer(provider.app, name="provider")
app.add_typer(forge.app, name="forge")
app.add_typer(registries.personas, name="persona")
app.add_typer(registries.scenarios, name="scenario")
app.add_typer(user.app, name="user")
app.add_typer(token.app, name="token")
app.command()(plugins.plugins)
app.command()(doctor.doctor)
app.command()(backup.backup)
app.command()(backup.restore)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False)(
    manage.manage
)


def main() -> None:
    gc.set_threshold(100_000)  # a command is mostly imports, which leave no garbage to look for
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows would otherwise refuse most scripts
    try:
        app(prog_name="meetingroom")
    except Refusal as refusal:
        say(f"Error: {refusal}", "red")
        sys.exit(2)
    except ServerError as error:
        say(f"Error: {error}", "red")
        sys.exit(1)
    except OperationalError as error:
        from meetingroom.lib.db.outages import database

        say(f"Error: {database.refusal(error)}", "red")
        sys.exit(2)
