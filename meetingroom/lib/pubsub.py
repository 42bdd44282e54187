"""Messages between processes, over Redis. Any of them may be lost, so nothing waits for one or for Redis.

Its client is imported where it is used, since that would add a tenth to the start of every command.
"""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from queue import Full, Queue
from typing import Any
from uuid import uuid4

from django.conf import settings

from meetingroom.lib.db import outages
from meetingroom.lib.tasks import until_one_ends

RECONNECT_SECONDS = 0.5
MOST_UNSENT = 10_000
THIS_PROCESS = uuid4().hex
_OPTIONS: dict[str, Any] = {
    "socket_connect_timeout": 2,
    "socket_timeout": 2,
    "socket_keepalive": True,
    "health_check_interval": 5,
}
_outbox: Queue[tuple[str, str]] = Queue(MOST_UNSENT)
_starting = threading.Lock()


def check_redis() -> None:
    import redis

    try:
        with redis.Redis.from_url(settings.REDIS_URL, **_OPTIONS) as client:
            client.ping()
    except (redis.RedisError, ValueError, TypeError) as error:  # the last two are for options in the address
        raise outages.redis.refusal(error) from None


def publish(topic: str, text: str) -> None:
    """Queues a message for Redis, from any thread. A process's messages arrive in the order of publishing."""
    with _starting:
        _start_sending()
    with suppress(Full):
        _outbox.put_nowait((topic, f"{THIS_PROCESS} {text}"))


@cache
def _start_sending() -> None:
    threading.Thread(target=_send_for_ever, name="publisher", daemon=True).start()


def _send_for_ever() -> None:
    import redis

    client = redis.Redis.from_url(settings.REDIS_URL, **_OPTIONS)
    while True:
        batch = client.pipeline(transaction=False)
        batch.publish(*_outbox.get())
        for _ in range(_outbox.qsize()):
            batch.publish(*_outbox.get())
        try:
            batch.execute()
            outages.redis.over()
        except redis.RedisError as error:
            outages.redis.noticed(error)


class Subscriber:
    """Receives what other processes publish, on one connection for all the topics, and reconnects by itself."""

    def __init__(self, on_subscribed: Callable[[str], None], on_message: Callable[[str, str, str], None]) -> None:
        """Sets the callbacks. `on_message` is given the topic, the sender and the text."""
        self._on_subscribed, self._on_message = on_subscribed, on_message
        self._topics: set[str] = set()
        self._changed = asyncio.Event()

    def add(self, topic: str) -> None:
        self._topics.add(topic)
        self._changed.set()

    def remove(self, topic: str) -> None:
        self._topics.remove(topic)
        self._changed.set()

    async def run(self) -> None:
        import redis.asyncio

        while True:
            client = redis.asyncio.Redis.from_url(settings.REDIS_URL, decode_responses=True, **_OPTIONS)
            try:
                async with client, client.pubsub() as pubsub:
                    await pubsub.connect()
                    outages.redis.over()
                    await until_one_ends(self._keep_subscribed(pubsub), self._read(pubsub))
            except (redis.RedisError, OSError) as error:
                outages.redis.noticed(error)
            await asyncio.sleep(RECONNECT_SECONDS)

    async def _keep_subscribed(self, pubsub: Any) -> None:
        subscribed: set[str] = set()
        while True:
            self._changed.clear()
            new, old, subscribed = self._topics - subscribed, subscribed - self._topics, set(self._topics)
            if new:
                await pubsub.subscribe(*new)
            if old:
                await pubsub.unsubscribe(*old)
            await self._changed.wait()

    async def _read(self, pubsub: Any) -> None:
        while True:
            match await pubsub.get_message(timeout=_OPTIONS["health_check_interval"]):
                case {"type": "subscribe", "channel": topic}:
                    self._on_subscribed(topic)
                case {"type": "message", "channel": topic, "data": data} if not data.startswith(THIS_PROCESS):
                    sender, _, text = data.partition(" ")
                    self._on_message(topic, sender, text)
