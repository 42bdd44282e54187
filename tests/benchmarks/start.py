"""What a short command costs, beside the first release."""

import resource
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from tests.benchmarks.rig import HERE, Row
from tests.installation import Installation

RELEASE, RUNS = "1b5207e", 7
COMMANDS = {
    "`--help`": (("--help",), 1 / 3),
    "A `run` of one turn": (("run", "single", "Why?", "--model", "lab:brief"), 0.5),
}


def start(url):
    with tempfile.TemporaryDirectory() as folder:
        for name in ("source", "old", "new"):
            Path(folder, name).mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=HERE.parents[1])
        subprocess.run(["tar", "-x", "-C", f"{folder}/source"], input=archive, check=True)
        old, new = Installation(Path(folder, "old")), Installation(Path(folder, "new"))
        old.environment["PYTHONPATH"] = f"{folder}/source"
        for each in (old, new):
            _cpu_of(each, ("provider", "add", "lab", "--base-url", url))
        for what, (arguments, target) in COMMANDS.items():
            _, *pairs = ([_cpu_of(each, arguments) for each in (old, new)] for _ in range(RUNS + 1))
            ratio, (before, now) = median(b / a for a, b in pairs), map(median, zip(*pairs, strict=True))
            figure = f"{ratio:.2f}, or {now:.2f} s against {before:.2f} s"
            yield Row(f"{what}: CPU, against the first release", figure, f"at most {target:.2f}", ratio <= target)


def _cpu_of(installation, arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    process = installation.spawn(*arguments)
    _, said = process.communicate("")
    assert process.returncode == 0, said
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
