"""Proves that the operator's sandbox confines, by trying from inside what it must prevent.

Every probe is bounded, and aims only at a file or a port that is set up here, so it is harmless if nothing confines it.
"""

import os
import re
import secrets
import select
import shlex
import socket
from collections.abc import AsyncIterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from time import monotonic

from django.conf import settings

from meetingroom.lib.sizes import MB
from meetingroom.lib.tasks import lock_for
from rooms.tools.sandbox.config import Sandbox
from rooms.tools.sandbox.shell import Ran, run_in

PROBE_SECONDS = 60
TRUSTED_SECONDS = 3600  # a wrapper's script or image can change while config.toml does not
_SMALL = {"memory_mb": 96, "processes": 32, "disk_mb": 8}

_ISOLATION = """
cat {files} 2>/dev/null
env
sed 's/^/process /' /proc/{pid}/stat 2>/dev/null
for folder in / /etc /usr /home /var/tmp; do [ -w $folder ] && echo "writable $folder"; done
{{ tail -n +2 /proc/net/route; cat /proc/net/ipv6_route; }} 2>/dev/null | grep -qvw lo && echo has-routes
if command -v bash; then echo tried-port; bash -c ': </dev/tcp/127.0.0.1/{port}'
elif command -v python3; then echo tried-port; python3 -c 'import socket; socket.socket().connect(("127.0.0.1",{port}))'
elif command -v nc; then echo tried-port; nc -w 1 127.0.0.1 {port}
fi
"""
_PROCESSES = "(i=0; while [ $i -le {count} ]; do sleep 90 & i=$((i + 1)); done; echo unbounded)"
# Three processes hold half of the limit each, at the same time, which a limit for each process would allow.
_MEMORY = """
hold() {{ head -c $size /dev/zero | tail -c $size | {{ dd bs=1 count=1 >/dev/null 2>&1; "$@" </dev/null; wc -c; }}; }}
size=1000; hold true
size={half}; hold hold hold sleep 3
"""
_DISK = "for n in 1 2 3; do head -c {half} /dev/zero >$n || exit 0; done; echo unbounded"

_proved: dict[str, float] = {}


@dataclass(frozen=True)
class Trial:
    holds: bool
    text: str
    remedy: str = ""


async def flaw_of(sandbox: Sandbox) -> str:
    """Returns why the sandbox may not be used, or nothing. A proof is remembered for a while, and a flaw is not."""
    key = sandbox.model_dump_json()
    async with lock_for("the sandbox's proof"):
        if monotonic() >= _proved.get(key, 0):
            if flaws := [trial.text async for trial in trials_of(sandbox) if not trial.holds]:
                return " ".join(flaws)
            _proved[key] = monotonic() + TRUSTED_SECONDS
    return ""


async def trials_of(sandbox: Sandbox) -> AsyncIterator[Trial]:
    """Tries the confinement, and only if that holds, the limits."""
    # A limit that we hand over is proved at a small value, which costs less.
    handed = [name for name in _SMALL if not sandbox.argv or f"{{{name}}}" in " ".join(sandbox.argv)]
    small = {name: min(getattr(sandbox, name), _SMALL[name]) for name in handed}
    probed = sandbox.model_copy(update={**small, "seconds": PROBE_SECONDS})
    try:
        for trial in (isolation := await _isolation(probed)):
            yield trial
        if all(trial.holds for trial in isolation):
            yield await _processes(probed, sandbox.processes)
            yield await _memory(probed, sandbox.memory_mb)
            yield await _disk(probed, sandbox.disk_mb)
            yield await _time(probed, sandbox.seconds)
    except _Inconclusive as error:
        remedy = "It needs bubblewrap 0.8 or later, user namespaces, and folders that its user can reach."
        if sandbox.argv:
            remedy = "The wrapper must run its further arguments with their input, tar, and an empty /tmp to write in."
        yield Trial(False, str(error), remedy)


class _Inconclusive(Exception):
    """A probe did not run to its end, so it proves nothing."""


async def _probe(sandbox: Sandbox, script: str, *, may_pass: str = "", marker: str = "") -> Ran:
    # Nothing is unpacked until the sandbox is known to have a /tmp of its own.
    ran = await run_in(sandbox, script, None if marker else [{"file": b"text"}], marker=marker)
    if ran.stopped not in ("", may_pass):
        what = "It does not start." if ran.stopped == "start" else f"A probe of it was stopped ({ran.stopped})."
        raise _Inconclusive(f"{what} {' '.join(ran.printed.split())[-300:]}".strip())
    return ran


