"""A session keeps its room's file list between turns."""

from rooms.actions.files import attach, stage
from rooms.documents.document import Upload
from rooms.models import Room
from tests.scripted import Gate, Say


def test_a_file_that_is_removed_or_added_between_turns_is_seen_so_by_the_next(api, provider, engine, team):
    provider.queue = [Say("One", first := Gate(), "."), Say("Two", second := Gate(), ".")]
    session = api.start(files=[{"name": "old.txt", "text": "Alder"}, {"name": "kept.txt", "text": "Birch"}], rounds=2)
    files = f"/rooms/{session['room']}/files"
    first.wait_until_reached()
    old = next(each for each in api.ok("GET", files)["items"] if each["name"] == "old.txt")
    assert api.call("DELETE", f"/files/{old['id']}").status_code == 204
    first.open()
    second.wait_until_reached()
    newer = stage([Upload("kept.txt", b"Cedar")], owner=team["mel"])
    attach(Room.objects.get(pk=session["room"]), [newer], by=team["mel"])
    second.open()
    api.until(session, "finished")

    shown = [[word for word in ("Alder", "Birch", "Cedar") if word in str(call.body)] for call in provider.calls[:3]]
    assert shown == [["Alder", "Birch"], ["Birch"], ["Cedar"]]
