import pytest

from rooms.actions import files
from rooms.documents.document import Upload
from rooms.files.quotes import QuoteChecker
from rooms.files.room_files import RoomFiles
from rooms.files.subjects import diffs_among
from rooms.models import Room
from tests.rooms.files.samples import DIFF, pdf

CODE = "def poll(url):\n    while True:\n        fetch(url,\n              timeout=-1)\n" + "    sleep(1)\n" * 60
CHECKS = {
    "src/poller.py:2 `while True:` never ends.": [("src/poller.py:2", True)],
    "In `poller.py:4`, `while  True:` never ends.": [("src/poller.py:2", True)],
    "`fetch(url, timeout=-1)` (poller.py:3-4)": [("src/poller.py:3", True)],
    "**poller.py:3**\n```python\n3| fetch(url,\n4|   timeout=-1)\n```": [("src/poller.py:3", True)],
    "poller.py:1 `def poll(...):`": [("src/poller.py:1", True)],
    "poller.py:60 `while True:`": [("src/poller.py:2", True)],
    "poller.py:900 `sleep(1)`": [("poller.py:900", False)],
    "poller.py:4 `timeout=1)`": [("src/poller.py:4", False)],
    "poller.py:2 `while False:`": [("src/poller.py:2", False)],
    "invented.py:2 `while True:`": [("invented.py:2", False)],
    "See poller.py:2.": [("src/poller.py:2", None)],
    'b/app/pay.py:12 `+    db.execute(f"DELETE FROM orders`': [("app/pay.py:12", True)],
    "app/pay.py:11 `check_owner(order)` is gone.": [("app/pay.py:11", True)],
    "app/limits.py:1 `check_owner(order)`": [("app/limits.py:1", False)],
    "My API.pdf p. 2 says “requests are throttled hourly”.": [("My API.pdf p. 2", True)],
    'My API.pdf, page 1: "Requests are throttled"': [("My API.pdf p. 2", True)],
    'My API.pdf p. 2 "Requests are never throttled"': [("My API.pdf p. 2", False)],
    "poller.py:2 `while True:` and poller.py:5 `sleep(2)`": [("src/poller.py:2", True), ("src/poller.py:5", False)],
    "At 10:30, `curl http://example.org:8080` failed, as in ratio 3:1 `x = 3`.": [],
    "> poller.py:2 `while False:`": [],
}


@pytest.mark.django_db
def test_a_quote_is_found_only_where_it_stands():
    uploads = {
        "src/poller.py": CODE.encode(),
        "a.diff": DIFF.encode(),
        "My API.pdf": pdf("Intro", "Requests are throt-\ntled hourly."),
    }
    room = Room.objects.create()
    stored = files.attach(room, [files.stage([Upload(*each) for each in uploads.items()], owner=None)], by=None)
    room_files = RoomFiles(room.pk, diffs_among(stored))

    checked = {text: QuoteChecker(room_files).citations_in(text) for text in CHECKS}

    assert {text: [(each.label, each.found) for each in found] for text, found in checked.items()} == CHECKS
