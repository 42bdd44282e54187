"""Seeks the repeated pattern that costs each reader the most."""

import json
import os
import subprocess
import sys
import tempfile

from tests.benchmarks.rig import Row

SEED, PATTERNS, NAMED = 1, 250, 5


def patterns(_url):
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "tests.costs.search", str(SEED), str(PATTERNS)]
        printed = subprocess.check_output(command, env={"MEETINGROOM_HOME": home, "PATH": os.defpath}, text=True)
    found = [json.loads(line) for line in printed.splitlines()]
    for each in sorted(found, key=lambda each: -each["seconds"])[:NAMED]:
        yield Row(f"The dearest pattern for {each['reader']}", f"{each['seconds']:.2f} s, {each['megabytes']:.0f} MB")
    slowest, largest = (max(found, key=lambda each: each[measure]) for measure in ("seconds", "megabytes"))
    what = f"The dearest of {PATTERNS} repeated patterns through each of {len(found)} readers, at their limits"
    yield Row(
        f"{what}: CPU", f"{slowest['seconds']:.2f} s, for {slowest['reader']}", "under 1 s", slowest["seconds"] < 1
    )
    yield Row(
        "… memory",
        f"{largest['megabytes']:.0f} MB, for {largest['reader']}",
        "under 100 MB",
        largest["megabytes"] < 100,
    )
