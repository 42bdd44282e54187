"""Prints past sessions: for a person, and through a pipe as one line each, with tabs between the fields."""

import json
from collections.abc import Callable, Sequence
from typing import TypeVar

from pydantic import BaseModel
from rich.text import Text

from meetingroom.cli.run.display import Display
from meetingroom.cli.terminal import say, stdout, without_controls
from meetingroom.lib.text import cut_short
from meetingroom.lib.wording import words
from meetingroom.sdk.session import Session
from rooms.types.artifacts import CHOICES, ArtifactOut, DecisionOut, HitOut

ItemT = TypeVar("ItemT", bound=BaseModel)
LONGEST_TEXT = 200


def as_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def listing(items: Sequence[ItemT], row_of: Callable[[ItemT], list[str]], limit: int, *, as_json: bool) -> None:
    rows = [[" ".join(without_controls(cell).split()) for cell in row_of(each)] for each in items]
    if as_json:
        print(json.dumps([each.model_dump(mode="json", exclude={"messages"}) for each in items], indent=2))
    elif stdout.is_terminal:
        for *facts, text in rows:  # side by side, an id would leave no room for the text
            _print(cut_short(text, LONGEST_TEXT))
            _print(f"  {'  '.join(facts)}", "dim")
    else:
        print("".join("\t".join(row) + "\n" for row in rows), end="")
    if not items or len(items) == limit:
        say("There may be more. Raise --limit." if items else "Nothing was found.", "dim")


def related(hits: Sequence[HitOut]) -> None:
    """On standard error, since a program that reads the matches would take these for some."""
    if hits:
        say("Decisions with some of the words:")
    for session, kind, text in map(hit_row, hits):
        say(cut_short(" ".join(text.split()), LONGEST_TEXT))
        say(f"  {session}  {kind}", "dim")


def session_row(session: Session) -> list[str]:
    state = session.verdict or session.firmness or session.end_reason or session.status
    state = session.decision.choice if session.decision else state
    return [str(session.id), f"{session.created_at:%Y-%m-%d}", session.scenario, state, session.topic]


def hit_row(hit: HitOut) -> list[str]:
    kind = "superseded" if hit.superseded_by and hit.kind == "decision" else hit.kind
    return [str(hit.session or hit.url), kind, hit.title if hit.title == hit.snippet else f"{hit.title}: {hit.snippet}"]


def task_row(task: ArtifactOut) -> list[str]:
    return [str(task.id), task.state or "-", task.assignee or "-", str(task.due_on or "-"), task.title]


def decision(made: DecisionOut) -> str:
    revisit = f"To be revisited on {made.revisit_on}." if made.revisit_on else ""
    said = f"{CHOICES[made.choice]} by {made.by} on {made.created_at:%Y-%m-%d}."
    return "\n".join(filter(None, [said, made.conclusion, made.note, revisit]))


def session(shown: Session, tasks: Sequence[ArtifactOut], *, transcript: bool) -> None:
    display = Display(shown, stdout)
    _print(f"{shown.question}\n", "bold")
    if shown.decision:
        _print("Decision", "bold underline")
        _print(f"{decision(shown.decision)}\n")
    for message in shown.messages if transcript else ():
        display.show_message(message)
    if shown.result:
        display.show_ending()
    else:
        _print(f"{words(shown.end_reason or shown.status).capitalize()}. {shown.error or shown.pause_reason or ''}\n")
    for task in tasks:
        _print(f"Task {task.id} ({', '.join(each for each in task_row(task)[1:4] if each != '-')}): {task.title}")
    _print(shown.url, "dim")


def _print(text: str, style: str = "") -> None:
    stdout.print(Text(without_controls(text), style), soft_wrap=True)
