import pytest

from tests.rooms.files.keys import keys
from tests.rooms.files.samples import DIFF

TOKEN = keys()["github"][1]
CHANGED_ENV = "diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n-NAME=old-one\n+NAME=new-one\n"


def test_a_topic_and_a_brief_are_masked_and_their_writer_is_told(api, provider, engine, pages_of):
    session = api.run("single", f"Why is {TOKEN} refused?", brief=f"It ran:\nHUB = '{TOKEN}'\n{CHANGED_ENV}")

    assert not any(each in provider.calls[0].prompt for each in (TOKEN, "old-one", "new-one"))
    assert session["topic"] == "Why is [masked: github-pat] refused?"
    assert [each["name"] for each in session["left_out"]] == ["secrets in the topic", "secrets in the brief"]
    assert "github-pat at line 2" in pages_of("mel").get(session["url"], follow=True).text


def test_a_boss_message_is_masked(api):
    session = api.start()

    said = api.ok("POST", f"/sessions/{session['id']}/boss", {"content": f"Try {TOKEN}."})

    assert said["content"] == "Try [masked: github-pat]."


def test_a_review_never_starts_on_a_brief_that_lost_changes(api):
    refused = api.call("POST", "/sessions", {"scenario": "code-review", "topic": "Safe?", "brief": DIFF + CHANGED_ENV})

    assert (refused.status_code, "Attach the diff as a file" in refused.json()["detail"]) == (422, True)


@pytest.mark.embedded
def test_the_terminal_says_what_was_masked_in_a_topic(installed):
    done = installed.run("run", "single", f"Is {TOKEN} live?", "--model", "lab:alpha")

    assert "secrets in the topic: Masked: github-pat at line 1." in done.stderr
