import asyncio
import socket
from decimal import Decimal

import pytest

from personas.providers.client import Client
from personas.providers.errors import Fault
from personas.providers.types import ChatRequest, Kind, ModelInfo, Price, Reasoning, Text
from tests.personas.providers.calling import CHAT, KEY, call, endpoint, failure
from tests.scripted import Fail, Gate, Pause, Raw, Say

pytestmark = pytest.mark.parametrize("kind", Kind)


def test_streams_text_with_reasoning_and_usage_apart(provider, kind):
    deltas, first_word_seen = [], Gate()

    def receive(delta):
        deltas.append(delta)
        if delta == Text("Use "):
            first_word_seen.open()

    reply = Say("Use ", first_word_seen, "tabs 制表符 🙂", reasoning="Hmm.")
    completion = call(provider, reply, kind=kind, on_delta=receive)

    assert (completion.text, completion.reasoning, completion.truncated) == ("Use tabs 制表符 🙂", "Hmm.", False)
    assert [each for each in deltas if each.text] == [Reasoning("Hmm."), Text("Use "), Text("tabs 制表符 🙂")]
    assert (completion.usage.input_tokens, completion.usage.output_tokens) == (100, 20)
    assert not completion.usage.estimated


def test_sends_the_chat_and_the_key_and_no_sampling_settings(provider, kind):
    call(provider, kind=kind)

    (sent,) = provider.calls
    assert sent.chat == [("system", "Be brief."), ("user", "First"), ("assistant", "Second"), ("user", "Third")]
    assert sent.headers.get_all("Authorization") == [f"Bearer {KEY}"]
    assert not {"temperature", "top_p", "tools", "metadata", "user"} & sent.body.keys()


def test_sends_nothing_from_the_environment_to_someone_elses_server(provider, kind, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "private")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Gateway: private")
    call(provider, kind=kind, api_key="")

    assert "private" not in str(provider.calls[0].headers)
    assert "Authorization" not in provider.calls[0].headers


def test_reaches_a_local_server_past_a_proxy(provider, kind, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", provider.root)
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.delenv("no_proxy", raising=False)
    call(provider, kind=kind)

    assert provider.calls[0].path.startswith("/")  # a proxy is sent the whole address


def test_says_when_the_output_limit_ended_the_reply(provider, kind):
    assert call(provider, Say("Use ta", end="length"), kind=kind).truncated


def test_estimates_usage_that_is_not_reported(provider, kind):
    usage = call(provider, Say("x" * 300, usage=None), kind=kind).usage

    assert (usage.output_tokens, usage.estimated) == (101, True)


def test_joins_a_surrogate_pair_and_drops_what_cannot_be_stored(provider, kind):
    assert call(provider, Say("a\ud83d", "\ude42b\0", "\udc00c"), kind=kind).text == "a🙂b\ufffdc"


def test_stops_reading_at_the_longest_message(provider, kind):
    completion = call(provider, Say(*["word " * 2000] * 6, Gate()), kind=kind)

    assert (len(completion.text), completion.truncated) == (49_999, True)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Say(), "no text"),
        (Say(" \n"), "no text"),
        (Say("Half a", end=None), "broke off"),
        (Say("Half a", end="error"), "The upstream is overloaded"),
        (Raw(cut=True), "connection to lab failed"),
        (Fail(503, "<html><style>p{}</style><h1>Service</h1><p>Unavailable</p></html>"), "Service Unavailable"),
    ],
)
def test_a_broken_reply_is_a_passing_fault_after_one_try(provider, kind, reply, words):
    error = failure(provider, reply, kind=kind)

    assert (error.fault, len(provider.calls)) == (Fault.TRANSIENT, 1)
    assert words in error.message


def test_reasoning_that_uses_up_the_limit_is_paid_for(provider, kind):
    error = failure(provider, Say(reasoning="Hmm.", end="length", usage=(100, 500)), kind=kind)

    assert (error.fault, error.usage.output_tokens) == (Fault.NO_ROOM, 500)


def test_a_bad_key_gets_the_providers_words_without_the_key(provider, kind):
    refused = Fail(401, {"error": {"message": f"Incorrect API key provided: {KEY}"}})
    error = failure(provider, refused, kind=kind, key_variable="LAB_KEY")

    assert error.fault is Fault.PERMANENT
    assert str(error) == "lab said (HTTP 401): Incorrect API key provided: [the key]. Check the key in LAB_KEY."


def test_a_key_that_no_header_can_carry_is_not_repeated(provider, kind):
    error = failure(provider, kind=kind, api_key="sk-secret\u200b")

    assert (error.fault, provider.calls) == (Fault.PERMANENT, [])
    assert "secret" not in str(error)


def test_retry_after_is_passed_on(provider, kind):
    assert failure(provider, Fail(429, headers={"Retry-After": "7"}), kind=kind).retry_after == 7


def test_keep_alives_do_not_put_off_the_first_token_deadline(provider, kind):
    call(provider, kind=kind)  # an SDK's import counts toward the first call's deadline
    error = failure(provider, Say(Gate()), kind=kind, first_token_seconds=0.5)

    assert (error.fault, error.message) == (Fault.SILENCE, "lab sent no token within 0.5 s.")
    assert provider.calls[-1].hung_up.wait(10)


