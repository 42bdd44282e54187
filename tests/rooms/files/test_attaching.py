from base64 import b64encode
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from meetingroom.housekeeping import tidy_up
from rooms.models import Attachment, RoomFile
from tests.rooms.files.samples import pdf, zipped
from tests.scripted import Gate, Say

START = {"scenario": "single", "topic": "Why?", "model": "lab:alpha"}


def upload(api, path, files):
    parts = [SimpleUploadedFile(name, data) for name, data in files.items()]
    return Client().post(f"/api/v1{path}", {"files": parts}, headers={"Authorization": f"Bearer {api.token}"})


def names(api, session):
    return sorted(file["name"] for file in api.ok("GET", f"/rooms/{session['room']}/files")["items"])


def test_files_come_with_the_request_or_before_it_and_open_at_a_page(api, pages_of):
    staged = upload(api, "/attachments", {"repo.zip": zipped({"src/a.py": "<script>", ".env": "A=1"})}).json()
    inline = [{"name": "api.pdf", "base64": b64encode(pdf("One", "Two")).decode()}, {"name": "b.txt", "text": ""}]
    session = api.start(attachments=[staged["id"]], files=inline)
    code, document = (f"/files/{file.pk}/" for file in RoomFile.objects.order_by("pk"))

    assert names(api, session) == ["api.pdf", "src/a.py"]
    assert [each["name"] for each in session["left_out"]] == [".env", "b.txt"]
    assert pages_of("mel").get(f"{document}?page=2").url.endswith("#L2")
    assert "<script>" not in pages_of("mel").get(code).text.partition("<main")[2]
    assert api.call("POST", "/sessions", {**START, "attachments": [staged["id"]]}).status_code == 422


@pytest.mark.parametrize(
    ("files", "status", "detail"),
    [
        ([{"name": "a.bin", "base64": "AAAA"}], 422, "a.bin: It is not text"),
        ([{"name": "../a.py", "text": "x"}], 422, "leads outside"),
        ([{"name": "a.py"}], 422, "Give either text or base64."),
        ([{"name": "a.py", "base64": "A"}], 422, "files[0].base64"),
        ([{"name": "a.py", "text": "\ud800"}], 422, "files[0].text"),
        ([{"name": "a.py", "text": "x" * (25 * 2**20 + 1)}], 413, "larger than 25 MB"),
    ],
    ids=range(6),
)
def test_a_session_whose_every_file_is_bad_does_not_start(api, files, status, detail):
    response = api.call("POST", "/sessions", {**START, "files": files})

    assert (response.status_code, api.ok("GET", "/rooms")["items"]) == (status, [])
    assert detail in response.json()["detail"]


def test_an_attachment_is_its_owners_alone_and_lapses(api, api_of):
    body = {**START, "attachments": [upload(api, "/attachments", {"a.py": b"pass"}).json()["id"]]}
    assert api_of("max").call("POST", "/sessions", body).status_code == 422

    Attachment.objects.update(created_at=timezone.now() - timedelta(days=2))
    tidy_up()
    assert not RoomFile.objects.exists()


def test_a_later_file_is_announced_and_takes_the_place_of_its_earlier_version(api, provider, engine):
    provider.queue = [Say("Held.", gate := Gate())]
    session = api.start(rounds=1, tools=[], files=[{"name": "a.py", "text": "first = 1"}])
    gate.wait_until_reached()
    for _ in range(2):
        assert upload(api, f"/rooms/{session['room']}/files", {"a.py": b"second = 2"}).status_code == 201
    gate.open()
    api.until(session, "finished")

    assert [each["content"] for each in api.messages(session) if each["kind"] == "boss"] == [
        "I have attached:\n> a.py (1 line)"
    ]
    assert [("first = 1" in call.prompt, "second = 2" in call.prompt) for call in provider.calls] == [
        (True, False),
        (False, True),
    ]
    api.ok("DELETE", f"/files/{RoomFile.objects.last().pk}")
    assert names(api, session) == []


def test_a_full_room_refuses_more_and_keeps_what_it_has(api, monkeypatch):
    monkeypatch.setattr("rooms.actions.files.MOST_FILES", 1)
    session = api.start(files=[{"name": "a.py", "text": "pass"}])

    assert upload(api, f"/rooms/{session['room']}/files", {"b.py": b"pass"}).status_code == 413
    assert names(api, session) == ["a.py"]
