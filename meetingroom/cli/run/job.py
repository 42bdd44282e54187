"""Takes one session from a command's options to its exit status."""

import json
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import typer

from artifacts.bundle.sarif import sarif_of
from meetingroom.cli.place import open_archive, open_host
from meetingroom.cli.run import files, gate, results
from meetingroom.cli.run.options import Options
from meetingroom.cli.run.request import assignments, check_seats, scenario_file
from meetingroom.cli.run.watch import run_to_the_end
from meetingroom.cli.terminal import print_markdown, say, stdout
from meetingroom.lib.errors import Invalid
from meetingroom.lib.wording import words
from meetingroom.sdk.requests import build_request
from meetingroom.sdk.running import in_full
from meetingroom.sdk.session import Session
from rooms.documents.document import Upload
from rooms.planning.scenario_files import scenario_out
from rooms.types.answers import how_it_stands
from rooms.types.requests import SessionRequest

NO_SESSION: dict[str, Any] = {"id": None, "status": "finished", "objections": [], "messages": [], "tasks": []}


class Job:
    def __init__(self, scenario: str, options: Options) -> None:
        """Checks all that can be checked before anything is fetched or paid for."""
        self.host, self._name, self._options = open_host(), scenario, options
        self._room = _room_named(options.room) if options.room else ""
        self.scenario = chosen = scenario_out(own) if (own := scenario_file(scenario)) else self.host.scenario(scenario)
        if options.check and not chosen.has_verdict:
            problem = f"A {chosen.format} has no verdict to check. A deliberation or a code review does."
            raise Invalid(problem, "--check")
        self._assign = [
            *assignments(chosen, "model", "--seat", options.seat or []),
            *assignments(chosen, "persona", "--persona", options.persona or []),
        ]
        if options.out:
            results.check_folder(options.out)
        if options.sarif and not chosen.has_findings:
            raise Invalid("Only a code review has findings.", "--sarif")
        if options.sarif and not options.sarif.parent.is_dir():
            raise Invalid(f"{options.sarif.parent} is no folder.", "--sarif")
        if options.allow_empty and not chosen.has_findings:
            raise Invalid("Only a code review has a diff.", "--allow-empty")
        self._interrupted = False

    def request(self, topic: str, **fields: object) -> SessionRequest:
        given = {**self._options.fields, "assign": self._assign, "room": self._room, **fields}
        return build_request(self._name, topic, given)[0]

    def run(
        self, request: SessionRequest, uploads: list[Upload], announce: Callable[[], object] | None = None
    ) -> Session:
        """`announce` is called once all is checked, and before anything is paid for."""
        options, attachments = self._options, []
        for upload in uploads:
            files.report_attachment(upload.name, attachment := self.host.attach(upload))
            attachments.append(attachment)
        if self.scenario.has_findings and options.check:
            gate.refuse_broken_diffs(attachments)
        request = request.model_copy(update={"attachments": [each.id for each in attachments]})
        estimate = self.host.estimate(request)
        check_seats(estimate.seats, check=options.check, reads=bool(options.read))
        for notice in estimate.notices:
            say(notice, "yellow")
        say(estimate.text, "dim")
        if announce:
            announce()
        session, self._interrupted = run_to_the_end(self.host, request, attachments, options)
        return session

    def write(self, session: Session) -> None:
        self._write_sarif(sarif_of(session))
        if self._options.out:
            results.write_bundle(self.host, session.id, self._options.out)
        if self._options.as_json:
            print(json.dumps(in_full(self.host, session), indent=2))
        elif self._options.answer and session.end_reason != "failed" and (answer := session.answer):
            print_markdown(stdout, answer)
        if self._options.answer and session.result:
            sys.stdout.flush()
            say(how_it_stands(session), "bold")

    def exit(self, session: Session) -> NoReturn:
        if self._interrupted:
            raise typer.Exit(130)
        if session.end_reason == "failed":
            raise typer.Exit(1)
        if self._options.check and session.verdict not in ("agreed", "approve"):
            raise typer.Exit(3)
        raise typer.Exit(1 if session.answer is None else 0)

    def end_without_a_session(self, verdict: str | None, **more: object) -> NoReturn:
        if not more:  # an empty file would close the alerts of findings that stand
            self._write_sarif(sarif_of(None, verdict))
        whole = {**NO_SESSION, "verdict": verdict, **more}
        print(json.dumps(whole) if self._options.as_json else f"Result: {words(verdict or 'none')}")
        raise typer.Exit(3 if self._options.check and verdict == "request_changes" else 0)

    def _write_sarif(self, sarif: dict[str, Any]) -> None:
        try:
            if path := self._options.sarif:
                path.write_text(json.dumps(sarif, indent=2), encoding="utf-8")
        except OSError as error:
            say(f"Error: --sarif: {path} cannot be written: {error.strerror}.", "red")
            raise typer.Exit(1) from None


def _room_named(name: str) -> str:
    from meetingroom.sdk.archive import find_session

    return str(find_session(open_archive(), name, "--room").room)
