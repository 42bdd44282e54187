"""Measures how soon one agent hears that the other has spoken, while many more wait."""

import random
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from statistics import median, quantiles

import httpx
import psutil

from tests.agents import Mcp
from tests.benchmarks.rig import Row, product

WAITING, ROUNDS, POLLED_ROUNDS, TICK_SECONDS = 200, 50, 10, 1


def hand_over(url):
    for cluster in (False, True):
        with product(url, cluster) as ours, httpx.Client(timeout=90, trust_env=False) as http:
            _hand_overs(ours, http, 5, _woken)  # warms up
            process = psutil.Process(ours.web.process.pid)
            threads = process.num_threads()
            _keep_waiting(ours)
            woken = _hand_overs(ours, http, ROUNDS, _woken)
            polled, more_threads = (
                median(_hand_overs(ours, http, POLLED_ROUNDS, _polling)),
                process.num_threads() - threads,
            )
        usual, place = median(woken), "in a cluster" if cluster else "on SQLite"
        figure = f"{usual * 1000:.0f} ms, p95 {quantiles(woken, n=20)[-1] * 1000:.0f} ms"
        yield Row(f"Hand-over between agents {place}, {WAITING} polls waiting", figure, "under 50 ms", usual < 0.05)
        yield Row(
            "… a tick of one second is longer by", f"{TICK_SECONDS / usual:.0f} times", "20", usual * 20 <= TICK_SECONDS
        )
        yield Row("… a client that asks on that tick, in the same run", f"{polled * 1000:.0f} ms")
        yield Row("… threads that the polls add", str(more_threads), "under 10", more_threads < 10)


def _seats(ours, http, count, rounds):
    session = ours.api.start(model="cli:codex", sides=list("ABCDE"[:count]), rounds=rounds)
    return [Mcp(http, f"{ours.web.url}/mcp", seat["token"]) for seat in session["seats"]]


def _keep_waiting(ours):
    def wait(agent):
        with suppress(httpx.HTTPError):  # until the server ends
            while True:
                agent.wait(random.uniform(30, 50))

    http = httpx.Client(timeout=90, trust_env=False, limits=httpx.Limits(max_connections=None))
    for _ in range(WAITING // 4):
        for agent in _seats(ours, http, 5, 1)[1:]:
            threading.Thread(target=wait, args=[agent], daemon=True).start()
    while ours.web.log.count("seat.joined") < WAITING + 2:
        time.sleep(0.1)


def _woken(agent):
    return agent.wait(), time.perf_counter()


def _polling(agent):
    while (news := agent.wait(0))["status"] != "your_turn":
        time.sleep(TICK_SECONDS)
    return news, time.perf_counter()


def _hand_overs(ours, http, rounds, wait):
    (speaker, listener), chance, delays = _seats(ours, http, 2, rounds), random.Random(1), []
    news = speaker.wait()
    with ThreadPoolExecutor(1) as thread:
        for _ in range(rounds * 2 - 1):
            waiting = thread.submit(wait, listener)
            time.sleep(chance.uniform(0.1, 0.1 + (TICK_SECONDS if wait is _polling else 0.1)))
            content, sent = " ".join(secrets.token_hex(3) for _ in range(200)), time.perf_counter()
            speaker("send_message", content=content, turn=news["turn"])
            news, heard = waiting.result()
            assert news["messages"][-1]["content"] == content
            delays.append(heard - sent)
            speaker, listener = listener, speaker
    return delays
