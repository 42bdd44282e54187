"""Keeps a home made by this release, its backup, its bundles, and what its API said of it.

Run `python -m tests.releases.make` once for each release. Never remake or edit the files of an earlier one.
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from meetingroom.lib.zips import zipped
from tests import councils
from tests.checked import checked_session
from tests.forges import changes
from tests.forges.scripted import TOKEN, GitHub
from tests.installation import PASSWORD, Installation
from tests.rest import TWO_MODELS
from tests.rooms.files.samples import inline, picture, word
from tests.scripted import Fail, ScriptedProvider, use
from tests.waiting import eventually

KEY = "sk-kept-since-this-release"
REVIEW = f"OBJECTION: [blocker] app/pay.py:12 `{changes.BAD_LINE}` is open to injection.\nNOT AGREED"
MINUTES = {
    "headline": "Use webhooks.",
    "tasks": [{"title": "Add a signature check", "content": "On the endpoint.", "sources": [2]}],
    "pages": [{"title": "Webhooks", "content": "They are retried.", "sources": [3]}],
}


def fill(home, provider):
    """Returns the paths to ask for, and the sessions. The first is published, and the last is left paused."""
    home.run("provider", "add", "lab", "--base-url", provider.url, "--api-key-env", "KEY", env={"KEY": KEY})
    home.run("user", "add", "ada", "--role", "admin", "--password-stdin", stdin=PASSWORD)
    home.tokens["ada"] = home.run("token", "create", "ada").stdout.strip()
    (home.folder / "owl.md").write_text("You are an owl.")
    (home.folder / "owl.png").write_bytes(picture((8, 8)))
    home.run("persona", "import", "owl.md", "owl.png")
    home.serve()
    api, provider.minutes = home.api(), lambda call: MINUTES

    provider.queue = [use("read_file", path="plan.md"), "Poll: plan.md:1 `every minute`.", "OBJECTION: Unsigned."]
    provider.queue += ["Use webhooks. Café ☕", "AGREED"]
    agreed = api.run("deliberation", seats=TWO_MODELS, files=[{"name": "plan.md", "text": "We poll every minute."}])
    api.extracted(agreed)
    api.ok("POST", f"/sessions/{agreed['id']}/decision", {"choice": "amended", "note": "From March."})
    api.ok("PATCH", f"/rooms/{agreed['room']}", {"visibility": "public"})

    provider.script = councils.script(stubborn=["gamma"])
    files = [inline("plan.docx", word("Plan", "Count them.", ["4", "6"])), inline("chart.png", picture())]
    council = api.run("council", councils.TOPIC, seats=councils.SEATS, files=files, extract=False)
    synthesis = api.run("synthesis", councils.TOPIC, room=council["room"], extract=False)
    api.ok("POST", f"/sessions/{council['id']}/decision", {"choice": "adopted", "revisit_on": "2999-01-01"})
    checked, review = checked_session(api, provider, extract=False), reviewed(home, provider)

    provider.queue = ["Hoot.", Fail(401)]
    seats = [{"role": "host", "persona": "owl"}, {"role": "guest"}]
    paused = api.until(api.start("podcast", seats=seats, rounds=1), "paused")
    api.ok("POST", f"/sessions/{paused['id']}/boss", {"content": "Be brief."})

    thread = api.ok("POST", "/threads", {"url": "https://forum.example/1", "comments": [{"id": "1", "text": "Tabs."}]})
    draft = api.ok("POST", f"/threads/{thread['id']}/drafts", {"target": "1", "side": "Spaces.", "writer": "lab:alpha"})
    eventually(lambda: api.ok("GET", f"/drafts/{draft['id']}")["status"] == "ready")

    sessions = [agreed, council, synthesis, checked, review, paused]
    parts = ("", "/messages", "/events", "/evidence", "/artifacts", "/outcome", "/messages/1/requests")
    paths = [f"/sessions/{session['id']}{part}" for session in sessions for part in parts]
    paths += [f"/rooms/{session['room']}/files" for session in (agreed, council, review)]
    paths += ["/rooms", "/decisions", "/tasks", "/wiki", "/search?q=unsigned&kind=message"]
    return [*paths, f"/threads/{thread['id']}"], sessions


def reviewed(home, provider):
    provider.script = changes.saying(REVIEW)
    with closing(GitHub()) as forge:
        home.run(
            "forge", "add", "hub", "--kind", "github", "--base-url", forge.url, "--token-env", "T", env={"T": TOKEN}
        )
        review = ("review", f"{forge.url}/acme/shop/pull/7", "--post", "--model", "lab:alpha", "--no-extract", "--json")
        return json.loads(home.run(*review).stdout)


def main():
    with tempfile.TemporaryDirectory() as folder, closing(ScriptedProvider()) as provider:
        with closing(Installation(Path(folder))) as home:
            paths, sessions = fill(home, provider)
            answers = json.dumps({path: home.api().ok("GET", path) for path in paths}).replace(home.url, "")
            bundles = [home.api().call("GET", f"/sessions/{each['id']}/export.zip").content for each in sessions[:-1]]
            home.run("backup", "backup.zip")
        with closing(sqlite3.connect(home.home / "meetingroom.sqlite3")) as database:
            database.execute("VACUUM INTO ?", [str(home.folder / "compact")])
        known = {"token": home.tokens["ada"], "key": KEY, "public": sessions[0]["id"], "paused": sessions[-1]["id"]}
        files = {
            "home/meetingroom.sqlite3": (home.folder / "compact").read_bytes(),
            "home/secret.key": (home.home / "secret.key").read_bytes(),
            "backup.zip": (home.folder / "backup.zip").read_bytes(),
            **{f"bundles/{number}.zip": bundle for number, bundle in enumerate(bundles)},
            "known.json": json.dumps({**known, "answers": json.loads(answers)}, indent=1).encode(),
        }
    Path(__file__).with_name(f"{version('meetingroom')}.zip").write_bytes(zipped(files))


if __name__ == "__main__":
    main()