def test_keep_alives_do_not_put_off_the_silence_deadline(provider, kind):
    assert "fell silent for 0.2 s" in failure(provider, Say("Well", Gate()), kind=kind, silence_seconds=0.2).message


def test_a_server_that_is_down_is_named(provider, kind):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        error = failure(provider, kind=kind, base_url=url)

    assert error.fault is Fault.TRANSIENT
    assert url in error.remedy


def test_hangs_up_on_a_reply_that_loops_and_counts_what_it_wrote(provider, kind):
    completion = call(provider, Say("It is safe. ", *["The id is checked upstream. "] * 1000, Gate()), kind=kind)

    assert (completion.text, completion.looped) == ("It is safe. The id is checked upstream.", True)
    assert completion.truncated
    assert completion.usage.output_tokens > 400


def test_further_headers_go_with_calls_and_with_the_list_and_are_never_repeated(provider, kind):
    refused = Fail(400, {"error": {"message": "No workspace wrkspc_01abc for Basic c2VjcmV0, or c2VjcmV0"}})
    headers = {"anthropic-workspace-id": "wrkspc_01abc", "authorization": "Basic c2VjcmV0"}
    error = failure(provider, refused, kind=kind, headers=headers)

    for sent in (provider.calls[0].headers, *provider.fetched_with):
        assert (sent["anthropic-workspace-id"], sent.get_all("Authorization")) == ("wrkspc_01abc", ["Basic c2VjcmV0"])
    assert provider.fetched_with
    assert not any(secret in str(error) for secret in ("wrkspc", "c2VjcmV0"))


def test_an_open_block_of_reasoning_outlasts_the_silence_deadline_but_not_its_own(provider, kind):
    patience = {"kind": kind, "silence_seconds": 0.2}

    assert call(provider, Say(Pause(0.6), "Tabs.", reasoning="Hmm."), **patience).text == "Tabs."
    error = failure(provider, Say(Gate(), reasoning="Hmm."), thinking_seconds=0.4, **patience)
    assert (error.fault, error.message) == (Fault.SILENCE, "lab thought in silence for 0.4 s.")


def test_a_model_that_is_known_to_reason_may_do_so_before_any_token(provider, kind):
    reply = call(provider, Say(Pause(0.5), "Tabs."), kind=kind, first_token_seconds=0.1, asked={"reasons": True})

    assert reply.text == "Tabs."


@pytest.mark.parametrize("reply", [Say("Half a", end=None), Say("Half a", Gate()), Raw(cut=True), Fail(504)])
def test_a_call_that_may_still_be_running_is_counted_at_its_whole_limit(provider, kind, reply):
    prices = {"alpha": Price(Decimal(0), Decimal(40))}
    usage = failure(provider, reply, kind=kind, silence_seconds=0.2, prices=prices).usage

    assert (usage.output_tokens, usage.usd, usage.estimated) == (500, Decimal("0.02"), True)


@pytest.mark.parametrize("status", [400, 401, 402, 429, 503])
def test_a_call_that_was_turned_away_costs_nothing(provider, kind, status):
    assert failure(provider, Fail(status), kind=kind).usage is None


@pytest.mark.parametrize(
    ("complaint", "limit"),
    [
        ("max_tokens is too large: 500. This model supports at most 300 completion tokens.", 300),
        ("max_tokens: 500 > 384, which is the maximum allowed number of output tokens for claude-x-20250514", 384),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 320]", 320),
        ("`max_output_tokens` is above the maximum", 256),
    ],
)
def test_a_limit_that_is_too_high_is_lowered_and_never_dropped(provider, kind, complaint, limit):
    provider.script = lambda sent: sent.limit > limit and Fail(400, {"error": {"message": complaint}})
    call(provider, kind=kind)
    call(provider, kind=kind)

    assert [sent.limit for sent in provider.calls] == [500, limit, limit]


@pytest.mark.parametrize("status", [400, 402, 429])
def test_a_complaint_about_money_teaches_nothing_though_it_names_the_limit(provider, kind, status):
    words = "Insufficient credits, or fewer max_tokens. You requested up to 500 tokens, but the maximum is 300."
    error = failure(provider, Fail(status, {"error": {"message": words}}), kind=kind)
    call(provider, kind=kind)

    assert (error.fault, words in error.message) == (Fault.PERMANENT, True)
    assert [sent.limit for sent in provider.calls] == [500, 500]


def test_no_connection_is_used_twice(provider, kind):
    async def twice():
        async with Client() as client:
            for _ in range(2):
                request = ChatRequest("alpha", "Be brief.", CHAT, 500, 8000)
                await client.complete(endpoint(provider, kind), ModelInfo("alpha"), request, print)

    asyncio.run(twice())
    assert provider.calls[0].port != provider.calls[1].port


def dripping(words):
    return Say(*[piece for number in range(100) for piece in (f"{words}{number % 7}", Pause(0.1))])


def test_a_reply_that_drips_is_given_up_though_it_is_never_silent(provider, kind, monkeypatch):
    monkeypatch.setattr("personas.providers.deadlines.LEAST_RATE", 100)
    error = failure(provider, dripping(""), kind=kind, silence_seconds=2)

    assert (error.fault, error.message) == (Fault.SILENCE, "lab sent its reply too slowly.")


def test_a_call_has_a_total_deadline(provider, kind):
    assert "within 0.5 s" in failure(provider, dripping("many words "), kind=kind, total_seconds=0.5).message
