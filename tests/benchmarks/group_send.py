"""Serves watchers in Channels' usual way, as a baseline: a group on its faster Redis layer, and a consumer each."""

import asyncio
import json
import os
import time

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings

settings.configure(
    CHANNEL_LAYERS={
        "default": {
            "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
            "CONFIG": {"hosts": [os.environ["REDIS"]]},
        }
    }
)


class Watcher(AsyncWebsocketConsumer):
    async def connect(self):
        await self.channel_layer.group_add("room", self.channel_name)
        await self.accept()

    async def receive(self, text_data):
        self.sending = asyncio.create_task(self._send_drafts(int(text_data)))

    async def draft(self, event):
        await self.send(event["text"])

    async def _send_drafts(self, seconds):
        began = time.time()
        for number in range(seconds * 10):
            due = began + number / 10
            await asyncio.sleep(due - time.time())
            frame = {"type": "draft", "seat": 1, "offset": number * 140, "text": f"@{due:.4f};".ljust(140, "x")}
            await self.channel_layer.group_send("room", {"type": "draft", "text": json.dumps(frame)})


application = Watcher.as_asgi()
