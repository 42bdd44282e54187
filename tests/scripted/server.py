import json
import re
import secrets
import select
import threading
import time
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.scripted.protocols import BY_PATH
from tests.scripted.replies import Fail, Gate, Pause, Raw, Say

NOTHING = {"headline": "", "changes": [], "tasks": [], "pages": []}
LIMIT_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict")
MODELS = ("alpha", "beta", "gamma")


@dataclass
class Call:
    path: str
    headers: object
    body: dict
    chat: list  # (role, text), the system prompt first
    numbered: list  # the results of the tools that it has called in this turn, as it was sent them
    port: int = 0  # the caller's
    hung_up: threading.Event = field(default_factory=threading.Event)

    @property
    def results(self):
        """The same, without the line that numbers each."""
        return [re.sub(r"^\[E\d+\].*\n", "", each) for each in self.numbered]

    @property
    def model(self):
        return self.body["model"]

    @property
    def seat(self):
        return re.search(r"^You are (.*?),", self.chat[0][1], re.MULTILINE)[1]

    @property
    def task(self):
        return self.chat[-1][1].rpartition("# Your task")[2]

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", ())]

    @property
    def pictures(self):
        """As bytes, from wherever this protocol has them."""
        first = next(each for each in self.body.get("messages") or self.body["input"] if each["role"] == "user")
        found = list(first.get("images", ()))
        for block in first["content"] if isinstance(first["content"], list) else ():
            match self.path.rpartition("/")[2], block:
                case ("completions", {"type": "image_url", "image_url": {"url": url}}) | (
                    "responses",
                    {"type": "input_image", "image_url": url},
                ):
                    found.append(re.fullmatch("data:image/(?:png|jpeg);base64,(.+)", url)[1])
                case "messages", {"type": "image", "source": {"type": "base64", "media_type": _, "data": data}}:
                    found.append(data)
        return [b64decode(each) for each in found]

    @property
    def limit(self):
        fields = {**self.body, **self.body.get("options", {})}
        (limit,) = (fields[name] for name in LIMIT_FIELDS if name in fields)
        return limit

    @property
    def prompt(self):
        return "\n".join(text for _, text in self.chat)


def something_new(call):
    return f"Point {secrets.token_hex(4)} {secrets.token_hex(4)}."


class ScriptedProvider:
    def __init__(self, tls=None):
        self.reset()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self._server.provider = self
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def reset(self):
        """`queue` is used up first; after that, `script` is asked for each reply."""
        self.calls, self.queue, self.script = [], [], something_new
        self.extractions, self.minutes = [], lambda call: {}  # the calls that are no turns, and what they find
        self.fetched, self.fetched_with = [], []  # the paths of the pages that were asked for, and the headers
        self.protocols = dict(BY_PATH)
        self.pages = {
            "/v1/models": {"data": [{"id": model} for model in MODELS]},
            "/api/tags": {"models": [{"name": f"{model}:latest"} for model in MODELS]},
            "/api/show": {"model_info": {"llama.context_length": 131072}},
        }

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def reply_to(self, call):
        is_extraction = call.chat[0][1].startswith("You keep the minutes")
        (self.extractions if is_extraction else self.calls).append(call)
        roles = [role for role, _ in call.chat]
        if roles != ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]:
            return Fail(400, {"error": {"message": "Conversation roles must alternate user/assistant"}})
        if not all(text for _, text in call.chat):
            return Fail(400, {"error": {"message": "Text content blocks must be non-empty"}})
        if is_extraction:
            reply = self.minutes(call)
            return Say(json.dumps(NOTHING | reply)) if isinstance(reply, dict) else reply
        try:
            reply = self.queue.pop(0)
        except IndexError:
            reply = self.script(call) or something_new(call)
        return Say(*re.findall(r"\S*\s*", reply)[:-1]) if isinstance(reply, str) else reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self.server.provider.fetched.append(self.path)
        self.server.provider.fetched_with.append(self.headers)
        page = self.server.provider.pages.get(urlsplit(self.path).path, Fail(404, "404 page not found"))
        self._answer(page if isinstance(page, Fail) else Fail(200, page))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        protocol = self.server.provider.protocols.get(urlsplit(self.path).path)
        if protocol is None:
            return self.do_GET()
        call = Call(self.path, self.headers, body, protocol.read(body), protocol.results(body), self.client_address[1])
        reply = self.server.provider.reply_to(call)
        if isinstance(reply, Say):
            reply = Raw(*protocol.write(reply, body), content_type=protocol.content_type)
        return self._answer(reply) if isinstance(reply, Fail) else self._stream(reply, call)

    def _answer(self, reply):
        is_text = isinstance(reply.body, str)
        body = (reply.body if is_text else json.dumps(reply.body)).encode()
        content_type = "text/html" if is_text else "application/json"
        self._begin(reply.status, {"Content-Type": content_type, "Content-Length": len(body), **reply.headers})
        self.wfile.write(body)

    def _stream(self, reply, call):
        self._begin(200, {"Content-Type": reply.content_type, "Transfer-Encoding": "chunked"})
        for piece in reply.pieces:
            if isinstance(piece, Pause):
                time.sleep(piece.seconds)
            elif not isinstance(piece, Gate):
                self._write(piece.encode() if isinstance(piece, str) else piece)
            elif not self._wait_at(piece, keep_alive=reply.content_type == "text/event-stream"):
                call.hung_up.set()
                self.close_connection = True
                return
        self.close_connection = reply.cut
        if not reply.cut:
            self._write(b"")

    def _wait_at(self, gate, keep_alive):
        gate.reached.set()
        with suppress(ConnectionError):
            while not gate.opened.wait(0.05):
                if select.select([self.connection], [], [], 0)[0]:
                    return False
                self._write(b": keep-alive\n\n" if keep_alive else b"\n")
        return gate.opened.is_set()

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _write(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *_):
        pass
