import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.scripted import Gate

SECRET = "whsec_c2lnbmVkIGJ5IHRoZSB0ZXN0cw=="


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """A webhook's other end. `answers` are statuses or gates; after them it answers 200."""

    def __init__(self):
        self.received, self.answers = [], []
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                answer = receiver.answers.pop(0) if receiver.answers else 200
                receiver.received.append(Received(self.path, dict(self.headers), body))
                if isinstance(answer, Gate):
                    answer.reached.set()
                    answer.opened.wait(60)
                    return
                self.send_response(answer)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(b"noted")

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def table(self, path="/", **fields):
        fields = {"type": "webhook", "url": self.url + path, "secret": SECRET, **fields}
        return sink_table(**fields)

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def sink_table(**fields):
    return "[[sinks]]\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in fields.items())
