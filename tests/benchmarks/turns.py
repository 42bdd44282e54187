"""Measures what a turn costs, and how that changes with load, length and history."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from tests.benchmarks.model_server import CHUNKS, PACE
from tests.benchmarks.peers import PEERS
from tests.benchmarks.rig import Row, peak_megabytes, product, run_peer

COUNT_QUERIES = """
import json
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from meetingroom.accounts.models import User

client, counts = Client(headers={"Host": "localhost", "Authorization": "Bearer %s"}), []
client.force_login(User.objects.get())
for path in %r:
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    counts.append(len(queries))
print(json.dumps(counts))
"""


def cpu(url):
    turns, rooms, samples = 12, 10, {}
    with product(url) as embedded, product(url, cluster=True) as cluster:
        for _ in range(3):  # in rotation, so that a noisy minute harms all alike
            samples.setdefault("embedded", []).append(embedded.cpu_per_turn(turns, rooms))
            samples.setdefault("cluster", []).append(cluster.cpu_per_turn(turns, rooms))
            for peer in PEERS:
                cost = run_peer(peer=peer, url=url, model="unpaced", turns=turns, rooms=rooms, at_once=False)
                samples.setdefault(peer, []).append(cost["cpu"] / (turns * rooms))
    cost = {name: median(values) for name, values in samples.items()}
    yield Row("CPU per turn", f"{cost['embedded'] * 1000:.1f} ms")
    for peer in PEERS:
        ratio = cost["embedded"] / cost[peer]
        most = 1.35 if peer == "httpx alone" else 0.4
        yield Row(f"… against {peer}, at {cost[peer] * 1000:.1f} ms", f"{ratio:.2f}", f"at most {most}", ratio <= most)
    yield Row("… on a web node and a worker, without PostgreSQL's and Redis's own", f"{cost['cluster'] * 1000:.1f} ms")


def protocols(url):
    kinds = {"Chat Completions": "openai-compatible", "Responses": "openai-responses", "Messages": "anthropic"}
    with product(url) as ours:
        for kind in kinds.values():
            ours.installation.run("provider", "add", kind, "--kind", kind, "--base-url", url)
        runs = [{name: ours.cpu_per_turn(12, 4, f"{kind}:unpaced") for name, kind in kinds.items()} for _ in range(4)]
    for name in list(kinds)[1:]:  # the first run has loaded the SDKs
        ratio = median(each[name] / each["Chat Completions"] for each in runs[1:])
        yield Row(f"CPU per turn on {name}, against Chat Completions", f"{ratio:.2f}")


def load(url):
    turns, rooms = 3, 200
    ideal = turns * CHUNKS / PACE

    def send_requests():
        with ThreadPoolExecutor(8) as clients:
            return list(clients.map(ours.start, ["paced"] * rooms, [turns] * rooms))

    with product(url) as ours:
        began = time.monotonic()
        send_requests()
        ours.wait()
        stretch, memory = (time.monotonic() - began) / ideal, peak_megabytes(ours.pids[0])
    label = "200 paced sessions, with the requests that start them: stretch"
    yield Row(label, f"{stretch:.2f}", "at most 1.25", stretch <= 1.25)
    yield Row("… peak memory", f"{memory:.0f} MB", "under 300 MB", memory < 300)
    for peer in PEERS:
        cost = run_peer(ideal * 10, peer=peer, url=url, model="paced", turns=turns, rooms=rooms, at_once=True)
        yield Row(f"… stretch of {peer}", f"{cost['seconds'] / ideal:.2f}" if cost else "over 9")


def growth(url):
    with product(url) as ours:
        pairs = [(ours.cpu_per_turn(12, 10), ours.cpu_per_turn(120, 1)) for _ in range(3)]
        ratio = median(long / short for short, long in pairs)
        yield Row("CPU per turn, 120 turns against 12", f"{ratio:.2f}", "at most 2", ratio <= 2)

    with product(url) as small, product(url) as large:
        queries = [_queries_after(ours, sessions) for ours, sessions in ((small, 200), (large, 2000))]
        ratio = median(large.cpu_per_turn(12, 5) / small.cpu_per_turn(12, 5) for _ in range(3))  # in rotation
    yield Row("CPU per turn, 2,000 stored sessions against 200", f"{ratio:.2f}", "at most 2", ratio <= 2)
    yield Row(
        "… queries of six pages and routes", f"{queries[1]} against {queries[0]}", "the same", queries[0] == queries[1]
    )


def _queries_after(ours, sessions):
    for number in range(sessions):
        session = ours.start("brief", 4)
        if number % 20 == 19:
            ours.wait()
    api = f"/api/v1/sessions/{session['id']}"
    pages = ["/", f"/rooms/{session['room']}/", "/api/v1/sessions", "/api/v1/rooms", api, f"{api}/messages"]
    return ours.shell(COUNT_QUERIES % (ours.api.token, pages))
