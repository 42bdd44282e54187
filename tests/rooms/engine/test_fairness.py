"""Two members, one provider."""

import time

import pytest
from django.db import transaction

from artifacts.models import Extraction
from meetingroom.accounts.actions import change_user
from meetingroom.lib.errors import Refusal, Unauthorized
from rooms.actions.agents import join_code, redeem
from rooms.actions.slots import hold_slot, leave_slot, take_slot
from rooms.models import Agent, Session
from rooms.seat_tokens import agent_for
from tests.pages import html_of
from tests.scripted import Gate, Pause, Say
from tests.scripted.server import something_new
from tests.waiting import eventually


def test_one_question_does_not_wait_behind_another_members_councils(api, api_of, lab, provider, engine):
    lab.concurrency, gate = 2, Gate()
    lab.save()
    provider.script = lambda call: Say(gate, Pause(0.05), something_new(call))
    for _ in range(8):
        api.start("council")
    eventually(lambda: len(provider.calls) == 2)
    other = api_of("max")
    question = other.start("single", topic="Just one thing?")
    eventually(lambda: Session.objects.filter(lease_token__isnull=False).count() == 9)
    time.sleep(0.5)  # for its turn to join the line
    gate.open()
    other.until(question, "finished")

    assert next(at for at, call in enumerate(provider.calls) if "Just one" in call.prompt) <= 4


def test_between_processes_a_free_slot_goes_to_whoever_holds_the_fewest(api, api_of, team):
    mel, max_ = team["mel"].pk, team["max"].pk
    first, second, *waiting = (seat["id"] for seat in api.start("council")["seats"])
    late = api_of("max").start("single")["seats"][0]["id"]

    def asks(seat, member):
        with transaction.atomic():
            return take_slot(seat, member, "lab", 2)

    assert [hold_slot(seat, mel, "lab", 2) for seat in (first, second)] == [True, True]
    assert not any([*(asks(seat, mel) for seat in waiting), asks(late, max_)])
    leave_slot(first)
    assert [hold_slot(second, mel, "lab", 2), asks(waiting[0], mel), asks(late, max_)] == [True, False, True]


def test_an_admin_sees_who_holds_the_slots_and_stops_them_without_reading(
    api, api_of, team, provider, pages_of, job_runner
):
    provider.queue, provider.script = ["Tabs."], lambda call: Say(Gate())
    session = api.start(topic="A private matter")
    eventually(lambda: len(provider.calls) == 2)
    others, admin = api_of("max").start(), pages_of("ada")
    page = html_of(admin.get("/settings/activity/"))
    after = admin.post(f"/settings/activity/{team['mel'].pk}/stop/", follow=True).text

    assert ("1 slot of lab" in page, "private matter" in page + after, session["room"] in page) == (True, False, False)
    assert (api.read(session)["end_reason"], api_of("max").read(others)["status"]) == ("stopped", "running")
    assert provider.calls[1].hung_up.wait(30)
    assert not Extraction.objects.exists()


def test_deactivating_a_member_ends_their_spending_and_their_seat_tokens_for_good(api, api_of, team, provider, engine):
    provider.script = lambda call: Say(Gate())
    running, agents = api.start(), api.start(seats=[{"role": "debater", "kind": "agent"}] * 2)
    eventually(lambda: provider.calls)
    code = join_code(Agent.objects.get(pk=agents["seats"][1]["id"]), team["mel"].pk)
    for is_active in (False, True):
        change_user(team["mel"], by=team["ada"], is_active=is_active)

    assert (api_of("mel").read(running)["end_reason"], provider.calls[0].hung_up.wait(30)) == ("stopped", True)
    with pytest.raises(Unauthorized):
        agent_for(agents["seats"][0]["token"])
    with pytest.raises(Refusal):
        redeem(code, "", "")


@pytest.mark.embedded
def test_a_member_has_only_so_many_streams(installed, provider):
    installed.serve(env={"MEETINGROOM_MAX_STREAMS_PER_MEMBER": "2"})
    provider.script = lambda call: Say(Gate())
    sessions = {name: installed.api(name).start() for name in ("mel", "ada")}

    def stream(name):
        url = f"{installed.url}/api/v1/sessions/{sessions[name]['id']}/stream"
        return installed.http.stream("GET", url, headers={"Authorization": f"Bearer {installed.tokens[name]}"})

    def status(name):
        with stream(name) as response:
            return response.status_code

    with stream("mel"), stream("mel"):
        assert (status("mel"), status("ada")) == (429, 200)
    eventually(lambda: status("mel") == 200)
