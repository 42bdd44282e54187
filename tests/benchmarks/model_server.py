"""Serves a model's stream at little cost, and prints its port. A model's name is its workload."""

import asyncio
import json
import random
import time
from typing import NamedTuple

CHUNKS, PACE = 200, 50


class Workload(NamedTuple):
    chunks: int
    per_second: float = 0  # 0 is as fast as possible
    padding: str = ""  # with any, a chunk begins with the time at which it was sent
    paragraphs: bool = False


WORKLOADS = {
    "unpaced": Workload(CHUNKS),
    "paced": Workload(CHUNKS, PACE),
    "prose": Workload(CHUNKS, PACE, paragraphs=True),
    "written": Workload(CHUNKS, paragraphs=True),
    "brief": Workload(5),
    "searching": Workload(5),  # it first searches the room's files
    "insatiable": Workload(5),  # it searches for as long as it is let
    "longest": Workload(8400),  # just under 50,000 characters
    "silent": Workload(1, 0.001),
    "stamped": Workload(1500, PACE, "x" * 10),  # a tenth of a second of these makes a frame of 200 bytes
    "bulky": Workload(50, PACE, "é" * 950),
}
_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: %s\r\nTransfer-Encoding: chunked\r\n\r\n"
_CHUNK = (
    'data: {"id":"c","object":"chat.completion.chunk","created":1,"model":"m",'
    '"choices":[{"index":0,"delta":%s,"finish_reason":%s}]}\n\n'
)
_USAGE = (
    'data: {"id":"c","object":"chat.completion.chunk","created":1,"model":"m","choices":[],'
    '"usage":{"prompt_tokens":100,"completion_tokens":200,"total_tokens":300}}\n\ndata: [DONE]\n\n'
)
_CALL = {"index": 0, "id": "c", "function": {"name": "search_files", "arguments": '{"pattern": "need+le_[0-9]+"}'}}


def _framed(text):
    data = text.encode()
    return b"%x\r\n%s\r\n" % (len(data), data)


async def _reply(writer, workload):
    writer.write(_HEAD % b"text/event-stream" + _framed(_CHUNK % ('{"role":"assistant","content":""}', "null")))
    began = time.monotonic()
    for number in range(1, workload.chunks + 1):
        if workload.per_second:
            await asyncio.sleep(began + number / workload.per_second - time.monotonic())
        if writer.is_closing():
            return
        word = f"@{time.time():.4f};{workload.padding} " if workload.padding else f"w{random.getrandbits(14):x} "
        word += r"\n\n" * (workload.paragraphs and number % 50 == 0)
        writer.write(_framed(_CHUNK % (f'{{"content":"{word}"}}', "null")))
    writer.write(_framed(_CHUNK % ("{}", '"stop"') + _USAGE) + _framed(""))


def _whole_stream(path):
    """Returns an unpaced reply of the Responses API or of the Messages API."""
    words = [f"w{random.getrandbits(14):x} " for _ in range(CHUNKS)]
    usage = {"input_tokens": 100, "output_tokens": CHUNKS}
    if path.endswith(b"/responses"):
        place = {"item_id": "m", "output_index": 0, "content_index": 0, "sequence_number": 1, "logprobs": []}
        events = [{"type": "response.output_text.delta", "delta": word, **place} for word in words]
        events += [{"type": "response.completed", "response": {"usage": usage}}]
    else:
        events = [{"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}]
        events += [
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": w}} for w in words
        ]
        events += [
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]
    return [_framed(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n") for each in events]


async def _serve(reader, writer):
    try:
        while head := await reader.readuntil(b"\r\n\r\n"):
            if head.startswith(b"GET"):
                models = [{"id": name, "context_length": 1_000_000} for name in WORKLOADS]
                writer.write(_HEAD % b"application/json" + _framed(json.dumps({"data": models})) + _framed(""))
            else:
                length = int(head.lower().partition(b"content-length:")[2].split()[0])
                request = json.loads(await reader.readexactly(length))
                if (path := head.split()[1]).endswith((b"/responses", b"/messages")):
                    for piece in (_HEAD % b"text/event-stream", *_whole_stream(path), _framed("")):
                        writer.write(piece)
                    continue
                is_first = request["messages"][-1]["role"] != "tool"
                if "tools" in request and {"insatiable": True, "searching": is_first}.get(request["model"]):
                    call = _CHUNK % (json.dumps({"tool_calls": [_CALL]}), '"tool_calls"') + _USAGE
                    writer.write(_HEAD % b"text/event-stream" + _framed(call) + _framed(""))
                else:
                    await _reply(writer, WORKLOADS[request["model"]])
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main():
    server = await asyncio.start_server(_serve, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
