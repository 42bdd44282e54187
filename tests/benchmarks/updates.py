"""Times the server's rendering of a page's update with a new message. It runs in `manage shell`."""

import json
import time
from dataclasses import replace
from statistics import median

from rooms.models import Session
from rooms.pages.changes import PageRenderer, Place
from rooms.protocol.transcript import Transcript
from rooms.record import read_record, share_record

REPEATS = 60


def measure(session_ids):
    sessions, costs = [Session.objects.get(pk=each) for each in session_ids], {}
    for where, beside_the_driver in {"on one server": True, "on a cluster's web node": False}.items():
        pairs = [[_update(each, beside_the_driver) for each in sessions] for _ in range(REPEATS)]
        costs[where] = list(map(median, zip(*pairs, strict=True)))
    print(json.dumps(costs))


def _update(session, beside_the_driver):
    session.refresh_from_db()
    record, renderer = read_record(session), PageRenderer(session.pk)
    renderer.record = replace(record, transcript=Transcript(record.transcript.messages[:-1]))
    if beside_the_driver and record.due:
        share_record(session, record)
    reader = (session.started_by_id, Place("http://localhost", False)), len(record.transcript.posted) - 1
    began = time.process_time()
    assert len(renderer.render({reader})[reader].messages) == 1
    return time.process_time() - began
