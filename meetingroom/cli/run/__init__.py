import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from meetingroom.cli.agent import ReadFolder
from meetingroom.cli.terminal import say
from meetingroom.config import read_config
from meetingroom.home import prepare_home
from meetingroom.lib.errors import Invalid, ServerError

if TYPE_CHECKING:
    from meetingroom.sdk.host import Host

Many = list[str] | None
NOTHING_TO_REVIEW: dict[str, Any] = {"id": None, "status": "finished", "objections": [], "messages": []}


def run(
    scenario: Annotated[str, typer.Argument(help="A name, such as roundtable, debate or deliberation; or a file.")],
    topic: Annotated[str, typer.Argument(help="The question.")],
    model: Annotated[str, typer.Option(metavar="REF", help="provider:model, for the seats that name none.")] = "",
    seat: Annotated[
        Many, typer.Option(metavar="ROLE=REF", help="That role's next seat: a model, or as in cli:codex.")
    ] = None,
    persona: Annotated[Many, typer.Option(metavar="ROLE=SLUG", help="The persona of that role's next seat.")] = None,
    side: Annotated[Many, typer.Option(metavar="TEXT", help="The next debater's side.")] = None,
    tone: Annotated[str, typer.Option(metavar="TEXT")] = "",
    rounds: Annotated[int | None, typer.Option(metavar="N")] = None,
    brief: Annotated[str, typer.Option(metavar="TEXT", help="What the seats should know.")] = "",
    file: Annotated[Many, typer.Option(metavar="PATH", help="A file, a folder or a ZIP; - is standard input.")] = None,
    tool: Annotated[
        Many, typer.Option(metavar="NAME", help="A tool for the seats, in place of the usual ones; or none.")
    ] = None,
    check_first: Annotated[bool, typer.Option("--check-first", help="Make each seat begin with a tool call.")] = False,
    read: ReadFolder = None,
    fallback: Annotated[str, typer.Option(metavar="REF", help="Takes over a seat whose model keeps failing.")] = "",
    let_in: Annotated[Many, typer.Option(metavar="NAME", help="A member whom the scenario seats may read it.")] = None,
    effort: Annotated[
        str, typer.Option(metavar="LEVEL", help="How much models reason: none, low, medium or high.")
    ] = "",
    max_output_tokens: Annotated[
        int | None, typer.Option(metavar="N", help="The limit of a reply with its reasoning.")
    ] = None,
    budget_usd: Annotated[str, typer.Option(metavar="N", help="A hard cap in dollars.")] = "",
    budget_tokens: Annotated[str, typer.Option(metavar="N", help="A hard cap in tokens.")] = "",
    budget_minutes: Annotated[str, typer.Option(metavar="N", help="A hard cap in minutes.")] = "",
    cso: Annotated[str, typer.Option(metavar="REF", help="A CSO on this model, after each round.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print the finished session as one JSON object.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the bundle there, with its tasks.")] = None,
    deliver: Annotated[bool, typer.Option("--deliver", help="Send it to the sinks, though it is private.")] = False,
    extract: Annotated[bool, typer.Option(help="Take a summary, tasks and wiki pages from it.")] = True,
    sarif: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a code review's findings there.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Exit with 3 unless it is agreed or approved.")] = False,
    allow_empty: Annotated[bool, typer.Option("--allow-empty", help="Approve an empty diff, with no review.")] = False,
) -> None:
    """Run a session, and watch it here. Type to steer it; Ctrl-C stops it."""
    prepare_home()
    from artifacts.bundle.sarif import sarif_of
    from meetingroom.cli.run import files, gate, results
    from meetingroom.cli.run.request import assignments, check_seats, scenario_file
    from meetingroom.cli.run.watch import run_to_the_end
    from meetingroom.sdk.requests import build_request
    from rooms.planning.scenario_files import scenario_out

    host = _host()
    fields = {
        "model": model,
        "fallback": fallback,
        "tools": [name for name in tool if name != "none"] if tool else None,
        "check_first": check_first or None,
        "sides": side,
        "tone": tone,
        "rounds": rounds,
        "brief": brief,
        "let_in": let_in,
        "effort": effort or None,
        "max_output_tokens": max_output_tokens,
        "budget": {"usd": budget_usd or None, "tokens": budget_tokens or None, "minutes": budget_minutes or None},
        "cso": {"model": cso, "each_round": True} if cso else None,
        "deliver": deliver,
        "extract": extract,
    }
    try:
        chosen = scenario_out(from_file) if (from_file := scenario_file(scenario)) else host.scenario(scenario)
        if check and not chosen.has_verdict:
            raise Invalid(
                f"A {chosen.format} has no verdict to check. A deliberation or a code review does.", "--check"
            )
        assign = [
            *assignments(chosen, "model", "--seat", seat or []),
            *assignments(chosen, "persona", "--persona", persona or []),
        ]
        request, _ = build_request(scenario, topic, {**fields, "assign": assign})
        if out:
            results.check_folder(out)
        is_review = chosen.has_findings
        if sarif and not (is_review and sarif.parent.is_dir()):
            raise Invalid(
                f"{sarif.parent} is no folder." if is_review else "Only a code review has findings.", "--sarif"
            )
        if allow_empty and not is_review:
            raise Invalid("Only a code review has a diff.", "--allow-empty")
        uploads, pipe = files.gather(file or [], for_review=is_review), gate.Pipe()
        if is_review:
            uploads += [] if "-" in (file or []) else pipe.diff_beside(uploads, brief, allow_empty=allow_empty)
            if gate.is_empty(uploads, refused=check and not allow_empty):
                pipe.refuse_a_late_diff()
                verdict = "approve" if allow_empty else None
                say("The diff is empty, so there is nothing to review.")
                _write(sarif, sarif_of(None, verdict))
                print(
                    json.dumps({**NOTHING_TO_REVIEW, "verdict": verdict}) if as_json else f"Result: {verdict or 'none'}"
                )
                return
        attachments = []
        for upload in uploads:
            files.report_attachment(upload.name, attachment := host.attach(upload))
            attachments.append(attachment)
        if is_review and check:
            gate.refuse_broken_diffs(attachments)
        request = request.model_copy(update={"attachments": [each.id for each in attachments]})
        estimate = host.estimate(request)
        check_seats(estimate.seats, check=check, reads=bool(read))
        for notice in estimate.notices:
            say(notice, "yellow")
        say(estimate.text, "dim")
        session, interrupted = run_to_the_end(host, request, attachments, keep_stdout_free=as_json, folder=read)
        has_spoken = session.end_reason != "budget" or any(each.seat for each in session.messages)
        pipe.refuse_a_late_diff()
        _write(sarif, sarif_of(session))
        if out:
            results.write_bundle(host, session.id, out)
        if as_json:
            print(json.dumps(session.model_dump(mode="json"), indent=2))
    except ServerError as error:
        say(f"Error: {error}", "red")
        raise typer.Exit(1) from None
    if interrupted:
        raise typer.Exit(130)
    if session.end_reason == "failed":
        raise typer.Exit(1)
    if check and session.verdict not in ("agreed", "approve"):
        raise typer.Exit(3)
    raise typer.Exit(0 if session.result and has_spoken else 1)


def _host() -> "Host":
    """Returns the server if there is a token for it, and otherwise this process."""
    from meetingroom.sdk.connection import Connection
    from meetingroom.sdk.local import LocalHost
    from meetingroom.sdk.remote import RemoteHost

    config = read_config()
    return RemoteHost(Connection(config.server_url, config.token)) if config.token else LocalHost()


def _write(path: Path | None, sarif: dict[str, Any]) -> None:
    try:
        if path:
            path.write_text(json.dumps(sarif, indent=2), encoding="utf-8")
    except OSError as error:
        say(f"Error: --sarif: {path} cannot be written: {error.strerror}.", "red")
        raise typer.Exit(1) from None
