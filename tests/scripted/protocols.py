"""Each wire protocol: how its request is read, and how a reply is written in it."""

import json
from itertools import takewhile

from tests.scripted.replies import Gate, Pause

OVERLOADED = "The upstream is overloaded"


def _event(data, name=None):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


def _named(type_, **data):
    return _event({"type": type_, **data}, type_)


def _pieces(say, write):
    return (piece if isinstance(piece, Gate | Pause) else write(piece) for piece in say.pieces)


PLAIN = ("text", "input_text", "image", "image_url", "input_image")


def _text(content):
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


def _chat(messages):
    """Up to the first tool call."""

    def is_plain(message):
        blocks = message.get("content")
        has_only_text = isinstance(blocks, str) or all(block["type"] in PLAIN for block in blocks or ())
        return "role" in message and "type" not in message and "tool_calls" not in message and has_only_text

    return [(message["role"], _text(message["content"])) for message in takewhile(is_plain, messages)]


def _results(called, answered):
    """As the real servers insist: each call has its result, in order."""
    assert called == [id_ for id_, _ in answered], "a tool call has no result"
    return [text for _, text in answered]


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


class ChatCompletions:
    content_type = "text/event-stream"

    def read(self, body):
        return _chat(body["messages"])

    def results(self, body):
        messages = body["messages"]
        called = [call["id"] for message in messages for call in message.get("tool_calls", ())]
        return _results(
            called, [(each["tool_call_id"], _text(each["content"])) for each in messages if each["role"] == "tool"]
        )

    def write(self, say, body):
        def delta(finish=None, **fields):
            return _event({"choices": [{"index": 0, "delta": fields, "finish_reason": finish}], "usage": None})

        yield delta(role="assistant", content=None)
        if say.reasoning:
            yield delta(reasoning_content=say.reasoning)
        yield from _pieces(say, lambda text: delta(content=text))
        for index, (id_, name, arguments) in enumerate(say.calls):
            yield delta(tool_calls=[{"index": index, "id": id_, "type": "function", "function": {"name": name}}])
            for half in _halves(arguments):
                yield delta(tool_calls=[{"index": index, "function": {"arguments": half}}])
        if say.end == "error":
            yield _event({"error": {"message": OVERLOADED, "type": "server_error", "code": None}})
        elif say.end:
            yield delta("content_filter" if say.end == "refusal" else "tool_calls" if say.calls else say.end)
            if say.usage and body.get("stream_options"):
                usage = {"prompt_tokens": say.usage[0], "completion_tokens": say.usage[1]}
                yield _event({"choices": [], "usage": usage | {"prompt_tokens_details": {"cached_tokens": say.cached}}})
            yield "data: [DONE]\n\n"


class Responses:
    content_type = "text/event-stream"

    def read(self, body):
        return [("system", body["instructions"]), *_chat(body["input"])]

    def results(self, body):
        called = [item["call_id"] for item in body["input"] if item.get("type") == "function_call"]
        return _results(called, [(item["call_id"], item["output"]) for item in body["input"] if "output" in item])

    def write(self, say, body):
        yield _named("response.created", response={"id": "resp_1", "status": "in_progress", "usage": None})
        if say.reasoning:
            yield _named("response.output_item.added", item={"type": "reasoning", "id": "rs_1", "summary": []})
            yield _named("response.reasoning_summary_text.delta", delta=say.reasoning)
            item = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2ln"}
            yield _named("response.output_item.done", item=item)
        yield from _pieces(say, lambda text: _named("response.output_text.delta", delta=text))
        for id_, name, arguments in say.calls:
            item = {"type": "function_call", "id": f"fc_{id_}", "call_id": id_, "name": name, "arguments": arguments}
            yield _named("response.output_item.done", item=item)
        usage = say.usage and {
            "input_tokens": say.usage[0],
            "output_tokens": say.usage[1],
            "input_tokens_details": {"cached_tokens": say.cached},
        }
        if say.end == "error":
            yield _named("response.failed", response={"error": {"code": "server_error", "message": OVERLOADED}})
        elif say.end == "stop":
            yield _named("response.completed", response={"usage": usage})
        elif say.end:
            reason = "max_output_tokens" if say.end == "length" else "content_filter"
            yield _named("response.incomplete", response={"usage": usage, "incomplete_details": {"reason": reason}})


class Messages:
    content_type = "text/event-stream"

    def read(self, body):
        return [("system", body["system"]), *_chat(body["messages"])]

    def results(self, body):
        blocks = [block for message in body["messages"] for block in message["content"]]
        called = [block["id"] for block in blocks if block["type"] == "tool_use"]
        return _results(called, [(each["tool_use_id"], each["content"]) for each in blocks if "tool_use_id" in each])

    def write(self, say, body):
        taken, given = say.usage or (0, 0)
        usage = {
            "input_tokens": taken - say.cached,
            "cache_read_input_tokens": say.cached,
            "output_tokens": min(given, 1),
        }
        yield _named("message_start", message={"id": "msg_1", "role": "assistant", "content": [], "usage": usage})
        yield _named("ping")
        yield _named("an_event_of_the_future")
        if say.reasoning:
            yield _named("content_block_start", index=0, content_block={"type": "thinking", "thinking": ""})
            yield _named("content_block_delta", index=0, delta={"type": "thinking_delta", "thinking": say.reasoning})
            yield _named("content_block_delta", index=0, delta={"type": "signature_delta", "signature": "c2ln"})
        yield _named("content_block_start", index=1, content_block={"type": "text", "text": ""})
        yield from _pieces(
            say, lambda text: _named("content_block_delta", index=1, delta={"type": "text_delta", "text": text})
        )
        for index, (id_, name, arguments) in enumerate(say.calls, 2):
            block = {"type": "tool_use", "id": id_, "name": name, "input": {}}
            yield _named("content_block_start", index=index, content_block=block)
            for half in _halves(arguments):
                yield _named(
                    "content_block_delta", index=index, delta={"type": "input_json_delta", "partial_json": half}
                )
        if say.end == "error":
            yield _named("error", error={"type": "overloaded_error", "message": OVERLOADED})
        elif say.end:
            reason = {"stop": "tool_use" if say.calls else "end_turn", "length": "max_tokens", "refusal": "refusal"}[
                say.end
            ]
            yield _named("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": given})
            yield _named("message_stop")


class Ollama:
    content_type = "application/x-ndjson"

    def read(self, body):
        return _chat(body["messages"])

    def results(self, body):
        messages = body["messages"]
        called = [call["function"]["name"] for message in messages for call in message.get("tool_calls", ())]
        return _results(called, [(each["tool_name"], each["content"]) for each in messages if each["role"] == "tool"])

    def write(self, say, body):
        def line(done=False, counts=None, **message):
            return json.dumps({"message": {"content": "", **message}, "done": done, **(counts or {})}) + "\n"

        if say.reasoning:
            yield line(thinking=say.reasoning)
        yield from _pieces(say, lambda text: line(content=text))
        for _, name, arguments in say.calls:
            yield line(tool_calls=[{"function": {"name": name, "arguments": json.loads(arguments)}}])
        if say.end == "error":
            yield json.dumps({"error": OVERLOADED}) + "\n"
        elif say.end:
            counts = dict(zip(("prompt_eval_count", "eval_count"), say.usage or (), strict=False))
            yield line(True, {"done_reason": say.end, **counts})


BY_PATH = {
    "/v1/chat/completions": ChatCompletions(),
    "/v1/responses": Responses(),
    "/v1/messages": Messages(),
    "/api/chat": Ollama(),
}
