"""Measures what open pages cost. A browser test checks that a real page asks for nothing more than these do."""

import asyncio
import json

import httpx

from tests.benchmarks.crowd import Watcher
from tests.benchmarks.rig import HERE, Row, cpu_seconds, product
from tests.watching import socket_url

PAGES, MESSAGES = 100, 6
LOG_IN = f"""
import json
from django.conf import settings
from django.test import Client
from meetingroom.accounts.models import User

users = [User.objects.get(username="ada")]
users += [User.objects.create(username=f"u{{n}}", role="member" if n % 4 else "viewer") for n in range(1, {PAGES})]
clients = [Client() for _ in users]
for client, user in zip(clients, users):
    client.force_login(user, settings.AUTHENTICATION_BACKENDS[0])
name = settings.SESSION_COOKIE_NAME
print(json.dumps([f"{{name}}={{client.cookies[name].value}}" for client in clients]))
"""


class Page(Watcher):
    """A logged-in member's page of a session."""

    shown = fetches = 0

    @classmethod
    async def of(cls, ours, session, cookie, shown=0):
        page = await cls.open(f"{socket_url(ours.web, session)}&page&shown={shown}", cookie)
        page.shown = max(page.shown, shown)
        return page

    def _take(self, opcode, payload):
        self.fetches += b'"notices"' in payload[:20]
        if b'"changes"' in payload[:20]:
            self.shown = max([self.shown, *map(int, json.loads(payload)["messages"])])
        else:
            super()._take(opcode, payload)


class MirrorPage:
    shown, closed = 0, False

    async def follow(self, ours, session, number):
        url = f"{ours.web.url}/mirror/{session['id']}/stream"
        address = httpx.AsyncHTTPTransport(local_address=f"127.0.1.{number + 1}")  # each may have only so many
        async with httpx.AsyncClient(transport=address, timeout=None) as client, client.stream("GET", url) as reply:
            async for line in reply.raise_for_status().aiter_lines():
                if line.startswith("data: "):
                    self.shown = max([self.shown, *map(int, json.loads(line[6:])["messages"])])


def pages(url):
    with product(url) as ours:
        cookies = ours.shell(LOG_IN)
        for what, watch in {"pages": _crowd, "mirror pages": _mirror_crowd}.items():
            one, all_ = (asyncio.run(watch(ours, cookies[:count])) for count in (1, PAGES))
            label = f"Server CPU a message, {PAGES} {what} against one, at {one * 1000:.0f} ms"
            yield Row(label, f"{all_ / one:.2f}", "at most 3", all_ / one <= 3)


def updates(url):
    roles = ["moderator", *["skeptic", "analyst"] * 3, "idea_generator"]
    with product(url) as ours:
        seats = [{"role": role} for role in roles]
        long = ours.api.start("roundtable", model="lab:written", seats=seats, rounds=50, extract=False)
        ours.api.until(long, "finished", seconds=300)
        path, seats = f"/sessions/{long['id']}/fork", [each | {"model": "lab:silent"} for each in seats]
        forks = [ours.api.ok("POST", path, {"after": after, "seats": seats}) for after in (10, 350)]
        code = f"{(HERE / 'updates.py').read_text()}\nmeasure({[each['id'] for each in forks]})"
        costs = ours.shell(f"exec({code!r}, {{}})")
    for where, (early, late) in costs.items():
        label = f"A page's update {where}: at 350 messages against 10, at {early * 1000:.1f} ms"
        yield Row(label, f"{late / early:.2f}", "at most 1.2", late / early <= 1.2)


async def _crowd(ours, cookies):
    session = await asyncio.to_thread(ours.start, "prose", 200)
    ours.api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": "team"})
    opened = [await Page.of(ours, session, cookie) for cookie in cookies]
    cost = await _cpu_a_message(ours, session, opened)
    assert sum(page.fetches for page in opened) <= 1  # the owner's, as the page opens
    for page in opened:
        page.transport.close()
    return cost


async def _mirror_crowd(ours, cookies):
    session = await asyncio.to_thread(ours.start, "prose", 200)
    ours.api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": "public"})
    opened = [MirrorPage() for _ in cookies]
    tasks = [asyncio.create_task(page.follow(ours, session, number)) for number, page in enumerate(opened)]
    cost = await _cpu_a_message(ours, session, opened)
    for task in tasks:
        task.cancel()
    return cost


async def _cpu_a_message(ours, session, opened):
    await _until_shown(opened, 1)
    await _until_shown(opened, first := max(page.shown for page in opened) + 1)
    before = cpu_seconds(*ours.pids)
    await _until_shown(opened, first + MESSAGES)
    cost = (cpu_seconds(*ours.pids) - before) / MESSAGES
    ours.api.steer(session, "stop")
    return cost


async def _until_shown(opened, number):
    async with asyncio.timeout(120):
        while any(page.shown < number for page in opened):
            assert not any(page.closed for page in opened)
            await asyncio.sleep(0.02)
