import asyncio

from autobahn.exception import Disconnected

from rooms.live.websocket import watch_socket


def test_a_frame_that_meets_the_clients_goodbye_ends_the_socket_quietly(api, engine):
    session, attempts = api.start(rounds=1), []
    scope = {
        "path": "/ws/",
        "headers": [(b"host", b"localhost"), (b"authorization", f"Bearer {api.token}".encode())],
        "url_route": {"kwargs": {"session_id": session["id"]}},
    }

    async def send(message):
        attempts.append(message["type"])
        if message["type"] == "websocket.send":
            raise Disconnected("Attempt to send on a closed protocol")

    async def watch():
        incoming = asyncio.Queue()
        incoming.put_nowait({"type": "websocket.connect"})
        await asyncio.wait_for(watch_socket(scope, incoming.get, send, changes=None), 30)

    asyncio.run(watch())

    assert attempts == ["websocket.accept", "websocket.send"]
