import pytest

from rooms.reviewers.checking import cases
from tests.scripted import Fail
from tests.waiting import eventually


def reviewing(call):
    """alpha knows every case but one; beta agrees with anything; gamma has no key."""
    case = next((each for each in cases().values() if each.answer in call.prompt), None)
    if call.model == "gamma":
        return Fail(401)
    objects = call.model == "alpha" and case and (case.error or "binary search" in case.question)
    return "OBJECTION: No.\nNOT AGREED" if objects else "AGREED"


@pytest.mark.embedded
def test_a_check_shows_in_the_picker_and_in_the_outcomes_that_rest_on_it(api, api_of, pages_of, provider, engine):
    provider.script, ada = reviewing, pages_of("ada")
    ada.post("/settings/setup/panel/", {"model": ["lab:alpha", "lab:beta"], "check": "on"})
    ada.post("/settings/reviewers/", {"model": "lab:gamma"})
    page = eventually(lambda: "data-pending" not in (text := ada.get("/settings/reviewers/").text) and text, 60)

    assert "Something broke" in page
    assert pages_of("mel").get("/rooms/new/models/").json()["labels"] == {
        "lab:alpha": "passed the reviewer check: caught 6 of 6, false alarms 1 of 6",
        "lab:beta": "failed the reviewer check: caught 0 of 6, false alarms 0 of 6",
    }
    assert not any(case.error in call.prompt for call in provider.calls for case in cases().values() if case.error)
    assert "Do you accept" not in ada.get("/").text + ada.get("/inbox/").text + ada.get("/search/?q=accept").text

    def result(answerer, reviewer):
        seats = [{"role": "answerer", "model": answerer}, {"role": "reviewer", "model": reviewer}]
        return api.run("deliberation", seats=seats)["result"]

    assert result("lab:beta", "lab:alpha") == "AGREED"
    assert result("lab:alpha", "lab:beta").startswith("> Reviewer ran on a model that failed the reviewer check")
    assert result("lab:alpha", "lab:alpha").startswith("> Reviewer ran on the same model as the answerer")
