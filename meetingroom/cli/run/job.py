"""Takes one session from a command's options to its exit status."""

import json
from typing import Any, NoReturn

import typer

from artifacts.bundle.sarif import sarif_of
from meetingroom.cli.run import files, gate, results
from meetingroom.cli.run.options import Options
from meetingroom.cli.run.request import assignments, check_seats, scenario_file
from meetingroom.cli.run.watch import run_to_the_end
from meetingroom.cli.terminal import say
from meetingroom.config import read_config
from meetingroom.lib.errors import Invalid
from meetingroom.sdk.connection import Connection
from meetingroom.sdk.host import Host
from meetingroom.sdk.local import LocalHost
from meetingroom.sdk.remote import RemoteHost
from meetingroom.sdk.requests import build_request
from meetingroom.sdk.session import Session
from rooms.documents.document import Upload
from rooms.planning.scenario_files import scenario_out
from rooms.types.requests import SessionRequest

NO_SESSION: dict[str, Any] = {"id": None, "status": "finished", "objections": [], "messages": []}


class Job:
    def __init__(self, scenario: str, options: Options) -> None:
        """Checks all that can be checked before anything is fetched or paid for."""
        config, self._name, self._options = read_config(), scenario, options
        self.host: Host = RemoteHost(Connection(config.server_url, config.token)) if config.token else LocalHost()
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
        return build_request(self._name, topic, {**self._options.fields, "assign": self._assign, **fields})[0]

    def run(self, request: SessionRequest, uploads: list[Upload]) -> Session:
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
        session, self._interrupted = run_to_the_end(
            self.host, request, attachments, keep_stdout_free=options.as_json, folder=options.read
        )
        return session

    def write(self, session: Session) -> None:
        self._write_sarif(sarif_of(session))
        if self._options.out:
            results.write_bundle(self.host, session.id, self._options.out)
        if self._options.as_json:
            print(json.dumps(session.model_dump(mode="json"), indent=2))

    def exit(self, session: Session) -> NoReturn:
        if self._interrupted:
            raise typer.Exit(130)
        if session.end_reason == "failed":
            raise typer.Exit(1)
        if self._options.check and session.verdict not in ("agreed", "approve"):
            raise typer.Exit(3)
        has_spoken = session.end_reason != "budget" or any(each.seat for each in session.messages)
        raise typer.Exit(0 if session.result and has_spoken else 1)

    def end_without_a_session(self, verdict: str | None, **more: object) -> NoReturn:
        if not more:  # an empty file would close the alerts of findings that stand
            self._write_sarif(sarif_of(None, verdict))
        whole = {**NO_SESSION, "verdict": verdict, **more}
        print(json.dumps(whole) if self._options.as_json else f"Result: {verdict or 'none'}")
        raise typer.Exit(3 if self._options.check and verdict == "request_changes" else 0)

    def _write_sarif(self, sarif: dict[str, Any]) -> None:
        try:
            if path := self._options.sarif:
                path.write_text(json.dumps(sarif, indent=2), encoding="utf-8")
        except OSError as error:
            say(f"Error: --sarif: {path} cannot be written: {error.strerror}.", "red")
            raise typer.Exit(1) from None
