"""What a release stored opens, whole, in every later one."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.test import Client

RELEASES = ["0.1.0", "0.2.0"]
WITH_A_BACKUP = RELEASES[1:]  # and with bundles


def cut_to(old, new):
    """`new` without the fields that have been added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: cut_to(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(cut_to, old, new))
    return new


def opened(path, fresh, provider, from_its_backup=False):
    """Serves the home, and checks that its API answers as it did."""
    ZipFile(path).extractall(fresh.folder)
    if from_its_backup:
        shutil.rmtree(fresh.home)
        fresh.run("restore", "backup.zip")
    known = json.loads((fresh.folder / "known.json").read_text())
    with closing(sqlite3.connect(fresh.home / "meetingroom.sqlite3")) as database, database:
        database.execute("UPDATE personas_provider SET base_url = ?", [provider.url])
    fresh.tokens["ada"] = known["token"]
    fresh.serve()
    for route, then in known["answers"].items():
        now = json.loads(fresh.api().call("GET", route).text.replace(fresh.url, ""))
        assert cut_to(then, now) == then, route
    return known


@pytest.mark.parametrize("release", RELEASES)
def test_a_home_opens_answers_as_it_did_and_goes_on(release, fresh, provider):
    known = opened(Path(__file__).with_name(f"{release}.zip"), fresh, provider)
    api, http = fresh.api(), fresh.http

    assert "Café ☕" in http.get(f"{fresh.url}/mirror/{known['public']}/").text

    fresh.log_in()
    for room in known["answers"]["/rooms"]["items"]:
        assert http.get(fresh.url + room["url"]).status_code == 200
    assert "/avatars/" in http.get(f"{fresh.url}/personas/owl/").text

    api.steer(paused := {"id": known["paused"]}, "resume")
    assert api.until(paused, "finished")["end_reason"] == "completed"
    assert provider.calls[0].headers["Authorization"] == f"Bearer {known['key']}"


@pytest.mark.parametrize("release", WITH_A_BACKUP)
def test_its_backup_is_restored_and_its_bundles_open_whole(release, fresh, provider):
    known = opened(Path(__file__).with_name(f"{release}.zip"), fresh, provider, from_its_backup=True)
    headers = {"Authorization": f"Bearer {known['token']}", "Content-Type": "application/zip"}
    bundles = sorted(fresh.folder.glob("bundles/*.zip"))

    assert len(bundles) >= 5
    for bundle in bundles:
        then = json.loads(ZipFile(bundle).read("session.json"))
        session = fresh.http.post(f"{fresh.url}/api/v1/imports", content=bundle.read_bytes(), headers=headers).json()
        now = fresh.api().ok("GET", f"/sessions/{session['id']}/export.json")
        for part in ("verdict", "result", "outcome", "objections", "messages", "evidence", "positions"):
            assert cut_to(then[part], now[part]) == then[part]


VERDICTS = Path(__file__).with_name("0.1.0-verdicts.zip")  # reviews and ballots from before there were forms


def test_old_verdicts_read_as_they_did_and_rounds_that_were_paused_go_on(fresh, provider):
    known = opened(VERDICTS, fresh, provider)
    api, sessions = fresh.api(), {name: {"id": id_} for name, id_ in known["sessions"].items()}
    mirror = {name: fresh.http.get(f"{fresh.url}/mirror/{sessions[name]['id']}/").text for name in list(sessions)[:4]}

    assert "further remarks" not in mirror["approved"]
    assert all(words in mirror["split"] for words in ("O1 resolved", "O3 stands", "quote not found"))
    assert all(words in mirror["council"] for words in ("Member 2, #2 (4 points", "and abstained"))
    assert "quote not found at plan.md:1" in api.call("GET", f"/sessions/{sessions['split']['id']}/export.adr.md").text

    provider.script = lambda call: "RANKING: C, B, A" if "ranking" in call.task.lower() else "AGREED"
    for name in list(sessions)[4:]:
        api.steer(sessions[name], "resume")
    review, reask, ballot = (api.until(sessions[name], "finished") for name in list(sessions)[4:])

    assert review["verdict"] == "request_changes"  # the breaker had left a suggestion, and not accepted
    assert [(each["severity"], each["status"]) for each in review["objections"]] == [
        ("blocker", "resolved"),
        ("suggestion", "open"),
    ]
    assert (reask["verdict"], reask["objections"]) == ("agreed", [])
    assert [each["form"]["source"] for each in api.messages(ballot)[3:6]] == ["second_call", "markers", "markers"]


@pytest.mark.parametrize("name", ["approved", "refused", "split", "council"])
def test_a_bundle_of_version_1_opens_whole(api, pages_of, name):
    with ZipFile(VERDICTS) as file:
        bundle = file.read(f"bundles/{name}.zip")
    then = json.loads(ZipFile(BytesIO(bundle)).read("session.json"))
    headers = {"Authorization": f"Bearer {api.token}"}
    session = Client().post("/api/v1/imports", bundle, "application/zip", headers=headers).json()
    now = api.ok("GET", f"/sessions/{session['id']}/export.json")
    page = pages_of("mel").get(session["url"]).text

    for part in ("verdict", "result", "outcome", "objections"):
        assert cut_to(then[part], now[part]) == then[part]
    assert [each["content"] for each in now["messages"]] == [each["content"] for each in then["messages"]]
    assert re.findall(r'class="card objection" id="(O\d)"', page) == [each["id"] for each in then["objections"]]
    assert ("1st · 4 points" in page) == (name == "council")
