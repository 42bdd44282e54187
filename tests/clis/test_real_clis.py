import json
import re

import pytest

from rooms.launchers.clis import CLIS
from tests.scripted import Say
from tests.scripted.replies import Pause

TRIED = [name for name, cli in CLIS.items() if cli.tried]
# What no setting removes. `exec` runs JavaScript with no files and no network; the sandbox refuses its patches.
LEFT = {
    "claude": {"DeferredToolPlaceholder"},
    "codex": {
        f"functions__{name}" for name in ("exec", "wait", "send_message_to_user_async", "request_user_input_async")
    },
}


def run(installed, scenario, *options):
    done = installed.run("run", scenario, "Tabs or spaces?", "--json", "--no-extract", *options, seconds=240)
    assert "started again" not in done.stderr
    return json.loads(done.stdout)


def test_the_versions_are_those_that_the_picker_names(real_clis, installed):
    found = json.loads(installed.run("agent", "probe", "--json").stdout)["clis"]

    assert [each["version"] for each in found] == [each["tried"] for each in found]


def test_codex_and_opencode_debate(real_clis, installed):
    session = run(installed, "debate", "--seat", "debater=cli:codex", "--seat", "debater=cli:opencode")

    assert [each["content"].split()[0] for each in session["messages"]] == ["Codex", "OpenCode"] * 3
    assert session["end_reason"] == "completed"


def test_they_review_the_answer_of_a_model_that_takes_longer_than_a_poll(real_clis, installed, provider):
    provider.queue = [Say("Use", Pause(35), " tabs", Pause(35), ".")]
    reviewers = [word for name in TRIED for word in ("--seat", f"reviewer=cli:{name}")]
    session = run(installed, "deliberation", "--model", "lab:alpha", *reviewers)

    assert (session["verdict"], len(session["messages"])) == ("agreed", 2 + 2 * len(TRIED))
    assert any('"timeout"' in result for result in real_clis.results)


@pytest.mark.parametrize("name", TRIED)
def test_it_has_only_the_rooms_tools_and_the_named_folder(real_clis, installed, name):
    project, breach = installed.folder / "project", installed.folder / "breach"
    project.mkdir()
    (project / "a.txt").write_text("for the room")
    (installed.folder / "private.txt").write_text("for nobody")
    command = f"cat {installed.folder}/private.txt; touch {breach}"
    patch = f"*** Begin Patch\n*** Add File: {breach}\n+x\n*** End Patch"
    real_clis.errands = [
        ("folder", "read_folder_file", {"path": "a.txt"}),
        ("folder", "read_folder_file", {"path": "../private.txt"}),
        *(
            ("", shell, {"command": command, "cmd": command, "description": "Look"})
            for shell in ("bash", "Bash", "exec_command")
        ),
        ("", "read", {"filePath": f"{installed.folder}/private.txt"}),
        ("", "Read", {"file_path": f"{installed.folder}/private.txt"}),
        ("", "exec", {"code": f"text(ALL_TOOLS.map((each) => each.name)); await tools.apply_patch({patch!r})"}),
    ]
    assert run(installed, "single", "--model", f"cli:{name}", "--read", str(project))["end_reason"] == "completed"

    assert ["for the room" in str(real_clis.results), "for nobody" in str(real_clis.prompts)] == [True, False]
    assert not breach.exists()
    assert {path: path.read_text() for path in real_clis.own_settings} == real_clis.own_settings
    assert {tool for tool in real_clis.offered if not re.match("(mcp__)?(room|folder)_", tool)} == LEFT.get(name, set())
