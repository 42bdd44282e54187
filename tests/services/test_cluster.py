"""Web nodes and workers as processes of their own, on PostgreSQL and Redis."""

import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from websockets.sync.client import connect

from tests.scripted import Gate, Say
from tests.waiting import eventually
from tests.watching import bearer, over_socket, over_sse, socket_url, stored, through

SERVE = ("serve", "--port", "0")
ROOMY = {"MEETINGROOM_MAX_RUNNING_PER_MEMBER": "500"}


def nodes(installation, *commands, env=None):
    started = [installation.start(*command, env=env) for command in commands]
    return [node.ready() for node in started]


def driven_by(worker):
    return {entry["session"] for entry in worker.entries("Driving the session.")}


def allow_calls(installation, provider, count):
    installation.run("provider", "add", "lab", "--replace", "--base-url", provider.url, "--concurrency", str(count))


def test_any_node_serves_the_draft_so_far_even_after_redis_was_emptied(clustered, provider, redis):
    provider.queue = [Say("🙂 so ", one := Gate(), "far", two := Gate(), " good")]
    first, second, _ = nodes(clustered, SERVE, SERVE, ["worker"])
    api = clustered.api(node=first)
    session = api.start(rounds=1)
    one.wait_until_reached()
    with over_sse(second, session, bearer(api)) as early:
        assert through(early, "draft")[-1]["text"] == "🙂 so "
        redis.stop()
        one.open()
        two.wait_until_reached()
        redis.start()
        assert next(early) == {"type": "draft", "seat": session["seats"][0]["id"], "offset": 5, "text": "far"}
        with connect(socket_url(first, session) + "&page", additional_headers=bearer(api), proxy=None) as late:
            frames = map(json.loads, late)
            seen = [next(frames)]
            while not ({"type": "watching", "count": 2} in seen and any(each["type"] == "draft" for each in seen)):
                seen.append(next(frames))
        two.open()
        through(early, "session.finished")

    assert [(each["offset"], each["text"]) for each in seen if each["type"] == "draft"] == [(0, "🙂 so far")]


@pytest.mark.long
def test_one_worker_carries_hundreds_of_sessions_on_a_few_threads(clustered, provider):
    allow_calls(clustered, provider, 500)
    gate = Gate()
    provider.script = lambda call: Say(gate, "Said.")
    web, worker = nodes(clustered, SERVE, ["worker"], env=ROOMY)
    api = clustered.api(node=web)
    for _ in range(200):
        api.start(rounds=1, extract=False)
    eventually(lambda: len(provider.calls) == 200, 90)
    assert psutil.Process(worker.process.pid).num_threads() < 25
    gate.open()

    eventually(lambda: len(worker.entries("session.finished")) == 200, 90)
    assert len(provider.calls) == 400


def test_a_providers_limit_holds_across_workers(clustered, provider):
    allow_calls(clustered, provider, 3)
    lock, open_calls, peaks = threading.Lock(), set(), []

    def slow(call):
        with lock:
            open_calls.add(id(call))
            peaks.append(len(open_calls))
        time.sleep(0.3)
        open_calls.remove(id(call))

    provider.script = slow
    web, *workers = nodes(clustered, SERVE, ["worker"], ["worker"])
    api = clustered.api(node=web)
    for session in [api.start(rounds=1) for _ in range(12)]:
        api.until(session, "finished", 60)

    assert (len(peaks), max(peaks)) == (24, 3)
    assert all(driven_by(worker) for worker in workers)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.long
def test_a_worker_that_is_told_to_stop_hands_its_sessions_back(clustered, provider, how):
    provider.queue = ["One.", Say("Half", gate := Gate()), "Two."]
    web, leaving = nodes(clustered, SERVE, ["worker", "--beat"])
    api = clustered.api(node=web)
    session = api.start(rounds=1)
    gate.wait_until_reached()
    (staying,) = nodes(clustered, ["worker"])
    assert leaving.end(how) == 0
    api.until(session, "finished")

    assert [event["error"] for event in api.events(session, "turn.failed")] == [
        "The process that ran this turn was shut down."
    ]
    assert [message["content"] for message in api.messages(session)] == ["One.", "Two."]
    assert driven_by(staying) == {session["id"]}


