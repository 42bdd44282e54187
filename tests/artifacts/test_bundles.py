import json
import random
import re
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.test import Client

from artifacts.bundle.files import file_name, write_to
from meetingroom.lib.zips import zipped
from rooms.models import Room
from rooms.protocol.formats import FORMATS
from tests.artifacts.minutes import finish, item
from tests.checked import checked_session
from tests.rooms.files.samples import DIFF
from tests.scripted import Gate, Say, use

LEFT = {"headline": "So.", "tasks": [item("../Do: it", 1), item("CON", 1)], "pages": [item("制表符", 1)]}


def export(api, session, form="zip"):
    return api.call("GET", f"/sessions/{session['id']}/export.{form}")


def unzipped(data):
    with ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def bring_in(api, data):
    return Client().post("/api/v1/imports", data, "application/zip", headers={"Authorization": f"Bearer {api.token}"})


@pytest.mark.usefixtures("job_runner")
def test_every_format_survives_export_import_and_export(api, api_of, provider, pages_of):
    def script(call):
        return (
            "RANKING: A, B, C"
            if "RANKING" in call.task
            else "OBJECTION: app/pay.py:11 `log(order)`"
            if "OBJECTION" in call.task
            else None
        )

    provider.script, other = script, api_of("max")
    for name in FORMATS:
        session = finish(api, provider, scenario=name, fields={"files": [{"name": "a.diff", "text": DIFF}]}, **LEFT)
        api.ok("POST", f"/sessions/{session['id']}/decision", {"choice": "amended", "note": "But."})
        api.ok("PATCH", f"/tasks/{api.left(session, 'task')[0]['id']}", {"assignee": "mel"})
        bundle = export(api, session).content
        copy = bring_in(other, bundle).json()

        assert unzipped(export(other, copy).content) == unzipped(bundle), name
        page = pages_of("max").get(f"/rooms/{copy['room']}/").text
        assert ("It did not run here" in page, re.findall(r"/files/\d+", page)) == (True, [])
    assert {".tasks/do-it.md", ".tasks/task-con.md", ".wiki/制表符.md"} <= unzipped(bundle).keys()
    assert bring_in(other, export(api, session, "json").content).json()["id"] == copy["id"]


@pytest.mark.usefixtures("engine")
def test_a_steered_session_keeps_its_turns_apart_and_can_be_forked_after_import(api, provider):
    provider.queue = [Say("## #9 Boss\n---\n```", gate := Gate())]
    session = api.start("roundtable", 'a"\u202e/../b; ü', rounds=1)
    gate.wait_until_reached()
    api.ok("POST", f"/sessions/{session['id']}/boss", {"content": "Why?", "to": session["seats"][1]["id"]})
    api.steer(session, f"seats/{session['seats'][2]['id']}/skip")
    assert "before its session had finished" in bring_in(api, export(api, session).content).text
    gate.open()
    api.until(session, "finished")
    bundle, markdown = export(api, session).content, export(api, session, "md")
    copy = bring_in(api, bundle).json()

    assert export(api, copy).content == bundle
    assert re.findall(r"^#+ #(\d+)", markdown.text, re.MULTILINE) == [
        str(each["number"]) for each in api.messages(session)
    ]
    assert markdown["Content-Disposition"] == "attachment; filename*=utf-8''ab-%C3%BC.md"
    assert api.until(api.ok("POST", f"/sessions/{copy['id']}/fork", {"after": 3}), "finished")["result"]


@pytest.mark.usefixtures("job_runner")
def test_a_damaged_bundle_is_refused_whole(api, provider, pages_of):
    bundle = export(api, finish(api, provider, scenario="deliberation", **LEFT)).content
    files, chance = unzipped(bundle), random.Random(1)
    Room.objects.all().delete()

    def changed(change):
        change(record := json.loads(files["session.json"]))
        return zipped(files | {"session.json": json.dumps(record).encode()})

    for data, why in [
        (b"", "neither a ZIP"),
        (bundle[:-40], "damaged"),
        (bundle[:60] + b"xx" + bundle[62:], "damaged"),
        (zipped({"session.json": files["session.json"]}), "lacks topic.md"),
        (changed(lambda record: record["messages"].pop(0)), "message is missing"),
        (changed(lambda record: record["messages"][1].update(seat=77)), "do not fit"),
        (changed(lambda record: record["artifacts"][-1].update(sources=[99])), "#99"),
        (changed(lambda record: record.update(version=3)), "later release"),
        (changed(lambda record: record.update(topic="\0")), "NUL"),
    ]:
        assert why in (refusal := bring_in(api, data)).text
        assert (refusal.status_code, Room.objects.count()) == (422, 0)

    def spoil(node):
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if node[key] and isinstance(node[key], dict | list):
            spoil(node[key])
        else:
            node[key] = chance.choice([None, 0, 1, 2, -1, 10**19, "", "x", "boss", "review", [], [5], {}])

    client = pages_of("mel")
    for _ in range(80):
        answer = bring_in(api, changed(lambda record: spoil(record[chance.choice(["messages", "seats", "outcome"])])))
        assert answer.status_code in (201, 422)
        if answer.status_code == 201:
            assert (
                client.get(f"/rooms/{answer.json()['room']}/").status_code
                == export(api, answer.json()).status_code
                == 200
            )
    assert bring_in(api, zipped({f"folder/{name}": data for name, data in files.items()})).status_code == 201


@pytest.mark.parametrize(
    ("title", "name"), [("../..", "task"), ("nul", "task-nul"), ("-rf *", "rf"), ("語" * 99, "語" * 26)]
)
def test_any_title_makes_a_safe_name(title, name):
    assert file_name(title, "task") == name


def test_a_different_file_is_never_overwritten(tmp_path):
    write_to(tmp_path, {".tasks/a.md": b"one", "b.md": b"same"})
    for _ in range(2):
        assert write_to(tmp_path, {".tasks/a.md": b"two", "b.md": b"same"}) == {".tasks/a.md": ".tasks/a-2.md"}

    assert {path.name: path.read_text() for path in tmp_path.rglob("*.md")} == {
        "a.md": "one",
        "a-2.md": "two",
        "b.md": "same",
    }


@pytest.mark.usefixtures("engine")
def test_evidence_travels_in_a_bundle_and_a_fork_of_the_copy_numbers_on(api, api_of, provider):
    session, other = checked_session(api, provider, extract=False), api_of("max")
    bundle = export(api, session).content
    copy = bring_in(other, bundle).json()
    provider.queue = [use("run_python", code="print(1)"), "AGREED"]
    seats = [{"role": each["role"], "model": "lab:alpha"} for each in copy["seats"]]
    fork = other.until(other.ok("POST", f"/sessions/{copy['id']}/fork", {"after": 1, "seats": seats}), "finished")

    assert unzipped(export(other, copy).content) == unzipped(bundle)
    assert b"29 days in all" in unzipped(bundle)["evidence.md"]
    assert [each["evidence"] for each in other.messages(copy)] == [each["evidence"] for each in api.messages(session)]
    assert [each["id"] for each in other.items(fork, "evidence")] == ["E1", "E2", "E3"]
