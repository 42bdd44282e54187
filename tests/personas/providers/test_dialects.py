"""What real servers do beyond, or against, the protocol that they claim."""

import json

import pytest

from personas.providers import dialects
from personas.providers.errors import Fault
from personas.providers.types import Kind, ToolResult, ToolSpec
from tests.personas.providers.calling import call, delta, failure
from tests.scripted import Fail, Gate, Raw, Say, events, use

YES = events(delta(content="Yes"), delta("stop"))
READ = ToolSpec("read", "Reads.", {"type": "object"})
ONLY_RESPONSES = Fail(
    400, {"error": {"message": "Function tools with reasoning_effort are not supported here. Use /v1/responses."}}
)


@pytest.mark.parametrize(
    "stream",
    [
        pytest.param(Raw(": OPENROUTER PROCESSING\n\n", YES), id="comments"),
        pytest.param(Raw("data:\n\n", "data: null\n\n", YES), id="empty events"),
        pytest.param(Raw(YES.replace("\n", "\r\n")), id="CRLF"),
        pytest.param(Raw(YES.replace("data: ", "data:").rstrip()), id="no space, and no last blank line"),
        pytest.param(Raw(*[bytes([byte]) for byte in YES.encode()]), id="a byte at a time"),
        pytest.param(Raw(YES.replace('"choices": ', '"choices":\ndata: ')), id="events of several lines"),
        pytest.param(Raw(YES, content_type="text/plain"), id="wrong content type"),
        pytest.param(Raw(events({"choices": [], "prompt_filter_results": []}, {"choices": [{}]}), YES), id="Azure"),
        pytest.param(Raw(events({"choices": None, "error": None}, {"choices": [{"delta": None}]}), YES), id="nulls"),
        pytest.param(Raw(events(delta(extra_content={"google": {}})), YES), id="Gemini's extra content"),
        pytest.param(Raw(YES, cut=True), id="dropped after the finish reason"),
        pytest.param(Raw(YES, Gate()), id="left open after the finish reason"),
        pytest.param(
            Raw(json.dumps({"choices": [{"message": {"content": "Yes"}, "finish_reason": "stop"}]}, indent=2)),
            id="not streamed",
        ),
    ],
)
def test_odd_framing_reads_as_the_plain_reply(provider, stream):
    assert call(provider, stream, silence_seconds=1).text == "Yes"


def test_a_line_separator_inside_json_splits_nothing(provider):
    stream = events(delta(content="a\u2028b\u0085é"), delta("stop")).encode()

    assert call(provider, Raw(*[bytes([byte]) for byte in stream])).text == "a\u2028b\u0085é"


@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning": "Hmm."},
        {"reasoning_content": "Hmm."},
        {"reasoning": "Hmm.", "reasoning_content": "Hmm."},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}]},
        {"content": "<thought>Hmm.</thought>"},
        {"content": "Hmm.\n</think>\n\n"},
    ],
)
def test_reasoning_is_kept_apart_wherever_it_comes(provider, fields):
    completion = call(provider, Raw(events(delta(**fields)), YES))

    assert (completion.text, completion.reasoning) == ("Yes", "Hmm.")


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        ([{"usage": {"prompt_tokens": 9, "completion_tokens": n}} for n in (1, 2, 3)], (9, 3, 0)),
        ([{"usage": {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 52}}], (9, 43, 0)),
        ([{"x_groq": {"usage": {"prompt_tokens": 9, "completion_tokens": 3}}}], (9, 3, 0)),
        ([{"usage": {"prompt_tokens": 9, "completion_tokens": 3, "prompt_cache_hit_tokens": 8}}], (9, 3, 8)),
        ([{"usage": {"prompt_tokens": 9, "completion_tokens": None, "prompt_tokens_details": None}}], (9, 2, 0)),
        ([{"usage": {"prompt_tokens": 0, "completion_tokens": 700}}], (9, 700, 0)),
    ],
)
def test_usage_is_the_last_total(provider, chunks, expected):
    usage = call(provider, Raw(YES, events(*chunks))).usage

    assert (usage.input_tokens, usage.output_tokens, usage.cached_tokens) == expected


