"""Measures what attaching and searching a large repository costs another session's watcher."""

import asyncio
import random
import time
from statistics import median

import httpx

from tests.benchmarks.crowd import Watcher, p99
from tests.benchmarks.rig import Row, product
from tests.rooms.files.samples import zipped
from tests.watching import socket_url

FILES, LINES, REPEATS = 2000, 250, 5


def files(url):
    archive = zipped({f"src/part{number % 40}/file{number}.py": f"value = {number}\n" * 50 for number in range(5000)})
    with product(url) as ours:
        attachments = [_upload(ours, archive)["id"]]
        room = ours.start("unpaced", 4, attachments=attachments)["room"]
        ours.wait()
        empty = ours.start("unpaced", 4)["room"]
        ours.wait()
        ratios = [ours.cpu_per_turn(12, 3, room=room) / ours.cpu_per_turn(12, 3, room=empty) for _ in range(3)]
    ratio = median(ratios)
    yield Row(
        "CPU per turn in a room of 5,000 files, against one with none", f"{ratio:.2f}", "at most 1.5", ratio <= 1.5
    )


def _upload(ours, archive):
    address, headers = f"{ours.web.url}/api/v1/attachments", {"Authorization": f"Bearer {ours.api.token}"}
    upload = {"files": ("repository.zip", archive)}
    return httpx.post(address, files=upload, headers=headers, timeout=120, trust_env=False).json()


def repository(url):
    chance = random.Random(1)
    files = {
        f"src/part{number % 40}/file{number}.py": "".join(
            f"value_{line} = compute({chance.getrandbits(64)})\n" for line in range(LINES)
        )
        for number in range(FILES)
    }
    archive = zipped({**files, "z/last.py": "needle_7 = 1\n"})
    with product(url) as ours:
        usual, beside, (attaching, searching) = asyncio.run(_watch_beside(ours, archive))
    megabytes = sum(map(len, files.values())) / 2**20
    yield Row(f"{FILES:,} files, {megabytes:.0f} MB: attaching the ZIP", f"{attaching:.1f} s")
    yield Row("… a session whose seat searches them all", f"{searching:.1f} s")
    figure = f"{beside * 1000:.0f} ms against {usual * 1000:.0f} ms"
    yield Row("… another session's p99, against that without it", figure, "at most half more", beside < usual * 1.5)


async def _watch_beside(ours, archive):
    session = await asyncio.to_thread(ours.start, "stamped", 12)
    watcher = await Watcher.open(socket_url(ours.web, session), ours.api.token)
    await asyncio.sleep(10)
    quiet = len(watcher.drafts)
    timings = [await asyncio.to_thread(_attach_and_search, ours, archive) for _ in range(REPEATS)]
    watcher.transport.close()
    delays = watcher.delays()
    return p99(delays[1:quiet]), p99(delays[quiet:]), sorted(timings)[REPEATS // 2]


def _attach_and_search(ours, archive):
    began, attachment = time.monotonic(), _upload(ours, archive)
    attached = time.monotonic()
    session = ours.api.run("single", model="lab:searching", extract=False, attachments=[attachment["id"]])
    ended = time.monotonic()
    assert "z/last.py" in str(ours.api.ok("GET", f"/sessions/{session['id']}/messages/1/requests")).split("need+le")[-1]
    return attached - began, ended - attached
