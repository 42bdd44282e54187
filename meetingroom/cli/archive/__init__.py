"""The commands for past sessions."""

import sys
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from meetingroom.cli.archive import printing
from meetingroom.cli.place import open_archive, open_host
from meetingroom.cli.terminal import say, without_controls
from meetingroom.lib.errors import Invalid
from meetingroom.lib.validation import validate
from meetingroom.sdk.archive import Archive, find_session
from meetingroom.sdk.running import in_full, with_messages
from rooms.types.artifacts import DecisionSpec

Named = Annotated[str, typer.Argument(metavar="SESSION", help="Its id or link, a room's id, or last.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, with the fields of the API.")]
Limit = Annotated[int, typer.Option(min=1, max=10**6, metavar="N", help="At most this many.")]
InRoom = Annotated[str, typer.Option(metavar="ID", help="Only in that room.")]
Form = Literal["md", "memo.md", "adr.md", "json", "zip", "sarif"]
State = Literal["open", "all", "proposed", "accepted", "done", "dismissed"]


def list_sessions(limit: Limit = 20, as_json: AsJson = False) -> None:
    """List sessions, the newest first."""
    printing.listing(open_archive().sessions(limit), printing.session_row, limit, as_json=as_json)


def show(
    session: Named = "last",
    transcript: Annotated[bool, typer.Option("--transcript", help="Print its messages too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a session's question, decision, result and tasks."""
    id_, host = find_session(open_archive(), session, "SESSION").id, open_host()
    whole = with_messages(host, id_)
    if as_json:
        printing.as_json(in_full(host, whole))
    else:
        printing.session(whole, [each for each in host.artifacts(id_) if each.kind == "task"], transcript=transcript)


def search(
    words: Annotated[list[str], typer.Argument(help="Words that must all be there.")],
    kind: Annotated[str, typer.Option("--kind", metavar="KIND", help="Such as decision, outcome or message.")] = "",
    room: InRoom = "",
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """Search questions, messages, results, decisions, tasks and the wiki. The best match comes first."""
    archive = open_archive()
    hits = archive.search(_wanted(archive, room, q=" ".join(words), kind=kind), limit)
    printing.listing(hits, printing.hit_row, limit, as_json=as_json)
    if not (hits or kind or room):
        printing.related(archive.related(" ".join(words)))


def tasks(
    words: Annotated[list[str] | None, typer.Argument(help="Words in its title, details or assignee.")] = None,
    state: Annotated[State, typer.Option(help="open is proposed or accepted.")] = "open",
    mine: Annotated[bool, typer.Option("--mine", help="Only those that are assigned to you.")] = False,
    assignee: Annotated[str, typer.Option(metavar="NAME")] = "",
    room: InRoom = "",
    limit: Limit = 200,
    as_json: AsJson = False,
) -> None:
    """List tasks, the newest first."""
    archive = open_archive()
    wanted = _wanted(archive, room, q=" ".join(words or ()), state=state, mine=mine, assignee=assignee)
    printing.listing(archive.tasks(wanted, limit), printing.task_row, limit, as_json=as_json)


def export(
    session: Named = "last",
    form: Annotated[Form | None, typer.Option("--format", help="By default, as --out ends, or else md.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="In place of standard output.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Short for --format json.")] = False,
) -> None:
    """Write a session as Markdown, a memo, a decision record, JSON, a bundle or SARIF."""
    if as_json and form not in (None, "json"):
        raise Invalid(f"Choose either it or --format {form}.", "--json")
    endings = (each for each in get_args(Form) if out and out.name.lower().endswith(f".{each}"))
    form = "json" if as_json else form or max(endings, key=len, default="md")
    if form == "zip" and not out and sys.stdout.isatty():
        raise Invalid("A bundle is no text. Name a file for it.", "--out")
    archive = open_archive()
    data = archive.export(find_session(archive, session, "SESSION").id, str(form))
    if not out:
        sys.stdout.buffer.write(without_controls(data.decode()).encode() if sys.stdout.isatty() else data)
        return
    try:
        out.write_bytes(data)
    except OSError as error:
        raise Invalid(f"{out} cannot be written: {error.strerror}.", "--out") from None


def decide(
    session: Named,
    choice: Annotated[Literal["adopted", "amended", "rejected"], typer.Argument(help="What becomes of its result.")],
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why. For amended, the changes.")] = "",
    position: Annotated[str, typer.Option(metavar="ID", help="Which one is adopted, as in P2.")] = "",
    revisit_on: Annotated[str, typer.Option(metavar="DATE", help="As in 2027-04-01.")] = "",
    supersedes: Annotated[str, typer.Option(metavar="SESSION", help="The one whose decision this replaces.")] = "",
    as_json: AsJson = False,
) -> None:
    """Record what you decide about a session's result. It then outranks the result."""
    archive = open_archive()
    earlier = find_session(archive, supersedes, "--supersedes").id if supersedes else None
    found = find_session(archive, session, "SESSION")
    options = archive.outcome(found.id).options if found.result else []
    if options and choice != "rejected" and not position:
        listed = "".join(f"\n  {each.id.removeprefix('#')}  {each.conclusion}" for each in options)
        raise Invalid(f"There are several positions. Name the one that you adopt:{listed}", "--position")
    position = f"#{position}" if position.isdecimal() else position  # a shell would take that sign for a comment's
    fields = {"choice": choice, "note": note, "position": position, "revisit_on": revisit_on or None}
    outcome = archive.decide(found.id, validate(DecisionSpec, {**fields, "supersedes": earlier}))
    if as_json:
        printing.as_json(outcome.model_dump(mode="json"))
    else:
        print(without_controls(printing.decision(outcome.decisions[-1])))
        say(f"On: {found.topic} {found.url}", "dim")


def _wanted(archive: Archive, room: str, **given: object) -> dict[str, object]:
    given["room"] = room and str(find_session(archive, room, "--room").room)
    return {name: value for name, value in given.items() if value}
