import signal
import sys

import pytest

pytestmark = [
    pytest.mark.embedded,
    pytest.mark.long,
    pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux."),
]
# The real command, which says when some tables are written and then waits.
HALFWAY = """
import os, signal, sys
from meetingroom.cli import main
from zipfile import ZipFile

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
if os.environ["NAMELESS_FILES"] == "False":
    os.O_TMPFILE = os.O_DIRECTORY  # as a kernel without them reads the flag
opening = ZipFile.open

def open_slowly(self, name, mode="r", **options):
    if mode == "w" and name == "tables/rooms.room.jsonl":
        print("halfway", flush=True)
        sys.stdin.read()
    return opening(self, name, mode, **options)

ZipFile.open = open_slowly
main()
"""


@pytest.mark.parametrize(
    ("how", "nameless"),
    [("SIGKILL", True), ("SIGTERM", True), *((how, False) for how in ("SIGTERM", "SIGINT", "SIGHUP", "SIGKILL"))],
)
def test_an_interrupted_backup_leaves_the_earlier_one_and_nothing_else(installed, how, nameless):
    (folder := installed.folder / "backups").mkdir()
    (folder / ".team.zip.my-notes").write_text("Not a backup.")
    installed.run("backup", path := folder / "team.zip")
    before, usual = {each: each.read_bytes() for each in folder.iterdir()}, installed.command
    installed.command = (sys.executable, "-c", HALFWAY)
    process = installed.spawn("backup", path, env={"NAMELESS_FILES": str(nameless)})
    assert process.stdout.readline() == "halfway\n"
    assert len(list(folder.iterdir())) == (2 if nameless else 3)
    process.send_signal(getattr(signal, how))

    assert process.wait(30) != 0
    assert "Traceback" not in process.stderr.read()
    assert path.read_bytes() == before[path]
    if how == "SIGKILL" and not nameless:
        installed.command = usual
        installed.run("backup", path)
    assert set(folder.iterdir()) == set(before)
