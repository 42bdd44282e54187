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
        self.prompts = []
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
        if path not in WRITERS:
            return self.send_error(404)
        added = [each for item in body.get("input", ()) for each in item.get("tools", ())]
        self.server.prompts.append(str(body))
        self.server.offered.update(tools := list(_names([*body.get("tools", ()), *added])))
        call = self.server.next_call(list(_results(body))) if tools else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        return self.wfile.write("".join(WRITERS[path](call)).encode())

    def log_message(self, *_):
        pass


def _names(tools, prefix=""):
    for tool in tools:
        name = prefix + tool.get("function", tool).get("name", tool.get("type"))
        yield from _names(tool["tools"], f"{name}__") if "tools" in tool else [name]


def _results(body):
    for item in body.get("input") or body["messages"]:
        if item.get("type", "").endswith("_call_output") or item.get("role") == "tool":
            yield _text(item.get("output") or item["content"])
        elif isinstance(item.get("content"), list):
            yield from (_text(part["content"]) for part in item["content"] if part["type"] == "tool_result")


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def _chat_completions(call):
    say = Say(calls=[("_".join(filter(None, call[:2])), call[2])]) if call else Say("Done.")
    return BY_PATH["/v1/chat/completions"].write(say, {"model": "m"})


def _responses(call):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if call:
        server, name, arguments = call
        item = {"call_id": secrets.token_hex(8), "name": name, **({"namespace": f"mcp__{server}"} if server else {})}
        if name == "exec":
            item |= {"type": "custom_tool_call", "input": arguments["code"]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(arguments)}
    yield _event("response.created", response={"id": "r"})
    yield _event("response.output_item.done", item=item)
    yield _event("response.completed", response={"id": "r"})


def _messages(call):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if call:
        name = f"mcp__{call[0]}__{call[1]}" if call[0] else call[1]
        block = {"type": "tool_use", "id": f"toolu_{secrets.token_hex(8)}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    yield _event(
        "message_start", message={"id": secrets.token_hex(8), "role": "assistant", "content": [], "usage": usage}
    )
    yield _event("content_block_start", index=0, content_block=block)
    yield _event("content_block_delta", index=0, delta=delta)
    yield _event("content_block_stop", index=0)
    yield _event("message_delta", delta={"stop_reason": "tool_use" if call else "end_turn"}, usage=usage)
    yield _event("message_stop")


WRITERS = {"/v1/chat/completions": _chat_completions, "/v1/responses": _responses, "/v1/messages": _messages}
