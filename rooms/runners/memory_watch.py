"""Adds up the memory of a sandbox's processes, since the system's limit binds only each by itself."""

import os
import re
from contextlib import suppress
from pathlib import Path

_PARENT = re.compile(rb"^PPid:\s+(\d+)", re.MULTILINE)
_HELD = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s+(\d+) kB", re.MULTILINE)
BYTES_OF_AN_INODE = 1024


class MemoryWatch:
    """Make it before the sandbox starts. Every process in there descends from bubblewrap, which adopts orphans."""

    def __init__(self, limit: int) -> None:
        self._limit, self._inside, self._outside = limit, set[int](), _processes()

    def is_exceeded_under(self, root: int) -> bool:
        running = _processes()
        self._inside, self._outside = (self._inside & running) | {root}, (self._outside & running) - {root}
        for process in sorted(running - self._inside - self._outside):
            if parent := _PARENT.search(_status(Path(f"/proc/{process}"))):
                for side in (self._inside, self._outside):  # on neither, it is looked at again next time
                    if int(parent[1]) in side:
                        side.add(process)
        return sum(map(_held_by, self._inside)) + _held_by_files(self._inside - {root}) > self._limit


def _processes() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}  # noqa: PTH208 - many times a second


def _status(folder: Path) -> bytes:
    try:
        return (folder / "status").read_bytes()
    except OSError:  # it has ended
        return b""


def _held_by(process: int) -> int:
    with suppress(OSError):
        for thread in Path(f"/proc/{process}/task").iterdir():  # the first shows nothing once it has ended
            if sizes := _HELD.findall(_status(thread)):
                return 1024 * sum(map(int, sizes))
    return 0


def _held_by_files(processes: set[int]) -> int:
    """Counts what the kernel keeps for each file, since the size of the disk does not bound empty ones."""
    for process in processes:
        with suppress(OSError):
            if Path(f"/proc/{process}/root/tmp").stat().st_dev != Path("/tmp").stat().st_dev:  # once it is set up
                disks = [os.statvfs(f"/proc/{process}/root/{folder}") for folder in ("tmp", "dev/shm")]
                return BYTES_OF_AN_INODE * sum(disk.f_files - disk.f_ffree for disk in disks)
    return 0
