"""The model behind a real CLI, in the three protocols that they speak. It does what each result's `next` says."""

import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.scripted.protocols import BY_PATH
from tests.scripted.replies import Say


class Model(ThreadingHTTPServer):
    """`errands` are calls that it makes first, whether or not it was offered those tools."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.errands, self.offered, self.results = f"http://127.0.0.1:{self.server_port}", [], set(), set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_call(self, results):
        self.results.update(results)
        if len(results) < len(self.errands):
            return self.errands[len(results)]
        told = [json.JSONDecoder().raw_decode(text, text.index("{"))[0] for text in results[len(self.errands) :]]
        if not told:
            return "room", "get_kickoff", {}
        if told[-1].get("status") == "your_turn":
            content = f"{told[0]['your_name']} says {secrets.token_hex(8)}.\n\nAGREED"
            return "room", "send_message", {"content": content, "turn": told[-1]["turn"]}
        last = max(each.get("last", 0) for each in told)
        return (
            None if told[-1].get("status") == "complete" else ("room", "wait_for_turn", {"after": last, "timeout": 50})
        )


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, path = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.path.partition("?")[0]
        if path not in BY_PATH:
            return self.send_error(404)
        added = [each for item in body.get("input", ()) for each in item.get("tools", ())]
        self.server.offered.update(tools := list(_names([*body.get("tools", ()), *added])))
        call = self.server.next_call(list(_results(body))) if tools else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        pieces = _responses(call) if path.endswith("responses") else BY_PATH[path].write(_say(call, path), body)
        return self.wfile.write("".join(pieces).encode())

    def log_message(self, *_):
        pass


def _names(tools, prefix=""):
    for tool in tools:
        name = prefix + tool.get("function", tool).get("name", tool.get("type"))
        yield from _names(tool["tools"], f"{name}__") if "tools" in tool else [name]


def _results(body):
    for item in body.get("input") or body["messages"]:
        if item.get("type") == "function_call_output" or item.get("role") == "tool":
            yield _text(item.get("output") or item["content"])
        elif isinstance(item.get("content"), list):
            yield from (_text(part["content"]) for part in item["content"] if part["type"] == "tool_result")


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _say(call, path):
    if call is None:
        return Say("Done.")
    server, tool, arguments = call
    prefix = f"mcp__{server}__" if path.endswith("messages") else f"{server}_"
    return Say(calls=[(prefix + tool if server else tool, arguments)])


def _responses(call):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if call:
        item = {
            "type": "function_call",
            "call_id": secrets.token_hex(8),
            "name": call[1],
            "arguments": json.dumps(call[2]),
        }
        item |= {"namespace": f"mcp__{call[0]}"} if call[0] else {}
    for kind, fields in {"created": {}, "output_item.done": {"item": item}, "completed": {}}.items():
        yield f"data: {json.dumps({'type': f'response.{kind}', 'response': {'id': 'r'}, **fields})}\n\n"
