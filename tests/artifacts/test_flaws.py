"""What is wrong with an answer goes wherever the answer goes."""

import pytest
from django.test import Client

from artifacts.bundle.dump import dump
from artifacts.forges.report import Report
from rooms.actions.handover import changes_of
from rooms.models import Session
from rooms.types.answers import how_it_stands
from rooms.types.replies import SessionOut
from tests import councils
from tests.rooms.files.samples import DIFF, inline
from tests.scripted import Say

pytestmark = pytest.mark.usefixtures("engine")
SPEC = [inline("spec.txt", b"Updates may take an hour.\n")]
FALSE = "It says so: spec.txt:1 `Updates must arrive within 5 seconds`."
NOT_FOUND = "(#1) has a quote that was not found at spec.txt:1."


def everywhere(api, pages_of, session):
    """Each text that gives the answer without the room's page."""
    pages_of("mel").post(f"/sessions/{session['id']}/publish/")
    texts = {form: api.call("GET", f"/sessions/{session['id']}/export.{form}").text for form in ("adr.md", "memo.md")}
    texts["md"] = api.call("GET", f"/sessions/{session['id']}/export.md").text.partition("## Transcript")[0]
    texts["mirror"] = Client().get(f"/mirror/{session['id']}/").text
    texts["its export"] = Client().get(f"/mirror/{session['id']}/export.md").text.partition("## Transcript")[0]
    texts |= {"result": session["result"], "closing line": how_it_stands(SessionOut.model_validate(session))}
    return {name: text.replace("\\", "") for name, text in texts.items()}


@pytest.mark.parametrize(
    ("reply", "flaw"),
    [
        (FALSE, NOT_FOUND),
        ("I ran it [E4].", "(#1) cites [E4], but there was no such evidence."),
        (Say("First, drop the", end="length"), "(#1) was cut off before its end."),
    ],
)
def test_a_flaw_is_told_once_wherever_the_answer_is_given(api, provider, pages_of, reply, flaw):
    provider.queue = [reply]
    texts = everywhere(api, pages_of, api.run("single", files=SPEC))

    assert {name: text.count(flaw) for name, text in texts.items()} == dict.fromkeys(texts, 1)


def test_a_true_quote_has_no_notice_and_is_counted_as_checked(api, provider, pages_of):
    provider.queue = ["It says: spec.txt:1 `Updates may take an hour`.", "AGREED", "AGREED"]
    session = api.run("deliberation", files=SPEC)

    assert "quote" not in " ".join(session["notices"])
    assert "1 found, 0 not found" in " ".join(pages_of("mel").get(session["url"]).text.split())


def test_a_result_that_was_stored_without_the_notice_has_it_in_its_exports(api, provider):
    provider.queue = [FALSE]
    session = api.run("single", files=SPEC)
    Session.objects.update(result=FALSE, outcome={"answer": 1, "positions": [], "notices": []})

    for form in ("md", "adr.md", "memo.md"):
        assert NOT_FOUND in api.call("GET", f"/sessions/{session['id']}/export.{form}").text.replace("\\", "")


@pytest.mark.parametrize("scenario", ["council", "synthesis"])
def test_a_conclusion_taken_from_half_an_answer_is_doubted(api, provider, pages_of, scenario):
    def script(call):
        if call.model == "gamma":
            return "Answer: 250" if "fill in the form" in call.chat[-1][1] else Say("1000 / 4 = 250, and", end="length")
        return "Answer: 366"

    provider.script = script
    session = api.run(scenario, councils.TOPIC, seats=councils.SEATS)
    texts = everywhere(api, pages_of, session)

    doubt = "(#3) was cut off before its end, so its conclusion may be"
    assert [name for name, text in texts.items() if doubt not in text] == []
    assert "It was cut off before its end." in texts["mirror"]
    assert (texts["memo.md"].count(session["how_firm"]), "Positions" in texts["memo.md"]) == (1, False)


def test_a_forge_is_told_of_a_flaw_in_the_write_up(api, provider):
    write_up = "It is fine [E9], as app/pay.py:12 `sanitise(order)` shows."
    provider.script = lambda call: write_up if call.seat == "Moderator" else "AGREED"
    api.run("code-review", files=[{"name": "changes.diff", "text": DIFF}])
    session = Session.objects.get()
    report = Report.of(dump(session), *changes_of(session).values(), None, [], head="1", diff="1")

    assert report.notices == ["The write-up has a quote that was not found at app/pay.py:12."]
