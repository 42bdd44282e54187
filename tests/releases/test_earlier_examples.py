"""The examples of a release's docs, each dropped as one file into a copy of the source."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from tests.examples import ROOT, examples_in
from tests.installation import Installation
from tests.scripted import use

EXAMPLES = examples_in("tests/releases/0.1.0-examples.md")
SCENARIO = """---
format: premortem
seats: [{role: lead, model: "mine:any"}, {role: pessimist, tools: [days_between, count_words]}]
---"""


def test_a_format_a_protocol_a_tool_and_a_sink_each_take_one_file(installed, provider):
    for package in ("meetingroom", "rooms", "personas", "artifacts", "templates", "static"):
        shutil.copytree(ROOT / package, installed.folder / package)
    for path, source in EXAMPLES.items():
        (installed.folder / path).write_text(source)
    (installed.folder / "ours.md").write_text(SCENARIO)
    (installed.home / "config.toml").write_text('[[sinks]]\ntype = "log"\nfolder = "."')
    provider.pages["/generate"] = {"text": "Sign it."}
    provider.queue = [use("days_between", first="2030-01-01", last="2030-03-01")]

    with closing(Installation(installed.folder, command=[sys.executable, "-m", "meetingroom"])) as extended:
        extended.run("provider", "add", "mine", "--kind", "plain", "--base-url", provider.root)
        extended.run("run", "ours.md", "Ship it?", "--model", "lab:alpha", "--no-extract", "--deliver")

    assert provider.calls[1].results == ["> 59 days"]
    (logged,) = installed.home.glob("*.json")
    assert json.loads(logged.read_text())["session"]["result"] == "Sign it."


@pytest.mark.embedded
def test_a_program_starts_a_session_and_follows_it(server, provider):
    provider.queue = ["First."]
    environment = {"MEETINGROOM_URL": server.url, "MEETINGROOM_TOKEN": server.tokens["mel"]}
    printed = subprocess.check_output([sys.executable, "-c", EXAMPLES["follow.py"]], env=environment, text=True)
    assert re.search(r"^Debater \d: First\.$.*^## Debater 1", printed, re.MULTILINE | re.DOTALL)
