"""Clients of the WebSocket and the event stream."""

import json
from contextlib import contextmanager

import httpx
from httpx_sse import connect_sse
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect


def bearer(api):
    return {"Authorization": f"Bearer {api.token}"}


def socket_url(node, session, after=0):
    return f"{node.url.replace('http', 'ws')}/ws/sessions/{session['id']}/?after={after}"


@contextmanager
def over_socket(node, session, headers, after=0):
    def frames():
        try:
            while True:
                frame = json.loads(connection.recv(timeout=60))
                if frame["type"] == "ping":
                    connection.send(json.dumps({"type": "pong", "n": frame["n"]}))
                else:
                    yield frame
        except ConnectionClosed:
            return

    with connect(socket_url(node, session, after), additional_headers=headers, proxy=None) as connection:
        yield frames()


@contextmanager
def over_sse(node, session, headers, after=0):
    url = f"{node.url}/api/v1/sessions/{session['id']}/stream?after={after}"
    with (
        httpx.Client(timeout=60, trust_env=False, verify=False) as client,  # plain HTTP: spares loading certificates
        connect_sse(client, "GET", url, headers=dict(headers)) as source,
    ):
        yield (event.json() for event in source.iter_sse() if event.data)


def through(frames, type_):
    seen = []
    for frame in frames:
        seen.append(frame)
        if frame["type"] == type_:
            return seen
    raise AssertionError(f"the stream ended without {type_}: {seen}")


def stored(frames):
    return [frame for frame in frames if "seq" in frame]
