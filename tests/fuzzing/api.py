"""Runs schemathesis against a server of its own: `make test-api`. Further arguments go to `schemathesis run`.

No route calls an address that a request gives: a web thread's is only stored, `fetch_url` is off, and there are no
sinks. Leave out any that comes to do so, with `--exclude-path`.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.installation import PASSWORD, Installation
from tests.scripted import ScriptedProvider
from tests.scripted.server import something_new

# Refusals are not in the schema, so statuses are not checked against it.
CHECKS = "not_a_server_error,response_schema_conformance,content_type_conformance,response_headers_conformance"
OPTIONS = ("--seed=1", "--max-examples=40", "--max-redirects=0", "--generation-database=none", f"--checks={CHECKS}")
# What deletes comes last, so that the rest find their rows.
PASSES = (["--exclude-method=DELETE"], ["--include-method=DELETE", "--phases=coverage,fuzzing"])
FILES = [{"name": "notes.txt", "text": "Tabs.\nSpaces.\n"}]
WAITING = [{"role": "answerer", "kind": "human"}, {"role": "reviewer", "kind": "agent"}]
# Or hardly any request would get past the look-up of a name.
NAMES = {
    "path.number": ["1", "2"],
    "path.form": ["md", "adr.md", "json", "html", "zip"],
    "path.objection_id": ["O1"],
    "body.scenario": ["single", "debate", "council", "deliberation", "roundtable"],
    "body.model": ["lab:alpha", "lab:beta"],
    "body.topic": ["Tabs or spaces?"],
    "body.target": ["1"],
    "body.writer": ["lab:alpha", "agent"],
}


def main(program, *arguments):
    with (
        tempfile.TemporaryDirectory(prefix="meetingroom-api-") as name,
        closing(ScriptedProvider()) as provider,
        closing(Installation(folder := Path(name))) as server,  # which fails on a traceback in its log
    ):
        bare = {"PATH": os.environ["PATH"], "HOME": name, "PYTHONUTF8": "1"}
        # A request may name any model, and these are the ones that need no key.
        nowhere_else = {"OLLAMA_HOST": provider.root, "HF_HUB_OFFLINE": "1"}
        server.environment = bare | nowhere_else | {"MEETINGROOM_HOME": str(server.home)}
        server.run("provider", "add", "lab", "--base-url", provider.url)
        server.run("user", "add", "mel", "--role", "member", "--password-stdin", stdin=PASSWORD)
        server.tokens["mel"] = server.run("token", "create", "mel").stdout.strip()
        server.serve(env={"MEETINGROOM_MODEL": "lab:alpha"})
        provider.minutes = minutes
        api = server.api("mel")
        (folder / "schemathesis.toml").write_text(configuration(api))

        command = [program, "run", f"{server.url}/api/v1/openapi.json", f"--header=Authorization: Bearer {api.token}"]
        runs = [
            subprocess.run([*command, *OPTIONS, *each, *arguments], cwd=folder, env=bare, check=False)
            for each in PASSES
        ]
        for entry in server.server.entries():
            if "exception" in entry:
                print(f"The server logged {entry['event']!r}:\n{entry['exception']}", file=sys.stderr)
        return any(each.returncode for each in runs)


def minutes(call):
    item = {"title": "Tabs", "content": something_new(call), "sources": [1]}
    return {"headline": "Tabs", "tasks": [item], "pages": [item]}


def configuration(api):
    """Most requests name something that exists. A seat's routes have a session to themselves, which nothing stops."""
    known, seated = NAMES | rows(api), api.start("deliberation", seats=WAITING)
    of_seats = {"path.session_id": [seated["id"]], "path.seat_id": [str(seat["id"]) for seat in seated["seats"]]}
    lines = ["[dictionaries]"]
    for kind, found in {"known": known, "seated": of_seats}.items():
        lines += [f'"{kind}-{name}" = {{ values = {json.dumps(values)} }}' for name, values in found.items()]

    def bound(kind, found):
        return [f'"{name}" = {{ dictionary = "{kind}-{name}", probability = 0.8 }}' for name in found]

    lines += ["[parameters]", *bound("known", known)]
    lines += ["[[operations]]", 'include-path-regex = "/seats/"', "[operations.parameters]", *bound("seated", of_seats)]
    return "\n".join(lines)


def rows(api):
    """By parameter, the ids of finished sessions, of one that waits for a person, and of all that belongs to them."""
    finished = api.run("deliberation", files=FILES, rounds=1)
    api.extracted(finished)
    api.extracted(sequel := api.run("deliberation", room=finished["room"], rounds=1))  # its wiki text is a proposal
    sessions = [finished, api.run("code-review", rounds=1), api.start("deliberation", seats=WAITING)]
    thread = api.ok(
        "POST",
        "/threads",
        {"url": f"https://forum.example/{finished['id']}", "comments": [{"id": "1", "text": "Tabs."}]},
    )
    draft = api.ok("POST", f"/threads/{thread['id']}/drafts", {"target": "1", "side": "Spaces.", "writer": "lab:alpha"})
    found = {
        "session_id": [each["id"] for each in sessions],
        "room_id": [each["room"] for each in sessions],
        "file_id": [each["id"] for each in api.ok("GET", f"/rooms/{finished['room']}/files")["items"]],
        "task_id": [each["id"] for each in api.left(finished, "task")],
        "artifact_id": [each["id"] for each in api.left(sequel, "wiki")],
        "page_id": [each["page"] for each in api.ok("GET", "/wiki")["items"]],
        "revision_id": [each["revision"] for each in api.ok("GET", "/wiki")["items"]],
        "thread_id": [thread["id"]],
        "draft_id": [draft["id"]],
    }
    assert all(found.values()), found
    return {f"path.{name}": list(map(str, ids)) for name, ids in found.items()}


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