@pytest.mark.parametrize("kind", [Kind.OPENAI_COMPATIBLE, Kind.OPENAI_RESPONSES, Kind.ANTHROPIC])
def test_cached_tokens_are_part_of_the_input(provider, kind):
    usage = call(provider, Say("Yes", cached=64), kind=kind).usage

    assert (usage.input_tokens, usage.cached_tokens) == (100, 64)


@pytest.mark.parametrize(
    ("ending", "words", "fault"),
    [
        (events({"error": "model crashed"}), "model crashed", Fault.TRANSIENT),
        (events({"error": {"code": 402, "message": "Pay up"}, **delta("error")}), "Pay up", Fault.PERMANENT),
        (events({"x_groq": {"error": "over capacity"}}), "over capacity", Fault.TRANSIENT),
        (events(delta("error")), "'error'", Fault.TRANSIENT),
        (events(delta("insufficient_system_resource")), "insufficient_system_resource", Fault.TRANSIENT),
        (events(delta(refusal="I can't "), delta(refusal="help"), delta("stop")), "I can't help", Fault.PERMANENT),
        (
            'error: {"code":400,"message":"exceeds the available context size"}\n\ndata: [DONE]\n\n',
            "exceeds",
            "overflow",
        ),
        ('[{\n "error": {\n  "code": 503,\n  "message": "High demand"\n }\n}\n]', "High demand", Fault.TRANSIENT),
        ('data: {"choices": [{"del', "broke off", Fault.TRANSIENT),
    ],
)
def test_an_error_inside_a_200_is_never_a_reply(provider, ending, words, fault):
    error = failure(provider, Raw(events(delta(content="Half a")), ending))

    assert error.fault == fault
    assert words in error.message


@pytest.mark.parametrize("kind", [Kind.OPENAI_COMPATIBLE, Kind.OPENAI_RESPONSES, Kind.ANTHROPIC])
def test_a_refusal_is_no_opinion(provider, kind):
    assert failure(provider, Say("Half a", end="refusal"), kind=kind).fault is Fault.PERMANENT


def test_a_web_page_at_the_base_url_is_reported_as_such(provider):
    error = failure(provider, Raw("<!doctype html><title>Open WebUI</title>", content_type="text/html"))

    assert (error.fault, error.message) == (Fault.PERMANENT, "lab said: Open WebUI.")
    assert "base URL" in error.remedy


