import json
import re
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest

from rooms.types import events
from tests.examples import ROOT


def test_the_docs_and_the_classes_have_the_same_events():
    tables = (ROOT / "docs/reference/api.md").read_text(encoding="utf-8").partition("| Stored event |")[2]
    documented = {
        name for row in re.findall(r"^\| (.*?) \|", tables, re.MULTILINE) for name in re.findall("`(.*?)`", row)
    }

    assert documented - {"seq"} == set(events.KINDS)


def test_an_unknown_event_or_field_is_kept():
    assert events.parse_event({"type": "later", "seq": 3}).model_dump() == {"type": "later", "seq": 3}
    assert events.parse_event({"type": "cso.called", "by": "mel", "why": "x"}).why == "x"


@pytest.mark.parametrize("release", sorted(path.name for path in (ROOT / "tests/releases").glob("*.zip")))
def test_the_events_that_a_release_stored_can_be_parsed(release, tmp_path):
    ZipFile(ROOT / "tests/releases" / release).extractall(tmp_path)
    with closing(sqlite3.connect(tmp_path / "home/meetingroom.sqlite3")) as database:
        rows = database.execute("SELECT type, data FROM rooms_event").fetchall()

    assert {type(events.parse_event({"type": name, **json.loads(data)})) for name, data in rows} > {
        events.MessagePosted
    }
