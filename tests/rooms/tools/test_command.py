import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest
from django.conf import settings

from meetingroom.lib.errors import Invalid
from rooms.tools import command
from rooms.tools.sandbox.config import SANDBOX, Sandbox
from rooms.tools.sandbox.proof import flaw_of
from tests.needs import missing
from tests.rooms.tools.desks import call, calling, configured, desk_with, have_ended, running
from tests.waiting import eventually

SMALL = "[sandbox]\nmemory_mb = 96\nprocesses = 32\ndisk_mb = 8\n"
DIFF = "--- a/app/sums.sh\n+++ b/app/sums.sh\n@@ -1,2 +1,2 @@\n #!/bin/sh\n-echo 4\n+echo 5\n"


@pytest.fixture(scope="module", autouse=True)
def _bubblewrap():
    if not shutil.which("bwrap"):
        missing("bubblewrap is not installed.")


@pytest.fixture
def sandbox():
    """Small limits, which bounded probes have shown to bind before any test leans on them."""
    with configured(SMALL):
        assert asyncio.run(flaw_of(SANDBOX.current())) == ""
        yield


@pytest.fixture
def open_folder():
    """A folder that the sandbox's user can reach, unlike pytest's."""
    with TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


def run(text, desk=None):
    return call("run_command", desk, command=text)


def wrapper(*options, then=()):
    """A wrapper with namespaces and a small disk, as a container has, and no other limit unless `then` sets one."""
    user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.getuid() == 0)
    system = [word for path in ("/usr", "/bin", "/lib", "/lib64") for word in ("--ro-bind-try", path, path)]
    mounts = ["--proc", "/proc", "--dev", "/dev", "--size", str(8 * 2**20), "--tmpfs", "/tmp"]
    return [*user, "bwrap", "--unshare-all", "--die-with-parent", *system, *mounts, *options, "--", *then]


def table_for(argv):
    return f'{SMALL}type = "wrapper"\nargv = {json.dumps(argv)}'


CLOSED = ("--clearenv", "--remount-ro", "/")
# Each process gets less than half of the memory, so the probe finds no way past it.
LIMITS = ("prlimit", "--nproc={processes}", f"--data={32 * 2**20}")


def test_it_does_not_exist_without_a_sandbox():
    assert command.run_command.why_not(None) == command.NOT_CONFIGURED
    assert run("true").text == f"Error: {command.NOT_CONFIGURED}"


def test_it_works_on_a_fresh_copy_of_the_rooms_files(sandbox, transactional_db):
    files = {"app/sums.sh": "#!/bin/sh\necho 4\n", "app/__init__.py": "", "changes.diff": DIFF, "語" * 99: "too long"}
    desk = desk_with(files)

    changed = run("patch -sp1 < changes.diff && app/sums.sh; echo warning >&2; rm changes.diff; exit 3", desk)
    again = run("app/sums.sh; cat; find . -type f | sort", desk)

    assert (changed.text, changed.failed) == ("5\nwarning\nExit status 3.", False)
    assert changed.source == "a shell in bubblewrap"
    assert again.text == "4\n./app/__init__.py\n./app/sums.sh\n./changes.diff\nExit status 0."


def test_it_reaches_no_file_port_or_variable_of_the_server(sandbox, open_folder, monkeypatch):
    (open_folder / "secret").write_text("hidden")
    monkeypatch.setenv("A_KEY", "hidden")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"bash -c ': </dev/tcp/127.0.0.1/{listener.getsockname()[1]}'"
        text = run(f"cat {open_folder}/secret; env; cat /proc/*/environ; {connect}; touch /new /dev/new").text

    assert "hidden" not in text
    assert "Connection refused" in text
    assert text.count("Read-only file system") == 2


def test_the_operators_folders_and_variables_are_there_read_only(open_folder):
    (open_folder / "tool").write_text("shown\n")
    (open_folder / "tool").chmod(0o666)
    with configured(f"{SMALL}folders = ['{open_folder}']\nenvironment = {{TOOLS = '{open_folder}'}}"):
        text = run("cat $TOOLS/tool; echo >$TOOLS/tool").text

    assert text.startswith("shown\n")
    assert "Read-only file system" in text


def test_a_fork_bomb_is_contained(sandbox):
    bounded = run("for n in $(seq 40); do sleep 30 & done; echo all started")
    assert "fork" in bounded.text
    assert "all started" not in bounded.text

    assert "fork" in run("bomb() { bomb | bomb & }; (bomb) 2>&1 | head -n 3").text
    eventually(lambda: not running("bwrap"))


def test_memory_is_limited_for_each_process_and_for_all_together(sandbox):
    one = run("head -c 150M /dev/zero | tail -c 150M | wc -c")
    together = run("for n in 1 2 3 4; do (head -c 40M /dev/zero | tail -c 40M | sleep 30 &); done; sleep 30")

    assert "memory" in one.text
    assert (together.text, together.failed) == ("It was stopped at the limit of 96 MB of memory.", True)


def test_the_ways_around_the_limits_are_closed(sandbox):
    text = run("unshare -U true || echo 1; taskset -c 0 true || echo 2; ipcmk -M 1000 || echo 3; nice").text

    assert [line for line in text.split("\n") if line.isdigit()] == ["1", "2", "3", str(min(os.nice(0) + 10, 19))]


