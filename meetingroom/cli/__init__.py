"""The `meetingroom` command. Only the command that is run is imported, and it imports models once it has a home."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

from meetingroom.lib.errors import Refusal, ServerError

# For each, where in this package it is, and its line in --help.
COMMANDS = {
    "ask": ("run:ask", "Ask a question, and print only the answer."),
    "run": ("run:run", "Run a session, and watch it here."),
    "review": ("review:review", "Review a pull request, or the working tree."),
    "list": ("archive:list_sessions", "List past sessions."),
    "show": ("archive:show", "Print a session's result."),
    "search": ("archive:search", "Search all that was said and decided."),
    "export": ("archive:export", "Write a session as Markdown, JSON or a bundle."),
    "decide": ("archive:decide", "Adopt, amend or reject a result."),
    "tasks": ("archive:tasks", "List tasks."),
    "eval": ("evaluate:evaluate", "Compare one model, a vote and scenarios."),
    "serve": ("serve:serve", "Start the server."),
    "worker": ("worker:worker", "Run a cluster's sessions."),
    "agent": ("agent:app", "Seat this computer's CLI agents."),
    "mcp": ("mcp:mcp", "Bridge standard input and output to a server's MCP."),
    "provider": ("provider:app", "Add, check and list providers of models."),
    "forge": ("forge:app", "Set up GitHub, GitLab, Gitea or Forgejo."),
    "persona": ("registries:personas", "Import personas."),
    "scenario": ("registries:scenarios", "Import scenarios."),
    "user": ("user:app", "Add and invite users, and reset passwords."),
    "token": ("token:app", "Make API tokens."),
    "plugins": ("plugins:plugins", "List the plugins, and what each adds."),
    "doctor": ("doctor:doctor", "Check this installation."),
    "backup": ("backup:backup", "Write a backup."),
    "restore": ("backup:restore", "Restore a backup."),
    "manage": ("manage:app", "Run a Django command."),
}
CLOSED_PIPE = 141  # as a shell reports a program that SIGPIPE ended


class _Commands(TyperGroup):
    """Holds a stand-in for each command, and imports the one that is chosen."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args and args[0] in COMMANDS:
            self.commands[args[0]] = _imported(args[0])
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                if sys.stdout:
                    sys.stdout.flush()
        except BrokenPipeError:
            for stream in (1, 2):  # or the flush at the exit would complain
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            raise typer.Exit(CLOSED_PIPE) from None


def _imported(name: str) -> Any:
    module, _, attribute = COMMANDS[name][0].partition(":")
    found = getattr(import_module(f"{__name__}.{module}"), attribute)
    holder = typer.Typer(rich_markup_mode=None)
    if not isinstance(found, typer.Typer):
        holder.command(name)(found)
    else:
        holder.add_typer(found, name=name if found.info.no_args_is_help is True else None)
    return typer.main.get_group(holder).commands[name]


def _app() -> typer.Typer:
    app = typer.Typer(
        cls=_Commands,
        help="Put models in one room to argue a question out.",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name, (_, summary) in COMMANDS.items():
        app.command(name, help=summary)(lambda: None)
    return app


def main() -> None:
    gc.set_threshold(500_000)  # a command is mostly imports, which leave no garbage to look for
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows would otherwise refuse most scripts
    try:
        _app()(prog_name="meetingroom")
    except Refusal as refusal:
        _fail(refusal, 2)
    except ServerError as error:
        _fail(error, 1)
    except Exception as error:
        from django.db import OperationalError

        if not isinstance(error, OperationalError):
            raise
        from meetingroom.lib.db.outages import database

        _fail(database.refusal(error), 2)
    finally:
        gc.freeze()  # nor need the exit look through them


def _fail(error: Exception, status: int) -> NoReturn:
    from meetingroom.cli.terminal import say

    say(f"Error: {error}", "red")
    sys.exit(status)
