"""The options that every command which runs a session has."""

import dataclasses
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from meetingroom.cli.agent import ReadFolder

Many = list[str] | None


@dataclasses.dataclass(frozen=True)
class Options:
    model: Annotated[str, typer.Option(metavar="REF", help="provider:model, for the seats that name none.")] = ""
    seat: Annotated[
        Many, typer.Option(metavar="ROLE=REF", help="That role's next seat: a model, or as in cli:codex.")
    ] = None
    persona: Annotated[Many, typer.Option(metavar="ROLE=SLUG", help="The persona of that role's next seat.")] = None
    side: Annotated[Many, typer.Option(metavar="TEXT", help="The next debater's side.")] = None
    tone: Annotated[str, typer.Option(metavar="TEXT")] = ""
    rounds: Annotated[int | None, typer.Option(metavar="N")] = None
    brief: Annotated[str, typer.Option(metavar="TEXT", help="What the seats should know.")] = ""
    file: Annotated[Many, typer.Option(metavar="PATH", help="A file, a folder or a ZIP; - is standard input.")] = None
    tool: Annotated[
        Many, typer.Option(metavar="NAME", help="A tool for the seats, in place of the usual ones; or none.")
    ] = None
    check_first: Annotated[bool, typer.Option("--check-first", help="Make each seat begin with a tool call.")] = False
    read: ReadFolder = None
    fallback: Annotated[str, typer.Option(metavar="REF", help="Takes over a seat whose model keeps failing.")] = ""
    let_in: Annotated[Many, typer.Option(metavar="NAME", help="A member whom the scenario seats may read it.")] = None
    effort: Annotated[str, typer.Option(metavar="LEVEL", help="How much models reason: none, low, medium or high.")] = (
        ""
    )
    max_output_tokens: Annotated[
        int | None, typer.Option(metavar="N", help="The limit of a reply with its reasoning.")
    ] = None
    budget_usd: Annotated[str, typer.Option(metavar="N", help="A hard cap in dollars.")] = ""
    budget_tokens: Annotated[str, typer.Option(metavar="N", help="A hard cap in tokens.")] = ""
    budget_minutes: Annotated[str, typer.Option(metavar="N", help="A hard cap in minutes.")] = ""
    cso: Annotated[str, typer.Option(metavar="REF", help="A CSO on this model, after each round.")] = ""
    as_json: Annotated[bool, typer.Option("--json", help="Print the finished session as one JSON object.")] = False
    answer: Annotated[bool, typer.Option("--answer", help="Print only the answer, and take piped text.")] = False
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the bundle there, with its tasks.")] = None
    deliver: Annotated[bool, typer.Option("--deliver", help="Send it to the sinks, though it is private.")] = False
    extract: Annotated[
        bool | None, typer.Option(help="Take a summary, tasks and wiki pages from it. Not by default for a script.")
    ] = None
    room: Annotated[str, typer.Option(metavar="ID", help="Follow up in that room; or a link, or last.")] = ""
    sarif: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a code review's findings there.")] = None
    check: Annotated[bool, typer.Option("--check", help="Exit with 3 unless it is agreed or approved.")] = False
    allow_empty: Annotated[bool, typer.Option("--allow-empty", help="Approve an empty diff, with no review.")] = False

    @property
    def fields(self) -> dict[str, Any]:
        """Those of the session's request."""
        budget = {"usd": self.budget_usd, "tokens": self.budget_tokens, "minutes": self.budget_minutes}
        as_given = ("model", "fallback", "tone", "rounds", "brief", "let_in", "max_output_tokens", "deliver")
        # A pipeline that waits for an exit status or an answer is not to wait for tasks that nobody reads.
        is_awaited = self.check or self.answer
        return {name: getattr(self, name) for name in as_given} | {
            "tools": [name for name in self.tool if name != "none"] if self.tool else None,
            "check_first": self.check_first or None,
            "sides": self.side,
            "effort": self.effort or None,
            "budget": {name: value or None for name, value in budget.items()},
            "cso": {"model": self.cso, "each_round": True} if self.cso else None,
            "extract": bool(self.out or self.deliver or not is_awaited) if self.extract is None else self.extract,
        }


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer a command's parameter `options` as the fields of `Options`."""
    own = [each for each in signature(command).parameters.values() if each.name != "options"]
    shared = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in signature(Options).parameters.values()]

    @wraps(command)
    def with_them(**given: Any) -> None:
        command(options=Options(**{each.name: given.pop(each.name) for each in shared}), **given)

    with_them.__signature__ = signature(command).replace(parameters=[*own, *shared])  # type: ignore[attr-defined]
    with_them.__annotations__ = {each.name: each.annotation for each in (*own, *shared)}
    return with_them