def test_a_session_is_accepted_and_run_while_redis_is_down(clustered, redis):
    web, worker = nodes(clustered, SERVE, ["worker"])
    api = clustered.api(node=web)
    redis.stop()
    assert clustered.http.get(f"{web.url}/healthz").json() == {"status": "degraded", "database": "ok", "redis": "down"}
    session = api.start(rounds=1)
    with over_socket(web, session, bearer(api)) as frames:
        assert stored(through(frames, "session.finished")) == api.streamed_events(session)
    assert web.log.count("MEETINGROOM_REDIS_URL") == 1
    redis.start()

    eventually(lambda: "runs 0 sessions" in clustered.spawn("doctor").communicate()[0], 60)
    assert worker.end(signal.SIGTERM) == 0


@pytest.mark.long
def test_a_reply_outlasts_a_restart_of_postgresql(clustered, provider, postgresql):
    provider.queue = [Say("Paid ", gate := Gate(), "for.")]
    web, worker = nodes(clustered, SERVE, ["worker"])
    api = clustered.api(node=web)
    session = api.start(rounds=1)
    with ThreadPoolExecutor(12) as pool:  # fills the node's pool with connections that are about to die
        list(pool.map(api.read, [session] * 48))
    gate.wait_until_reached()
    postgresql.stop()
    try:
        gate.open()
        with ThreadPoolExecutor() as pool:
            health = pool.submit(clustered.http.get, f"{web.url}/healthz")
            assert api.call("GET", "/sessions").status_code == health.result().status_code == 503
    finally:
        postgresql.start()
    api.until(session, "finished", 60)

    assert (api.messages(session)[0]["content"], len(provider.calls)) == ("Paid for.", 2)
    assert "MEETINGROOM_DATABASE_URL" in worker.log


@pytest.mark.long
def test_nodes_that_start_together_on_an_empty_database_do_not_race(redis, fresh, postgresql):
    fresh.use(database=(database := postgresql.new_database()), redis=redis.url)
    machines = [{"MEETINGROOM_HOME": f"{fresh.home}{n}", "MEETINGROOM_SECRET_KEY": "shared"} for n in range(4)]
    commands = [SERVE, SERVE, ["worker"], ["worker", "--beat"]]
    for node in [fresh.start(*command, env=env) for command, env in zip(commands, machines, strict=True)]:
        node.ready()

    counts = "SELECT count(*) - count(DISTINCT (app, name)) FROM django_migrations"
    assert postgresql.execute(counts, database) == [(0,)]
    assert fresh.run("serve", status=2).stderr.startswith("Error: MEETINGROOM_SECRET_KEY: ")


@pytest.mark.long
def test_workers_also_run_on_sqlite(redis, installed):
    installed.use(redis=redis.url)
    web, worker = nodes(installed, SERVE, ["worker"])
    session = installed.api(node=web).run("deliberation", rounds=1)

    assert (driven_by(web), driven_by(worker)) == (set(), {session["id"]})


@pytest.mark.long
def test_limits_and_idempotency_hold_when_two_nodes_take_requests_at_once(clustered):
    webs = nodes(clustered, SERVE, SERVE, env={"MEETINGROOM_MAX_RUNNING_PER_MEMBER": "3"})
    apis = [clustered.api(node=web) for web in webs]
    room = apis[0].start()["room"]
    body = {"scenario": "debate", "topic": "Why?", "model": "lab:alpha", "room": room}

    def start(number):
        return apis[number % 2].call("POST", "/sessions", body, **{"Idempotency-Key": str(number // 4)})

    with ThreadPoolExecutor(12) as pool:
        assert {response.status_code for response in pool.map(start, range(24))} == {201}

    statuses = [session["status"] for session in apis[0].ok("GET", "/sessions")["items"]]
    assert sorted(statuses) == ["queued"] * 4 + ["running"] * 3


def test_a_node_that_was_idle_through_a_restart_of_postgresql_answers_at_once(clustered, postgresql):
    (web,) = nodes(clustered, SERVE)

    def ask(_):
        return clustered.http.get(f"{web.url}/healthz").status_code

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(ask, range(16)))
        postgresql.stop()
        postgresql.start()
        assert set(pool.map(ask, range(16))) == {200}


def test_beat_keeps_no_file_and_its_chore_clears_expired_logins(clustered, postgresql):
    database = clustered.environment["MEETINGROOM_DATABASE_URL"]
    postgresql.execute(
        "INSERT INTO django_session VALUES ('old', '', '2020-01-01'), ('new', '', '2999-01-01')", database
    )
    nodes(clustered, ["worker", "--beat"])
    send = "from meetingroom.celery import app; app.send_task(app.conf.beat_schedule['tidy up']['task'])"
    clustered.run("manage", "shell", "-c", send)

    eventually(lambda: postgresql.execute("SELECT session_key FROM django_session", database) == [("new",)])
    assert sorted(path.name for path in clustered.folder.iterdir()) == ["home", "worker-0.log"]
