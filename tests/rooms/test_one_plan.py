"""One request gives one plan on the page, the API, MCP and the command line."""

import json

import pytest

from tests.agents import Mcp

pytestmark = pytest.mark.embedded
TOPIC = "Tabs, spaces or both?"


@pytest.fixture
def surfaces(installed):
    """Each starts a debate as ada, and returns its id or its refusal."""
    installed.serve()
    api, http, token = installed.api(), installed.http, installed.tokens["ada"]
    csrf = installed.log_in()

    def rest(**fields):
        reply = api.call("POST", "/sessions", {"scenario": "debate", "topic": TOPIC, **fields}).json()
        return reply.get("id") or reply["detail"]

    def page(**fields):
        form = {"scenario": "debate", "topic": TOPIC, **csrf, **fields}
        reply = http.post(f"{installed.url}/rooms/new/", data=form)
        return api.ok("GET", reply.headers["location"].rstrip("/"))["sessions"][0] if reply.is_redirect else reply.text

    def mcp(**fields):
        _, result = Mcp(http, f"{installed.url}/mcp", token).answer(
            "start_session", {"scenario": "debate", "topic": TOPIC, **fields}
        )
        return result.get("session_id") or result["error"]

    def command(**fields):
        options = [f"--{name}={value}" for name, value in fields.items()]
        done = installed.run("run", "debate", TOPIC, "--json", *options, status=0 if "model" in fields else 2)
        return json.loads(done.stdout)["id"] if done.stdout else done.stderr

    return api, (rest, page, mcp, command)


def test_all_four_give_the_same_plan_and_none_takes_the_last_model_unasked(surfaces, provider):
    api, starts = surfaces

    def plan_of(id_):
        session = api.until({"id": id_}, "finished")
        seats = [{**seat, "id": None} for seat in session["seats"]]
        return {**{name: session[name] for name in ("format", "rounds", "budget", "cso")}, "seats": seats}

    first, *others = [plan_of(start(model="lab:beta", rounds=1, effort="low")) for start in starts]

    assert [seat["side"] for seat in first["seats"]] == ["Tabs", "Spaces", "Both"]
    assert others == [first] * 3
    assert all("Choose a model, as provider:model" in start(rounds=1) for start in starts)
