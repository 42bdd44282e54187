"""`/metrics`, as Prometheus reads it."""

import shutil
import subprocess

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.needs import missing
from tests.scripted import Fail, Gate, Pause, Say
from tests.waiting import eventually


def scrape(server, name="ada", node=None):
    headers = {"Authorization": f"Bearer {server.tokens[name]}", "Host": "10.0.0.7"}
    return server.http.get(f"{(node or server).url}/metrics", headers=headers)


def figures(server, node=None):
    families = text_string_to_metric_families(scrape(server, node=node).text)
    samples = (sample for family in families for sample in family.samples)
    return {" ".join([it.name.removeprefix("meetingroom_"), *it.labels.values()]): it.value for it in samples}


def test_calls_tokens_and_sessions_are_counted_wherever_they_ran_and_outlast_their_room(server, provider):
    provider.queue = [Fail(429), Say(Pause(0.3), "Tabs."), "Spaces."]
    api = server.api("mel")
    session = api.run("single", "A secret plan?", extract=False)
    server.run("run", "single", "Why?", "--model", "lab:alpha", "--no-extract")
    seen = eventually(lambda: (found := figures(server)).get("calls_total ok lab") == 2 and found)

    assert (seen["calls_total rate_limited lab"], seen["time_to_first_token_seconds_count lab"]) == (1, 2)
    assert (seen["tokens_total input lab"], seen["sessions finished"], seen["queue_length"]) == (200, 2, 0)
    assert not any(word in scrape(server).text for word in ("secret", "mel", "alpha"))
    assert (scrape(server, "mel").status_code, server.http.get(f"{server.url}/metrics").status_code) == (403, 401)

    api.ok("DELETE", f"/rooms/{session['room']}")
    assert [name for name, value in figures(server).items() if "_total" in name and value != seen[name]] == []


@pytest.mark.long
def test_every_node_of_a_cluster_gives_the_watchers_of_all(clustered, provider):
    provider.queue = [Say("Half", gate := Gate())]
    clustered.start("worker").ready()
    clustered.serve()
    other = clustered.start("serve", "--port", "0").ready()
    session = clustered.api("mel").start("single")
    gate.wait_until_reached()
    headers = {"Authorization": f"Bearer {clustered.tokens['mel']}"}

    with clustered.http.stream("GET", f"{clustered.url}/api/v1/sessions/{session['id']}/stream", headers=headers):
        eventually(lambda: figures(clustered, other)["watchers"] == 1)
        assert figures(clustered, other)["sessions running"] == 1
    eventually(lambda: figures(clustered, other)["watchers"] == 0)


@pytest.mark.embedded
def test_promtool_finds_no_fault(server):
    promtool = shutil.which("promtool") or missing("promtool, of the package prometheus, is not installed.")
    server.api().run("single")
    checked = subprocess.run([promtool, "check", "metrics"], input=scrape(server).text, text=True, capture_output=True)

    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
