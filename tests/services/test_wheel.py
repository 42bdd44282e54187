"""The product as it is shipped: built, and installed far from the checkout."""

import os
import re
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.installation import Installation
from tests.packaging import python

ROOT = Path(__file__).parents[2]


@pytest.fixture(params=["with the tests' packages", pytest.param("from its sdist, alone", marks=pytest.mark.long)])
def is_alone(request):
    return "alone" in request.param


@pytest.fixture
def wheel(is_alone, tmp_path):
    python("build", *[] if is_alone else ["--wheel"], "--outdir", tmp_path, ROOT)
    return next(tmp_path.glob("*.whl"))


@pytest.fixture
def command(wheel, is_alone, tmp_path):
    python("venv", "--without-pip", venv := tmp_path / "venv")
    dependencies = ["--constraint", ROOT / "constraints.txt"] if is_alone else ["--no-deps"]
    python("pip", "--python", venv, "install", "--no-compile", *dependencies, f"{wheel}[local]")
    if not is_alone:  # the .pth files in that folder are not read, so the checkout stays out of reach
        (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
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
    assert {f"{name}/py.typed" for name in names} <= set(zipfile.ZipFile(wheel).namelist())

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