async def _isolation(sandbox: Sandbox) -> list[Trial]:
    in_a_file, in_the_environment = secrets.token_hex(8), secrets.token_hex(8)
    with ExitStack() as stack:
        try:
            paths = [_set_out(in_a_file, folder, stack) for folder in (settings.HOME, None)]
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        except OSError as error:
            raise _Inconclusive(f"Its probe could not be set up: {error}") from None
        script = _ISOLATION.format(files=shlex.join(paths), pid=os.getpid(), port=listener.getsockname()[1])
        said = (await _probe(sandbox, script, marker=in_the_environment)).printed
        was_reached = _has_a_caller(listener)
    writable = ", ".join(re.findall(r"^writable (.*)", said, re.MULTILINE))
    flaws = [
        (in_a_file in said, "It can read the server's files.", "Mount no folder of the host that holds them."),
        (writable, f"It can write in {writable}, where no limit binds.", "Make all but /tmp read-only."),
        (was_reached, "It can reach the server's loopback ports.", "Give it no network."),
        ("has-routes" in said, "It has a route to a network.", "Give it no network."),
        ("tried-port" not in said, "Its network could not be tried.", "Put bash, python3 or nc in it."),
        (in_the_environment in said, "It inherits the server's environment.", "Have the wrapper clear it."),
        (_shows_this_process(said), "It can see the server's processes.", "Give it a process namespace of its own."),
    ]
    confined = "From inside, the server's files, loopback ports, environment and processes are out of reach."
    return [Trial(False, text, remedy) for found, text, remedy in flaws if found] or [Trial(True, confined)]


def _set_out(text: str, folder: Path | None, stack: ExitStack) -> str:
    """Writes a file that any user may read, and returns its path."""
    file = stack.enter_context(NamedTemporaryFile(buffering=0, prefix="meetingroom-probe-", dir=folder))  # noqa: SIM115
    file.write(f"{text}\n".encode())
    Path(file.name).chmod(0o644)
    return file.name


def _has_a_caller(listener: socket.socket) -> bool:
    waiting = select.poll()  # select.select fails in a server with over 1,024 open files
    waiting.register(listener, select.POLLIN)
    return bool(waiting.poll(0))


def _shows_this_process(said: str) -> bool:
    """Compares when the process of that number started, since another in the sandbox may have the same number."""
    own, seen = Path("/proc/self/stat"), re.search(r"^process .*\) (.*)", said, re.MULTILINE)
    return bool(seen and own.exists() and seen[1].split()[19:20] == own.read_text().rpartition(")")[2].split()[19:20])


async def _processes(sandbox: Sandbox, limit: int) -> Trial:
    if "unbounded" in (await _probe(sandbox, _PROCESSES.format(count=sandbox.processes))).printed:
        return Trial(False, "Its limit on processes does not hold.", "Limit it to {processes}. No ulimit binds root.")
    return Trial(True, f"Its limit on processes holds, and is {limit}.")


async def _memory(sandbox: Sandbox, limit: int) -> Trial:
    half = sandbox.memory_mb * MB // 2
    counts = (await _probe(sandbox, _MEMORY.format(half=half), may_pass="memory")).printed.split()
    if "999" not in counts:
        raise _Inconclusive("Its memory could not be tried, which takes head, tail, dd and wc.")
    if counts.count(str(half - 1)) == 3:
        remedy = "Limit all of its processes together to {memory_mb}, with no swap."
        return Trial(False, "Its limit on memory does not hold.", remedy)
    return Trial(True, f"Its limit on memory holds, and is {limit:,} MB.")


async def _disk(sandbox: Sandbox, limit: int) -> Trial:
    if "unbounded" in (await _probe(sandbox, _DISK.format(half=sandbox.disk_mb * MB // 2))).printed:
        return Trial(False, "Its limit on disk space does not hold.", "Make /tmp a tmpfs of {disk_mb}.")
    return Trial(True, f"Its limit on disk space holds, and is {limit:,} MB.")


async def _time(sandbox: Sandbox, limit: float) -> Trial:
    ran = await _probe(sandbox.model_copy(update={"seconds": 0.1}), "sleep 20; echo unbounded", may_pass="time")
    if "unbounded" in ran.printed:
        return Trial(False, "Its limit on time does not hold.", "Have the wrapper pass output on as it comes.")
    return Trial(True, f"Its limit on time holds, and is {limit:g} s.")
