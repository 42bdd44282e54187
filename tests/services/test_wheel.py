"""The product as it is shipped: built, and installed far from the checkout."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.installation import Installation
from tests.needs import missing

ROOT = Path(__file__).parents[2]


def python(*arguments):
    done = subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True)
    if done.returncode and re.search("No matching distribution|NewConnectionError", done.stdout + done.stderr):
        missing("the package index cannot be reached")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    python("build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def command(wheel, tmp_path_factory):
    venv = tmp_path_factory.mktemp("venv")
    python("venv", "--without-pip", venv)
    constraints = ROOT / "constraints.txt"
    python("pip", "--python", venv, "install", "--no-compile", "--constraint", constraints, f"{wheel}[local]")
    return [venv / "bin" / "meetingroom"]


@pytest.fixture
def shipped(command, tmp_path):
    installation = Installation(tmp_path, command)
    installation.environment.pop("PYTHONPATH", None)
    yield installation
    installation.close()


def test_it_holds_only_its_own_packages_runs_a_first_debate_and_serves_its_pages(wheel, shipped, tiny, tiny_gguf):
    """One test, since each worker that got a part of it would build and install the wheel again."""
    names = {name.partition("/")[0] for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name}
    assert names == {"meetingroom", "rooms", "personas", "artifacts"}

    environment = {"MEETINGROOM_MODEL": f"local:{tiny}", "HF_HOME": os.fspath(shipped.folder / "empty cache")}
    done = shipped.run(
        "run", "debate", "Tabs or spaces?", "--rounds", "1", "--no-extract", env=environment, seconds=400
    )

    assert re.search(r"\(271 MB\).*For real questions.*downloading its model", done.stderr, re.DOTALL)
    assert re.search(r"Debater 1 \(Tabs\) #1 .*\nResult\n.+", done.stdout, re.DOTALL)

    shipped.serve()
    page = shipped.http.get(f"{shipped.url}/accounts/login/").text

    files = re.findall(r'"(/static/[^"]+)"', page)
    assert {shipped.http.get(shipped.url + file).status_code for file in files} == {200}
