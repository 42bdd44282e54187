import pytest

from meetingroom.lib.errors import Invalid
from meetingroom.lib.frontmatter import read_file
from rooms.planning.scenario_files import read_scenario

CLEAN = """\
---
title: Überprüfung
format: debate
rounds: 2
seats:
  - {role: debater, side: No}
  - {role: debater, side: 1.10, model: "ollama:qwen3:8b"}
---
Judge it.

---
Fairly.
"""


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        f"\ufeff{CLEAN}",
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        f"\n\n{CLEAN}".replace("---\nt", "--- \nt"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (path := tmp_path / "mine.md").write_bytes(saved.encode())
    scenario = read_scenario("mine", read_file(path))

    assert (scenario.title, scenario.spec.rounds) == ("Überprüfung", 2)
    assert [(seat.side, seat.model) for seat in scenario.seats] == [("No", ""), ("1.10", "ollama:qwen3:8b")]
    assert scenario.document.body == "Judge it.\n\n---\nFairly."


def test_only_the_format_is_required():
    scenario = read_scenario("mine", "---\nformat: deliberation\n---")

    assert [seat.role for seat in scenario.seats] == ["answerer", "reviewer"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("Just a brief.", "A scenario begins with frontmatter"),
        ("---\nformat: debate\n", "Line 1: The frontmatter that opens here is never closed"),
        ("---\ntitle: x\n---", "format: This is required."),
        ("---\nformat: duel\n---", "Line 2: format: Unknown format 'duel'. Choose from: brainstorm, code-review,"),
        ("---\nformat: debate\ntitle: a: b\n---", "Line 3: The frontmatter is not valid YAML"),
        ("---\nformat: debate\nrounds: many\n---", "Line 3: rounds: Should be a whole number"),
        ("---\nformat: debate\nround: 2\n---", "Line 3: round: Unknown field 'round'. Choose from: blind_first,"),
        ("---\nformat: debate\nformat: debate\n---", "Line 3: 'format' is given twice."),
        ("---\nformat: &a debate\ntitle: *a\n---", "Line 3: YAML aliases are not allowed."),
        (CLEAN + "\0", "Line 13: Holds a NUL character"),
        ("---\n- format\n---", "Line 2: The frontmatter should be lines of name: value."),
        ("---\nformat: " + "[" * 5000 + "\n---", "The frontmatter is nested too deeply."),
        (
            CLEAN.replace("role: debater, side: No", "role: judge"),
            "Line 6: seats[0].role: Unknown debate role 'judge'.",
        ),
        (CLEAN.replace("role: debater, side: No", "role: moderator"), "Line 5: seats: A debate takes 2 to 5"),
        (CLEAN + "x" * 256 * 1024, "Too large: the limit is 256 KB."),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_file_is_refused_with_its_line(source, message):
    with pytest.raises(Invalid) as refusal:
        read_scenario("mine", source)

    assert str(refusal.value).startswith(message)


def test_another_encoding_is_refused_rather_than_guessed(tmp_path):
    (path := tmp_path / "mine.md").write_bytes(CLEAN.encode("cp1252"))

    with pytest.raises(Invalid, match="Save it as UTF-8"):
        read_file(path)