def test_empty_files_count_as_memory():
    with configured(SMALL.replace("96", "64")):
        assert "64 MB of memory" in run("seq 80000 | xargs touch; sleep 30").text


def test_disk_and_output_are_limited(sandbox):
    flood = run("yes")

    assert "No space left" in run("head -c 9M /dev/zero >large").text
    assert flood.failed
    assert flood.text.endswith("y\nIt was stopped for printing too much.")


def test_time_is_limited():
    with configured(f"{SMALL}seconds = 1"):
        output = run("echo began; trap '' TERM; exec >&- 2>&-; setsid sleep 60 & sleep 60")

    assert (output.text, output.failed) == ("began\nIt was stopped at the limit of 1 s.", True)


def test_cancelling_ends_all_that_it_started(sandbox):
    async def cancel():
        pending = asyncio.create_task(calling("run_command", command="setsid sleep 100 & sleep 100"))
        await asyncio.to_thread(eventually, lambda: len(running("sleep")) == 2)
        processes = running("sleep") + running("bwrap")
        pending.cancel()
        return processes

    processes = asyncio.run(cancel())

    eventually(lambda: have_ended(processes))


def test_nothing_outlives_a_server_that_is_killed(tmp_path):
    (tmp_path / "config.toml").write_text(SMALL)
    calls = "call('run_command', command='setsid timeout 100 sleep 100')"
    script = f"import django; django.setup(); from tests.rooms.tools.desks import call; {calls}"
    environment = os.environ | {"MEETINGROOM_HOME": str(tmp_path), "DJANGO_SETTINGS_MODULE": "meetingroom.settings"}
    with subprocess.Popen([sys.executable, "-c", script], env=environment) as server:
        try:
            eventually(lambda: running("timeout", under=server.pid), seconds=90)
            processes = psutil.Process(server.pid).children(recursive=True)
        finally:
            server.kill()

    eventually(lambda: have_ended(processes))


def test_a_wrapper_that_confines_is_used(transactional_db):
    with configured(table_for(wrapper(*CLOSED, then=LIMITS))):
        output = run("cat a.txt; grep processes /proc/self/limits", desk_with({"a.txt": "text"}))

    assert output.text.split()[:4] == ["text", "Max", "processes", "32"]


def test_a_wrapper_that_does_not_confine_runs_nothing(tmp_path, caplog):
    with configured(table_for(["env"])):
        output = run(f"touch {tmp_path}/ran")

    assert output.text == f"Error: {command.UNUSABLE}"
    assert not (tmp_path / "ran").exists()
    for flaw in ("read the server's files", "loopback ports", "server's environment", "server's processes"):
        assert flaw in caplog.text


@pytest.mark.parametrize(
    ("argv", "flaws"),
    [
        (wrapper("--share-net", *CLOSED, then=LIMITS), ["loopback ports"]),
        (wrapper("--clearenv", then=LIMITS), ["It can write in /"]),
        (
            wrapper("--tmpfs", "/tmp", *CLOSED),
            ["on processes does not", "on memory does not", "on disk space does not"],
        ),
        (wrapper(*CLOSED, then=("prlimit", "--nproc=32", f"--as={96 * 2**20}")), ["on memory does not"]),
        (["true"], ["It does not start"]),
        (["/no/such/wrapper"], ["It does not start"]),
    ],
    ids=["network", "root", "no limits", "each process", "runs nothing", "missing"],
)
def test_each_flaw_of_a_wrapper_is_found(argv, flaws):
    with configured(table_for(argv)):
        found = asyncio.run(flaw_of(SANDBOX.current()))

    assert [flaw for flaw in flaws if flaw not in found] == []


def test_without_bubblewrap_nothing_runs(sandbox, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PATH", str(tmp_path))

    assert run("true").text == f"Error: {command.UNUSABLE}"
    assert "Install the package bubblewrap" in caplog.text


@pytest.mark.skipif(os.getuid() != 0, reason="Only root switches to another user.")
def test_it_never_runs_as_root():
    assert "no limit on processes binds" in asyncio.run(flaw_of(Sandbox(user="root")))


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        ("folders = ['/']", "would show all of"),
        (f"folders = ['{settings.HOME}']", "would show all of"),
        ("folders = ['/run/user']", "Nothing in /run"),
        ("folders = ['tools']", "whole path"),
        ("type = 'wrapper'", "argv"),
        ("argv = ['env']", 'for type = "wrapper"'),
        ("type = 'wrapper'\nargv = ['env']\nfolders = ['/opt']", "for bubblewrap"),
    ],
    ids=range(7),
)
def test_a_set_up_that_cannot_be_right_is_refused(lines, problem):
    with pytest.raises(Invalid, match=problem), configured(f"[sandbox]\n{lines}"):
        pass


def test_doctor_proves_the_confinement_or_says_what_is_wrong(installed):
    (installed.home / "config.toml").write_text("[sandbox]")
    healthy = installed.run("doctor").stdout
    (installed.home / "config.toml").write_text(table_for(["env"]))
    unconfined = installed.run("doctor", status=1).stdout

    assert "are out of reach" in healthy
    assert healthy.count("holds, and is") == 4
    assert "It can read the server's files" in unconfined
