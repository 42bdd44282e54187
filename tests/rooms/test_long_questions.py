"""A question of any length reaches the seats whole, and is kept whole wherever its session goes."""

import pytest

from rooms.protocol.titles import title_of
from tests.scripted import use

LONG = "Why is this slow?\n\n" + "".join(f"step {number} waits\n" for number in range(100)) + "Is it the zeppelin?"


@pytest.mark.parametrize(
    ("question", "title"),
    [
        ("Tabs\nor  spaces?", "Tabs or spaces?"),
        ("```python\n---\n## Why?\n" + "x " * 300, "Why?"),
        ("word " * 200, "word " * 19 + "word…"),
        ("为什么" * 200, "为什么" * 33 + "…"),
        ("?" * 600, "?" * 99 + "…"),
    ],
)
def test_titles(question, title):
    assert title_of(question) == title


def test_it_is_in_prompts_pages_forks_exports_and_the_search(api, provider, engine, pages_of):
    session = api.run("single", LONG)
    path = f"/sessions/{session['id']}"
    api.run("single", "And then?", room=session["room"])
    fork = api.until(api.ok("POST", f"{path}/fork", {"after": 0}), "finished")
    imported = api.ok("POST", "/imports", api.call("GET", f"{path}/export.json").content.decode())

    assert (session["topic"], fork["question"], imported["question"]) == ("Why is this slow?", LONG, LONG)
    assert ["zeppelin" in each.prompt for each in provider.calls] == [True] * 3
    assert all("zeppelin" in api.call("GET", f"{path}/export.{form}").text for form in ("md", "adr.md"))
    assert "zeppelin" in pages_of("mel").get(f"/rooms/{session['room']}/").text
    assert "zeppelin" in api.ok("GET", "/search?q=zeppelin")["items"][0]["snippet"]


def test_one_that_no_window_holds_becomes_a_file(api, provider, engine, lab):
    lab.context_window = 8000
    lab.save()
    provider.queue = [use("search_files", pattern="zeppelin"), "Yes."]
    api.run("single", LONG + "\nand so on" * 10_000, on_failure="fail")

    assert "Is it the zeppelin?" in provider.calls[1].results[0]


def test_a_diff_in_the_question_is_reviewed(api, engine):
    diff = "Is this safe?\n\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"

    assert api.run("code-review", diff, files=[], rounds=1)["verdict"] == "request_changes"
