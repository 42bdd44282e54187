"""The script that runs one shell command in a sandbox, and stops it at its limits of time, memory and output.

The files go in as an archive on the sandbox's input, so it needs no folder of the host and leaves none behind.
"""

import os
import secrets
import select
import signal
import subprocess
import tarfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO, Any

from rooms.runners import bubblewrap
from rooms.runners.lifeline import NICENESS, Server, lower_session_priority
from rooms.runners.memory_watch import MemoryWatch

MOST_PRINTED = 4_000_000  # bytes
KEPT = 100_000  # of its start, and of its end
LOOK_SECONDS, GRACE_SECONDS = 0.05, 2

_UNPACK = "mkdir /tmp/room && cd /tmp/room && head -c {size} | tar -xf - || exit\n"
# Killing a container's client leaves the container running, so the end of its input stops the command too.
_RUN = """exec 3<&0 </dev/null 2>&1
{{ read -r _ <&3; kill -9 0; }} >/dev/null 2>&1 &
printf {mark}
sh -c "$1" 3<&-
"""


def run(server: Server, job: dict[str, Any]) -> dict[str, Any]:
    """Returns what the command printed, its status, and which limit stopped it, if any."""
    with ExitStack() as stack:
        archive, mark = stack.enter_context(TemporaryFile()), secrets.token_hex(8)
        unpack = _UNPACK.format(size=_pack(server, archive)) if job["has_files"] else ""
        watch = None if job["wrapper"] else MemoryWatch(job["memory"])
        try:
            argv, options = (job["wrapper"], {}) if job["wrapper"] else bubblewrap.prepare(job, stack)
            process = subprocess.Popen(
                [*argv, "sh", "-c", unpack + _RUN.format(mark=mark), "sh", job["command"]],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd="/",
                env=job["outer_environment"],
                process_group=0,
                preexec_fn=_give_way,  # this process keeps its priority, or the command could starve its watch
                **options,
            )
        except (OSError, subprocess.SubprocessError) as error:
            return {"printed": str(error), "status": None, "stopped": "start"}
        stack.callback(_end, process, is_wrapper=watch is None)
        threading.Thread(target=_feed, args=[archive, process.stdin], daemon=True).start()
        return _follow(process, mark.encode(), job, lambda: bool(watch and watch.is_exceeded_under(process.pid)))


def _pack(server: Server, archive: IO[bytes]) -> int:
    """Writes the files that the server sends into an archive, and returns its size."""
    with tarfile.open(fileobj=archive, mode="w") as tar:
        while "last" not in (message := server.receive()):
            for path, data in message["contents"].items():
                entry = tarfile.TarInfo(path)
                entry.size, entry.mtime = len(data), int(time.time()) - 60
                entry.mode = 0o755 if data.startswith(b"#!") else 0o644  # a room keeps no modes
                tar.addfile(entry, BytesIO(data))
    return archive.tell()


def _give_way() -> None:
    os.nice(NICENESS)


def _feed(archive: IO[bytes], sandbox: IO[bytes]) -> None:
    with suppress(OSError, ValueError):  # it has ended
        archive.seek(0)
        while data := archive.read(2**16):
            while data:
                data = data[sandbox.write(data) :]


def _follow(
    process: "subprocess.Popen[bytes]", mark: bytes, job: dict[str, Any], is_too_large: Callable[[], bool]
) -> dict[str, Any]:
    """Collects the output until the command ends or passes a limit. Its time runs from the mark."""
    assert process.stdout
    printed, has_started, stopped = bytearray(), False, ""
    deadline, next_look, sources = time.monotonic() + job["start_seconds"], 0.0, [process.stdout]
    while not stopped:
        has_ended = process.poll() is not None
        if select.select(sources, [], [], 0 if has_ended else LOOK_SECONDS)[0]:
            printed += (data := process.stdout.read(2**16))
            sources = sources if data else []
        elif has_ended:
            break
        if not has_started and mark in printed:
            printed, has_started, deadline = printed.partition(mark)[2], True, time.monotonic() + job["seconds"]
        if len(printed) > MOST_PRINTED:
            stopped = "output"
        elif time.monotonic() > deadline:
            stopped = "time"
        elif time.monotonic() > next_look:
            stopped, next_look = "memory" if is_too_large() else "", time.monotonic() + LOOK_SECONDS
    if len(printed) > 2 * KEPT:
        printed[KEPT:-KEPT] = f"\n({len(printed) - 2 * KEPT:,} bytes are left out here.)\n".encode()
    return {
        "printed": printed.decode(errors="replace"),
        "status": process.returncode,
        "stopped": stopped if has_started else "start",
    }


def _end(process: "subprocess.Popen[bytes]", *, is_wrapper: bool) -> None:
    """Ends the sandbox. A wrapper first gets a moment to take down what it has set up."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    assert process.stdin
    process.stdin.close()
    if is_wrapper:
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(GRACE_SECONDS)
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
    with suppress(subprocess.TimeoutExpired):
        process.wait(GRACE_SECONDS)


def _leave(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit(1)


if __name__ == "__main__":
    lower_session_priority()
    signal.signal(signal.SIGTERM, _leave)
    main_thread = threading.get_ident()
    parent = Server(when_gone=lambda: signal.pthread_kill(main_thread, signal.SIGTERM))
    parent.send(**run(parent, parent.receive()))
