import socket

import pytest

from personas.providers.errors import Fault
from personas.providers.types import Kind, Reasoning, Text
from tests.personas.providers.calling import KEY, call, failure
from tests.scripted import Fail, Gate, Raw, Say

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

    assert (error.fault, len(provider.calls)) == (Fault.PASSING, 1)
    assert words in error.message


def test_reasoning_that_uses_up_the_limit_is_paid_for_and_not_retried(provider, kind):
    error = failure(provider, Say(reasoning="Hmm.", end="length", usage=(100, 500)), kind=kind)

    assert (error.fault, error.usage.output_tokens) == (Fault.LASTING, 500)


def test_a_bad_key_gets_the_providers_words_without_the_key(provider, kind):
    refused = Fail(401, {"error": {"message": f"Incorrect API key provided: {KEY}"}})
    error = failure(provider, refused, kind=kind, key_variable="LAB_KEY")

    assert error.fault is Fault.LASTING
    assert str(error) == "lab said (HTTP 401): Incorrect API key provided: [the key]. Check the key in LAB_KEY."


def test_a_key_that_no_header_can_carry_is_not_repeated(provider, kind):
    error = failure(provider, kind=kind, api_key="sk-secret\u200b")

    assert (error.fault, provider.calls) == (Fault.LASTING, [])
    assert "secret" not in str(error)


def test_retry_after_is_passed_on(provider, kind):
    assert failure(provider, Fail(429, headers={"Retry-After": "7"}), kind=kind).retry_after == 7


def test_keep_alives_do_not_put_off_the_first_token_deadline(provider, kind):
    call(provider, kind=kind)  # an SDK's import counts toward the first call's deadline
    error = failure(provider, Say(Gate()), kind=kind, first_token_seconds=0.5)

    assert (error.fault, error.message) == (Fault.PASSING, "lab sent no token within 0.5 s.")
    assert provider.calls[-1].hung_up.wait(10)


def test_keep_alives_do_not_put_off_the_silence_deadline(provider, kind):
    assert "fell silent for 0.2 s" in failure(provider, Say("Well", Gate()), kind=kind, silence_seconds=0.2).message


def test_a_server_that_is_down_is_named(provider, kind):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        error = failure(provider, kind=kind, base_url=url)

    assert error.fault is Fault.PASSING
    assert url in error.remedy


def test_hangs_up_on_a_reply_that_loops_and_counts_what_it_wrote(provider, kind):
    completion = call(provider, Say("It is safe. ", *["The id is checked upstream. "] * 1000, Gate()), kind=kind)

    assert (completion.text, completion.looped) == ("It is safe. The id is checked upstream.", True)
    assert completion.truncated
    assert completion.usage.output_tokens > 400
