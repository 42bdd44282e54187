"""Fifty sessions, while every part of the cluster fails. `--faults N` runs N seeds; odd ones let faults overlap."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import accumulate, cycle

import pytest

from tests.services.faults.cluster import Cluster
from tests.services.faults.onlookers import FlakyModel, Watcher
from tests.watching import bearer, over_socket, over_sse

# Each scenario's rounds, and the messages that they make when nobody agrees.
COURSES = {"debate": (14, 2 * 14), "roundtable": (8, 2 + 3 * 8), "deliberation": (13, 2 * 13 + 2)}
RECOVERY_SECONDS = 20


@pytest.mark.long
def test_nothing_is_lost_or_doubled(clustered, provider, postgresql, redis, fault_seed):
    chance = random.Random(fault_seed)
    provider.script = model = FlakyModel(fault_seed)
    clustered.run("provider", "add", "lab", "--replace", "--base-url", provider.url, "--concurrency", "60")
    cluster = Cluster(clustered, postgresql, redis, chance)
    watchers, scenarios, transports = [], cycle(COURSES), cycle([over_socket, over_sse])

    def start_sessions(count):
        for _ in range(count):
            api, scenario = clustered.api(node=chance.choice(cluster.webs)), next(scenarios)
            session = api.start(scenario, f"Question {len(watchers)}?", rounds=COURSES[scenario][0])
            watchers.append(Watcher(cluster, session, bearer(api), next(transports)))
            watchers[-1].start()

    def at_once(*faults):
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda fault, delay: time.sleep(delay) or fault(), faults, chance.sample(range(9), 4)))

    faults = [cluster.freeze_a_worker, cluster.restart_redis, cluster.restart_postgresql, cluster.kill_a_web_node]
    steps = [cluster.kill_a_worker, *([lambda: at_once(*faults)] if fault_seed % 2 else faults)]
    chance.shuffle(steps)
    try:
        start_sessions(40)
        for step in steps:
            start_sessions(10 // len(steps))
            time.sleep(chance.uniform(1, 3))
            assert sum(watcher.is_alive() for watcher in watchers) >= 10, "too few sessions are left to be harmed"
            step()
        model.seconds_per_word, deadline = 0.01, time.monotonic() + 180
        for watcher in watchers:
            watcher.join(max(deadline - time.monotonic(), 0))
    finally:
        for watcher in watchers:
            watcher.given_up.set()

    api, said, recoveries = clustered.api(node=cluster.webs[0]), [], []
    beginnings = {start for reply in model.begun for start in accumulate(reply)}
    for watcher in watchers:
        session, events, messages = (
            api.read(watcher.session),
            api.events(watcher.session),
            api.messages(watcher.session),
        )
        assert session["end_reason"] == "completed", (session, events[-3:])
        assert [message["number"] for message in messages] == list(range(1, COURSES[session["scenario"]][1] + 1))
        assert len({(each["seat"], each["phase"], each["round"]) for each in messages}) == len(messages)
        assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
        assert watcher.events == api.streamed_events(session)
        assert api.extracted(session)["state"] == "done"
        assert [event["message"] for event in watcher.events if event["type"] == "message.posted"] == messages
        assert (watcher.complaints, watcher.drafts_seen - beginnings) == ([], set())
        assert watcher.drafts_seen
        said += [message["content"] for message in messages]
        if session["id"] in cluster.orphans:
            starts = [datetime.fromisoformat(event["at"]) for event in events if event["type"] == "turn.started"]
            waits = [(start - cluster.killed_at).total_seconds() for start in starts]
            recoveries += [wait for wait in waits if wait > 1][:1]

    assert len(watchers) == 50
    assert len(said) == len(set(said) & model.completed)
    assert 0.15 < model.failures / len(provider.calls) < 0.25
    assert any(watcher.connections > 1 for watcher in watchers)
    assert max(recoveries) < RECOVERY_SECONDS
    print(f"{len(said)} messages in {len(provider.calls)} calls; the slowest recovery took {max(recoveries):.1f} s")
