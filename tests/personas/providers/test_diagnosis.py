from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from personas.providers.errors import Fault
from tests.personas.providers.calling import failure
from tests.scripted import Fail


def error(message, **fields):
    return {"error": {"message": message, **fields}}


def gemini(quota):
    return [error("You exceeded your quota", details=[{"violations": [{"quotaId": quota}]}, {"retryDelay": "45.8s"}])]


@pytest.mark.parametrize(
    "reply",
    [
        Fail(429, error("You exceeded your current quota", code="insufficient_quota")),
        Fail(429, error("Limit reached", code="project_spend_limit_exceeded")),
        Fail(400, error("Your credit balance is too low", type="invalid_request_error")),
        Fail(400, error("You have reached your specified workspace API usage limits")),
        Fail(429, gemini("GenerateRequestsPerDayPerProjectPerModel")),
        Fail(429, {"error": "you have reached your weekly usage limit"}),
        Fail(402, error("Insufficient Balance")),
        Fail(400, {"error": "Недостаточно средств"}),
    ],
)
def test_no_credit_is_lasting_whatever_its_status(provider, reply):
    found = failure(provider, reply)

    assert found.fault is Fault.PERMANENT
    assert found.remedy.startswith("Add credit")


@pytest.mark.parametrize(
    "reply",
    [
        Fail(400, error("Too long", code="context_length_exceeded")),
        Fail(400, error("prompt is too long: 210000 tokens > 200000 maximum")),
        Fail(400, [error("The input token count (9) exceeds the maximum number of tokens allowed (8).")]),
        Fail(400, {"object": "error", "message": "This model's maximum context length is 8192 tokens."}),
        Fail(400, error("Please reduce the length of the messages or completion.")),
        Fail(400, error("Too long", type="exceed_context_size_error")),
        Fail(500, error("Context size has been exceeded.")),
        Fail(400, {"error": "the prompt is longer than the context length"}),
        Fail(400, {"error": "the input length exceeds the context length"}),
        Fail(400, error("This model's maximum prompt length is 4096 but the request contains 9000 tokens.")),
        Fail(400, error("The input (9000 tokens) is longer than the model's context length (4096 tokens).")),
        Fail(400, error("Input length 9000 exceeds the maximum allowed input length of 4096 tokens.")),
        Fail(400, {"code": "1261", "message": "Prompt too long"}),
        Fail(400, {"message": "Input is too long for requested model."}),
        Fail(400, error("prompt token count of 9000 exceeds the limit of 4096")),
        Fail(400, error("Range of input length should be [1, 4096]")),
        Fail(400, error("Your request exceeded model token limit: 4096")),
        Fail(400, error("input length and `max_tokens` exceed context limit: 9000 + 500 > 4096")),
        Fail(429, error("Request too large on tokens per min. The input or output tokens must be reduced")),
        Fail(413, error("Request too large", code="rate_limit_exceeded")),
        Fail(429, headers={"x-ratelimit-limit-tokens-minute": 500, "x-ratelimit-remaining-tokens-minute": 500}),
    ],
)
def test_an_overflow_is_known_in_each_providers_words(provider, reply):
    assert failure(provider, reply).fault is Fault.OVERFLOW


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        (Fail(429, headers={"retry-after-ms": 1500, "retry-after": 2}), 1.5),
        (Fail(429, gemini("GenerateRequestsPerMinutePerProjectPerModel")), 45.8),
        (Fail(402, error("In-flight budget"), {"Retry-After": 3}), 3),
        (Fail(503, headers={"Retry-After": "soon"}), None),
        (Fail(529, error("Overloaded", type="overloaded_error")), None),
        (Fail(498), None),
    ],
)
def test_a_passing_fault_carries_the_wait_that_was_asked_for(provider, reply, seconds):
    found = failure(provider, reply)

    assert (found.fault, found.retry_after) == (Fault.TRANSIENT, seconds)


def test_retry_after_may_be_a_date(provider):
    then = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)

    assert 3000 < failure(provider, Fail(429, headers={"Retry-After": then})).retry_after <= 3600


@pytest.mark.parametrize(
    ("reply", "words", "remedy"),
    [
        (Fail(400, [error("API key not valid", details=[{"reason": "API_KEY_INVALID"}])]), "API key not valid", "key"),
        (Fail(400, [error("Please pass a valid API key")]), "Please pass a valid API key", "key"),
        (Fail(404, {"error": "model 'x' not found"}), "model 'x' not found", "model's name"),
        (Fail(403, error("Upstream error", metadata={"raw": "Flagged"})), "Upstream error: Flagged", "another model"),
        (Fail(400, ""), "no reason given", "another model"),
    ],
)
def test_a_lasting_fault_has_the_providers_words_and_a_remedy(provider, reply, words, remedy):
    found = failure(provider, reply)

    assert (found.fault, found.message) == (Fault.PERMANENT, f"lab said (HTTP {reply.status}): {words}.")
    assert remedy in found.remedy


def test_a_bad_tool_call_at_groq_is_passing_whatever_the_model_wrote(provider):
    wrote = "<function=read_file>The prompt is too long, and tools are not supported"
    found = failure(provider, Fail(400, error("Failed to call", code="tool_use_failed", failed_generation=wrote)))

    assert (found.fault, found.usage.output_tokens > 20) == (Fault.TRANSIENT, True)


def test_a_key_that_needs_a_workspace_is_told_how_to_name_one(provider):
    assert "--header" in failure(provider, Fail(400, error("anthropic-workspace-id is required"))).remedy
