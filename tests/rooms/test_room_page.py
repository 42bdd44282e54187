import pytest

from rooms.models import Message
from tests.scripted import Gate, Say
from tests.waiting import eventually


@pytest.mark.parametrize(("other", "is_hidden"), [({"kind": "human"}, True), ({"model": "lab:beta"}, False)])
def test_a_blind_turn_is_kept_from_the_page_while_a_person_has_a_seat(
    api, provider, engine, pages_of, other, is_hidden
):
    provider.script = lambda call: Say(Gate()) if call.model == "beta" else "Tabs, by a mile."
    session = api.start("council", seats=[{"role": "member"}, {"role": "member", **other}, {"role": "chair"}])
    eventually(Message.objects.filter(number=None).exists)

    for path in (f"/rooms/{session['room']}/", f"/sessions/{session['id']}/changes/"):
        page = pages_of("mel").get(path)
        assert "posted when the round closes" in page.text
        assert ("by a mile" not in page.text, not page.context["view"].withheld) == (is_hidden, is_hidden)
