"""WebSocket clients that do as little as they can, since they share the machine with what they measure."""

import asyncio
import json
import socket
import time
from urllib.parse import urlsplit


def request(url, token, upgrade):
    parts = urlsplit(url)
    lines = [
        f"GET {parts.path}?{parts.query} HTTP/1.1",
        f"Host: {parts.netloc}",
    ]
    lines += [f"Cookie: {token}" if "=" in token else f"Authorization: Bearer {token}"]
    if upgrade:
        lines += ["Upgrade: websocket", "Connection: Upgrade", "Sec-WebSocket-Version: 13"]
        lines += ["Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA=="]
    return "\r\n".join([*lines, "", ""]).encode()


class Watcher(asyncio.Protocol):
    def __init__(self):
        self.accepted, self.closed = asyncio.Event(), False
        self.drafts = []  # when each came, and its first bytes
        self._buffer = b""

    @classmethod
    async def open(cls, url, token):
        parts = urlsplit(url)
        transport, watcher = await asyncio.get_running_loop().create_connection(cls, parts.hostname, parts.port)
        watcher.transport = transport
        transport.write(request(url, token, upgrade=True))
        await asyncio.wait_for(watcher.accepted.wait(), 60)
        return watcher

    def send(self, text):
        self.transport.write(bytes([0x81, 0x80 | len(text), 0, 0, 0, 0]) + text.encode())

    def connection_lost(self, _error):
        self.closed = True

    def data_received(self, data):
        buffer = self._buffer + data
        if not self.accepted.is_set() and b"\r\n\r\n" in buffer:
            head, _, buffer = buffer.partition(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 101"), head
            self.accepted.set()
        while self.accepted.is_set() and len(buffer) >= 2:
            start = {126: 4, 127: 10}.get(buffer[1], 2)
            end = start + (int.from_bytes(buffer[2:start]) if start > 2 else buffer[1])
            if len(buffer) < end:
                break
            self._take(buffer[0] & 0xF, buffer[start:end])
            buffer = buffer[end:]
        self._buffer = buffer

    def _take(self, opcode, payload):
        if opcode == 0x9:
            self.transport.write(bytes([0x8A, 0x80 | len(payload), 0, 0, 0, 0]) + payload)
        elif b'"draft"' in payload[:20]:
            self.drafts.append((time.time(), payload[:4000]))
        elif b'"ping"' in payload[:20]:
            self.send(json.dumps({"type": "pong", "n": json.loads(payload)["n"]}))

    def delays(self):
        """Returns each frame's delay, from when the model sent its oldest token."""
        return [came - float(start.partition(b"@")[2].partition(b";")[0]) for came, start in self.drafts]

    def characters(self):
        """Counts the draft's characters that came, up to the first gap or repeat."""
        length = 0
        for frame in (json.loads(payload) for _, payload in self.drafts):
            if frame["offset"] != length:
                break
            length += len(frame["text"])
        return length


def stalled(url, token, upgrade):
    """Opens a connection that asks for the stream, and never reads."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect((urlsplit(url).hostname, urlsplit(url).port))
    connection.sendall(request(url, token, upgrade))
    return connection


def p99(delays):
    return sorted(delays)[len(delays) * 99 // 100]
