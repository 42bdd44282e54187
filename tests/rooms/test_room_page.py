import pytest

from rooms.models import Message, MonthlyUsage, Scenario, Session
from rooms.planning.caps import this_month
from tests.pages import html_of
from tests.scripted import Gate, Say
from tests.waiting import eventually


@pytest.mark.parametrize(("other", "is_hidden"), [({"kind": "human"}, True), ({"model": "lab:beta"}, False)])
def test_a_blind_turn_is_kept_from_the_page_while_a_person_has_a_seat(
    api, provider, engine, pages_of, other, is_hidden
):
    provider.script = lambda call: Say(Gate()) if call.model == "beta" else "Tabs, by a mile."
    member = {"role": "member"}
    session = api.start("council", seats=[member, member, member | other, {"role": "chair"}])
    eventually(lambda: Message.objects.filter(number=None).count() == 2)

    for path in (f"/rooms/{session['room']}/", f"/sessions/{session['id']}/changes/"):
        page = pages_of("mel").get(path)
        assert "posted when the round closes" in page.text
        assert ("by a mile" not in page.text) == is_hidden


def test_masked_texts_are_shown_and_counted_apart_from_files_that_were_left_out(api, pages_of):
    session, told = api.start(), "Masked: github-pat at line 1."
    left_out = [
        {"name": "secrets in the brief", "reason": told},
        {"name": "secrets in a.py", "reason": told},
        {"name": "secrets in 1,200 more", "reason": "Each file's remark says what was masked."},
        *({"name": name, "reason": "It is binary."} for name in ("a.png", "b.png", "secrets in c.png", "7 more")),
    ]
    Session.objects.update(left_out=left_out)
    page = html_of(pages_of("mel").get(f"/rooms/{session['room']}/"))

    assert "Secrets were masked in the brief and 1,201 files." in page
    assert "<summary>Left out: 10</summary>" in page


def test_the_cast_is_unfolded_when_the_page_asks_to_let_someone_in(lab, team, pages_of):
    source = "---\nformat: debate\nseats: [{role: debater}, {role: debater, kind: human, user: max}]\n---\n"
    Scenario.objects.create(slug="shared", source=source, owner=team["max"])
    pages, unfolded = pages_of("mel"), '<details class="options" open>'
    asked = html_of(pages.post("/rooms/new/", {"scenario": "shared", "topic": "Why?", "model": "lab:alpha"}))

    assert ("change the cast below" in asked, unfolded in asked) == (True, True)
    assert unfolded not in html_of(pages.get("/rooms/new/"))


@pytest.mark.parametrize(
    ("usd", "unpriced", "told"),
    [
        (0, 0, "· $0.00 this month"),
        (0, 3, "· 3 calls with no known price this month"),
        (2, 1, "· $2.00 this month, and 1 call with no known price"),
    ],
)
def test_activity_does_not_show_unpriced_calls_as_free(api, team, pages_of, usd, unpriced, told):
    api.start()
    MonthlyUsage.objects.create(user=team["mel"], month=this_month(), calls=3, usd=usd, unpriced_calls=unpriced)

    assert told in html_of(pages_of("ada").get("/settings/activity/"))
