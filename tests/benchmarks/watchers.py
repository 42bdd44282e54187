"""Measures what watchers cost: a thousand that read, and some that do not."""

import asyncio
import os
import socket
from contextlib import ExitStack, suppress

from tests.benchmarks.crowd import Watcher, p99, stalled
from tests.benchmarks.model_server import PACE, WORKLOADS
from tests.benchmarks.rig import HERE, Row, cpu_seconds, peak_megabytes, product, running
from tests.servers import Redis, free_port
from tests.waiting import eventually
from tests.watching import socket_url

CROWD = 1000
MAKE_TOKENS = f"""
import json
from django.db import transaction
from meetingroom.accounts.models import User
from meetingroom.accounts.tokens import create_token

with transaction.atomic():
    print(json.dumps([create_token(User.objects.create(username=f"u{{n}}")) for n in range({CROWD})]))
"""


def crowd(url):
    with product(url) as ours:
        delays, cpu, whole = asyncio.run(_watch_ours(ours, ours.shell(MAKE_TOKENS)))
    their_delays, their_cpu = asyncio.run(_watch_group_send())
    yield Row("1,000 watchers: those who got every character", f"{whole:,}", "all", whole == CROWD)
    yield Row("… p99 from a token to a watcher", f"{p99(delays) * 1000:.0f} ms", "under 200 ms", p99(delays) < 0.2)
    each, theirs = cpu / len(delays), their_cpu / len(their_delays)
    yield Row("… CPU per frame", f"{each * 1e6:.0f} µs")
    against = f"… against `group_send`, at {theirs * 1e6:.0f} µs and a p99 of {p99(their_delays):.1f} s"
    yield Row(against, f"{each / theirs:.2f}", "at most 0.2", each / theirs <= 0.2)


async def _gather(url, tokens):
    watchers = []
    for start in range(0, len(tokens), 25):
        watchers += await asyncio.gather(*(Watcher.open(url, token) for token in tokens[start : start + 25]))
    return watchers


async def _watch_ours(ours, tokens):
    """Has a crowd watch one session. Each watcher is a user of their own, whose access is rechecked."""
    ours.restart(MEETINGROOM_MAX_RUNNING="1")
    node = ours.web
    ahead, session = ours.start("stamped", 200), ours.start("stamped", 4)
    ours.api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": "team"})
    watchers = await _gather(socket_url(node, session), tokens)
    before = cpu_seconds(node.process.pid)
    ours.api.steer(ahead, "stop")
    await asyncio.sleep(1)
    await asyncio.to_thread(ours.api.steer, session, "pause")  # the turn in progress is still finished
    await asyncio.sleep(WORKLOADS["stamped"].chunks / PACE)
    cpu = cpu_seconds(node.process.pid) - before
    (message,) = await asyncio.to_thread(eventually, lambda: ours.api.messages(session))
    whole = sum(not each.closed and each.characters() >= len(message["content"]) for each in watchers)
    for watcher in watchers:
        watcher.transport.close()
    return [delay for watcher in watchers for delay in watcher.delays()], cpu, whole


async def _watch_group_send(seconds=10):
    port = free_port()

    def listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with ExitStack() as stack:
        environment = {"PATH": os.defpath, "REDIS": stack.enter_context(Redis()).url}
        command = ("-m", "daphne", "-v", "0", "-p", str(port), "group_send:application")
        daphne = stack.enter_context(running(*command, cwd=HERE, env=environment))
        eventually(listening)
        watchers = await _gather(f"ws://127.0.0.1:{port}/", [""] * CROWD)
        before = cpu_seconds(daphne.pid)
        watchers[0].send(str(seconds))
        for _ in range(seconds * 10):
            await asyncio.sleep(1)
            if all(len(watcher.drafts) == seconds * 10 for watcher in watchers):
                break
        return [delay for watcher in watchers for delay in watcher.delays()], cpu_seconds(daphne.pid) - before


def stalls(url):
    sessions, results = 4, {}
    for transport in (None, "socket", "event stream"):
        with product(url) as ours:
            results[transport] = asyncio.run(_watch_beside_stalled(ours, sessions, transport))
    usual_memory, usual_delay = results.pop(None)
    for transport, (memory, delay) in results.items():
        each = (memory - usual_memory) / sessions
        yield Row(f"A watcher who stops reading the {transport}: memory", f"{each:.1f} MB", "under 5 MB", each < 5)
        figure = f"{delay * 1000:.0f} ms against {usual_delay * 1000:.0f} ms"
        yield Row(
            "… the others' p99, against that without it", figure, "at most a quarter more", delay < usual_delay * 1.25
        )


async def _watch_beside_stalled(ours, count, transport):
    """Watches sessions of 16 MB beside stalled watchers. Each has its own session, so that they share no frames."""
    token, readers = ours.api.token, []
    with ExitStack() as stack:
        for _ in range(count):
            session = await asyncio.to_thread(ours.start, "bulky", 28)
            readers.append(await Watcher.open(socket_url(ours.web, session), token))
            if transport == "socket":
                stack.enter_context(stalled(socket_url(ours.web, session), token, upgrade=True))
            elif transport:
                url = f"{ours.web.url}/api/v1/sessions/{session['id']}/stream"
                stack.enter_context(stalled(url, token, upgrade=False))
        await asyncio.to_thread(ours.wait)
        assert not any(reader.closed for reader in readers)
        for reader in readers:
            reader.transport.close()
        return peak_megabytes(ours.pids[0]), p99([delay for reader in readers for delay in reader.delays()])
