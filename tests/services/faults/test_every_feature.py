"""Councils with tools and pictures, chat clients and pull requests, while the model, the forge and our processes fail.

It runs on SQLite, and with TEST_MODE=cluster on PostgreSQL and Redis. `--faults N` runs N seeds.
"""

import hmac
import json
import random
import re
import signal
import threading
import time
from base64 import b64encode
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx
import pytest
from django.conf import settings

from tests import councils
from tests.forges.changes import saying
from tests.forges.scripted import TOKEN, Answer, GitHub, GitLab
from tests.forges.test_scripted import REVIEW
from tests.rooms.files.samples import inline, picture
from tests.scripted import Fail, Pause, Say
from tests.waiting import eventually

COUNCILS, CHATS, KILLS = 16, 8, 2
PICTURE = picture()
FORGE_FAULTS = (None, Answer(502, {"message": "Bad gateway"}))  # None drops the line once the work is done


class FlakyScript:
    """Plays councils and reviews, and fails two calls in five, but no seat more than twice in a row."""

    def __init__(self, seed):
        self.failures, self._chance, self._lock, self._streaks = 0, random.Random(seed), threading.Lock(), Counter()

    def __call__(self, call):
        case = re.search(r"Case \d+", call.prompt)
        reply = councils.script(stubborn=["gamma"])(call) if case else saying(REVIEW)(call)
        pieces = [piece for word in re.findall(r"\S+\s*", reply) for piece in (word, Pause(0.1))]
        seat = (case and case[0], call.seat)
        with self._lock:
            fails = self._chance.random() < 0.4 and self._streaks[seat] < 2
            self._streaks[seat] = self._streaks[seat] + 1 if fails else 0
            self.failures += fails
            ways = [Fail(500), Fail(429), Say(*pieces[:2], end=None), Say(*pieces[:2], end="error")]
            return self._chance.choice(ways) if fails else Say(*pieces)


def ask_until_answered(url, token, number):
    """As a client's retries do."""
    part = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{b64encode(PICTURE).decode()}"}}
    content = [{"type": "text", "text": f"Case {number}. {councils.TOPIC}"}, part]
    body = {"model": "three", "messages": [{"role": "user", "content": content}]}
    headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": f"case-{number}"}

    def reply():
        try:
            response = httpx.post(
                f"{url}/v1/chat/completions", json=body, headers=headers, timeout=300, trust_env=False
            )
        except httpx.TransportError:
            return time.sleep(0.5)
        return None if response.status_code == 503 else response.raise_for_status().json()

    return eventually(reply, 300)["choices"][0]["message"]["content"]


def open_a_pull_request(server, forge, chance):
    add = ("forge", "add", forge.KIND, "--kind", forge.KIND, "--base-url", forge.url, "--token-env", "TOKEN")
    server.run(*add, env={"TOKEN": TOKEN})
    server.run("forge", "open", forge.KIND, "acme/shop", "--payer", "ada", "--model", "lab:alpha")
    secret = server.run("forge", "secret", forge.KIND).stdout.strip()
    forge.faults = [
        (path, chance.choice(FORGE_FAULTS)) for path in ("POST .*(comments|notes)$", "POST .*(reviews|publish)")
    ]
    event = {"repository": {"full_name": "acme/shop"}, "pull_request": {"number": 7}}
    body = json.dumps(event | {"project": {"path_with_namespace": "acme/shop"}, "merge_request": {"iid": 7}}).encode()
    signature = f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}"
    headers = {"X-Hub-Signature-256": signature, "X-Gitlab-Token": secret}
    server.http.post(f"{server.url}/forges/{forge.KIND}/webhook", content=body, headers=headers).raise_for_status()


def kill_and_restart(server, request, chance):
    """Returns how many processes were ended."""
    nodes = [node for node in server.nodes if node.process.poll() is None]
    services = [request.getfixturevalue(name) for name in ("postgresql", "redis")] if settings.TESTS_IN_CLUSTER else []
    for node in nodes:
        node.end(signal.SIGKILL)
    if services:
        (service := chance.choice(services)).stop()
        service.start()
        server.start("worker").ready()
    server.serve("--port", server.port)
    return len(nodes) + bool(services)


@pytest.mark.long
def test_every_answer_is_right_and_nothing_is_posted_twice(server, provider, request, fault_seed):
    chance, api = random.Random(fault_seed), server.api("mel")
    provider.script = model = FlakyScript(fault_seed)
    server.run("provider", "add", "lab", "--replace", "--base-url", provider.url, "--concurrency", "100")
    (server.folder / "three.md").write_text(f"---\nformat: council\nseats: {json.dumps(councils.SEATS)}\n---")
    server.run("scenario", "import", "three.md")
    with ExitStack() as stack:
        forges = [stack.enter_context(closing(kind())) for kind in (GitHub, GitLab)]
        for forge in forges:
            open_a_pull_request(server, forge, chance)
        clients = stack.enter_context(ThreadPoolExecutor(CHATS))
        replies = [clients.submit(ask_until_answered, server.url, server.tokens["ada"], n) for n in range(CHATS)]
        files = [inline("chart.png", PICTURE)]
        sessions = [api.start("three", f"Case {CHATS + n}. {councils.TOPIC}", files=files) for n in range(COUNCILS)]
        kills = 0
        for _ in range(KILLS):
            calls = len(provider.calls) + chance.randint(40, 100)
            eventually(lambda: len(provider.calls) > calls, 90)  # noqa: B023
            kills += kill_and_restart(server, request, chance)

        assert all(each.result().startswith("366\n") for each in replies)
        for session in (api.until(each, "finished", 180) for each in sessions):
            messages, events = api.messages(session), api.events(session)
            evidence = api.ok("GET", f"/sessions/{session['id']}/evidence")["items"]
            assert (session["conclusion"], [len(each["seats"]) for each in session["positions"]]) == ("366", [2, 1])
            assert [each["number"] for each in messages] == list(range(1, 11))
            assert all(each["form"] for each in messages if each["phase"] in ("answer", "check", "ballot"))
            assert [each["seq"] for each in events] == list(range(1, len(events) + 1))
            assert [each["id"] for each in evidence] == [f"E{number}" for number in range(1, len(evidence) + 1)]
            assert {each["result"].strip() for each in evidence} == {"366"}
        for forge in forges:
            eventually(lambda: {"failure", "failed"} & set(forge.statuses), 180)  # noqa: B023
            assert (len(forge.summaries), len(forge.lines), forge.faults) == (1, 1, [])

    assert all(len(call.pictures) == 1 for call in provider.calls if "Case" in call.prompt and "Member" in call.seat)
    assert len(server.api().ok("GET", "/sessions")["items"]) == CHATS + len(forges)
    print(f"{model.failures + 2 * len(forges) + kills} faults, of which {kills} ended a process")