@pytest.mark.parametrize(
    ("complaint", "gone", "instead"),
    [
        ("'max_tokens' is not supported with this model. Use 'max_completion_tokens'.", "max_tokens", True),
        ({"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]}, "stream_options", False),
    ],
)
def test_a_refused_field_is_mended_and_remembered(provider, complaint, gone, instead):
    provider.script = lambda sent: gone in sent.body and Fail(400, {"object": "error", "message": complaint})
    call(provider, model=str(complaint))
    call(provider, model=str(complaint))

    assert [gone in sent.body for sent in provider.calls] == [True, False, False]
    assert ("max_completion_tokens" in provider.calls[-1].body) is instead


def test_a_complaint_that_no_mending_cures_ends_and_teaches_nothing(provider):
    provider.script = lambda sent: Fail(400, "stream_options, max_tokens and max_completion_tokens are all wrong")

    assert failure(provider, model="incurable").fault is Fault.PERMANENT
    call(provider, "Yes", model="incurable")
    assert (len(provider.calls), provider.calls[-1].body) == (4, provider.calls[0].body)


def test_openrouter_is_asked_to_cache_and_not_to_cut(provider):
    call(provider, name="openrouter", model="anthropic/claude")

    body = provider.calls[0].body
    assert body["messages"][-1]["content"][0]["cache_control"] == {"type": "ephemeral"}
    assert (body["session_id"], body["plugins"]) == ("seat-1", [{"id": "context-compression", "enabled": False}])


@pytest.mark.parametrize("way", [{"kind": Kind.ANTHROPIC}, {"name": "openrouter", "model": "anthropic/claude"}])
def test_claude_is_asked_to_cache_the_opening_and_a_tools_result(provider, way):
    asked = {"opening": 3, "tools": (READ,)}
    first = call(provider, use("read"), asked=asked, **way)
    exchange = first.exchange([ToolResult(first.calls[0], "The text.")])
    call(provider, asked={**asked, "exchanges": (exchange,)}, **way)

    for sent, last in zip(provider.calls, ("Third", "The text."), strict=True):
        blocks = [
            block for each in sent.body["messages"] if isinstance(each["content"], list) for block in each["content"]
        ]
        assert [each.get("text") or each["content"] for each in blocks if "cache_control" in each] == ["Fir", last]
        assert sent.chat[1] == ("user", "First")


def test_a_model_that_takes_tools_only_over_responses_is_called_there(provider):
    provider.script = lambda sent: "chat" in sent.path and ONLY_RESPONSES
    for _ in range(2):
        call(provider, asked={"tools": (READ,)})

    assert [sent.path for sent in provider.calls] == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]


def test_a_turn_keeps_its_protocol_though_the_dialect_is_forgotten_meanwhile(provider):
    first = call(provider, ONLY_RESPONSES, use("read"), asked={"tools": (READ,)})
    dialects.forget()
    call(provider, asked={"tools": (READ,), "exchanges": (first.exchange([ToolResult(first.calls[0], "Text.")]),)})

    assert (provider.calls[-1].path, provider.calls[-1].results) == ("/v1/responses", ["Text."])


def test_where_there_is_no_responses_api_the_error_says_so(provider):
    del provider.protocols["/v1/responses"]
    error = failure(provider, ONLY_RESPONSES, asked={"tools": (READ,)})

    assert (error.fault, "Function tools" in error.message) == (Fault.NO_TOOLS, True)
    assert "no Responses API" in error.remedy


def test_openai_is_asked_to_keep_nothing(provider):
    call(provider, kind=Kind.OPENAI_RESPONSES)

    assert (provider.calls[0].body["store"], provider.calls[0].body["prompt_cache_key"]) == (False, "seat-1")


def test_ollama_is_given_the_window_and_told_not_to_drop_messages(provider):
    call(provider, kind=Kind.OLLAMA)

    body = provider.calls[0].body
    assert (body["options"], body["truncate"]) == ({"num_ctx": 8000, "num_predict": 500}, False)


@pytest.mark.parametrize("ending", ["/", "/chat/completions", "?api-version=1"])
def test_a_base_url_works_as_people_paste_it(provider, ending):
    assert call(provider, "Yes", base_url=provider.url + ending).text == "Yes"


def test_commentary_before_a_final_answer_is_reasoning(provider):
    def message(phase, text):
        item = {"type": "message", "phase": phase}
        return [
            {"type": "response.output_item.added", "item": item},
            {"type": "response.output_text.delta", "delta": text},
            {"type": "response.output_item.done", "item": item},
        ]

    stream = events(
        *message("commentary", "Let me see."), *message("final_answer", "Tabs."), {"type": "response.completed"}
    )
    reply = call(provider, Raw(stream), kind=Kind.OPENAI_RESPONSES)
    assert (reply.reasoning, reply.text) == ("Let me see.", "Tabs.")


def test_a_reply_that_the_provider_disowns_is_tried_again(provider):
    aborted = Raw(events(delta(content="Ye"), delta("aborted")))
    disowned = {"type": "message_delta", "delta": {"stop_reason": "schema_enforcement_failed"}}
    assert failure(provider, aborted).fault is Fault.TRANSIENT
    assert "schema" in str(failure(provider, Raw(f"event: message_delta\n{events(disowned)}"), kind=Kind.ANTHROPIC))


def test_ollamas_cached_tokens_are_counted(provider):
    line = {"message": {"content": "Yes"}, "done": True, "prompt_eval_count": 9, "prompt_eval_cached_count": 4}
    assert call(provider, Raw(json.dumps(line)), kind=Kind.OLLAMA).usage.cached_tokens == 4


@pytest.mark.parametrize(("is_byok", "usd"), [(True, "0.42"), (False, "0.02")])
def test_openrouters_fee_is_not_taken_for_the_whole_cost(provider, is_byok, usd):
    usage = {"prompt_tokens": 9, "cost": 0.02, "is_byok": is_byok, "cost_details": {"upstream_inference_cost": 0.4}}
    assert str(call(provider, Raw(YES, events({"usage": usage})), name="openrouter").usage.usd) == usd
