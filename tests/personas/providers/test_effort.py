import pytest

from personas.providers.errors import Fault
from personas.providers.types import Effort, Kind
from tests.personas.providers.calling import call, failure
from tests.scripted import Fail, Pause, Raw, events

FIELDS = ("reasoning_effort", "reasoning", "thinking", "output_config", "think", "chat_template_kwargs")
SUMMARISED = {"type": "adaptive", "display": "summarized"}
CLAUDE, RESPONSES, OLLAMA = ({"kind": kind} for kind in (Kind.ANTHROPIC, Kind.OPENAI_RESPONSES, Kind.OLLAMA))


def said(sent):
    return {name: sent.body[name] for name in FIELDS if name in sent.body}


def ask(provider, effort, **way):
    return call(provider, asked={"effort": effort and Effort(effort), "max_tokens": 32_000}, **way)


@pytest.mark.parametrize(
    ("way", "effort", "fields"),
    [
        *(({"kind": kind}, None, {}) for kind in Kind),
        ({}, "high", {"reasoning_effort": "high"}),
        ({}, "none", {"reasoning_effort": "none"}),
        ({"name": "openrouter"}, "low", {"reasoning": {"effort": "low"}}),
        ({"name": "deepseek"}, "none", {"thinking": {"type": "disabled"}}),
        ({"name": "deepseek"}, "high", {"thinking": {"type": "enabled"}, "reasoning_effort": "high"}),
        (RESPONSES, "medium", {"reasoning": {"effort": "medium", "summary": "auto"}}),
        (RESPONSES, "none", {"reasoning": {"effort": "none"}}),
        ({**RESPONSES, "model": "gpt-6.1-sol"}, None, {"reasoning": {"summary": "auto"}}),
        (CLAUDE, "high", {"thinking": SUMMARISED, "output_config": {"effort": "high"}}),
        (CLAUDE, "none", {"thinking": {"type": "disabled"}}),
        ({**CLAUDE, "model": "claude-sonnet-5-5"}, None, {"thinking": SUMMARISED}),
        ({**CLAUDE, "model": "claude-sonnet-4-6"}, None, {}),
        (OLLAMA, "low", {"think": "low"}),
        (OLLAMA, "none", {"think": False}),
    ],
)
def test_each_protocol_is_told_the_effort_in_its_own_words(provider, way, effort, fields):
    ask(provider, effort, **way)

    assert said(provider.calls[0]) == fields


@pytest.mark.parametrize(
    ("way", "effort", "complaint", "takes", "ran_with"),
    [
        ({}, "high", "Unrecognized request argument supplied: reasoning_effort", {}, None),
        ({}, "none", "'reasoning_effort' does not support 'none' with this model", {"reasoning_effort": "low"}, "low"),
        (RESPONSES, "low", "Unsupported parameter: 'reasoning.effort' is not supported with this model", {}, None),
        (RESPONSES, "low", "Be verified to generate reasoning summaries", {"reasoning": {"effort": "low"}}, "low"),
        (
            CLAUDE,
            "low",
            "adaptive thinking is not supported on this model",
            {"thinking": {"type": "enabled", "budget_tokens": 2048}},
            "low",
        ),
        (CLAUDE, "none", "thinking.type.disabled is not supported", {"thinking": {"type": "between_tools"}}, "none"),
        (
            CLAUDE,
            "none",
            "thinking cannot be turned off",
            {"thinking": {"type": "adaptive"}, "output_config": {"effort": "low"}},
            "low",
        ),
        (OLLAMA, "high", 'think value "high" is not supported for this model', {"think": True}, "high"),
        (OLLAMA, "high", '"alpha" does not support thinking', {}, None),
    ],
)
def test_a_refused_effort_becomes_the_nearest_that_the_model_takes(provider, way, effort, complaint, takes, ran_with):
    provider.script = lambda sent: said(sent) != takes and Fail(400, {"error": {"message": complaint}})
    assert ask(provider, effort, **way).dialect.effort == ran_with

    provider.calls.clear()
    ask(provider, effort, **way)
    assert len(provider.calls) == 1


def test_what_anthropics_list_says_of_thinking_spares_the_refusals(provider):
    def model(name, *types):
        known = {each: {"supported": each in types} for each in ("adaptive", "enabled", "disabled", "between_tools")}
        return {"id": name, "capabilities": {"thinking": {"supported": True, "types": known}}}

    provider.pages["/v1/models"] = {"data": [model("old", "enabled", "disabled"), model("always", "adaptive")]}
    ask(provider, "high", model="old", **CLAUDE)
    ask(provider, "none", model="always", **CLAUDE)

    assert [said(sent) for sent in provider.calls] == [
        {"thinking": {"type": "enabled", "budget_tokens": 20_000}},
        {"thinking": SUMMARISED, "output_config": {"effort": "low"}},
    ]


@pytest.mark.parametrize(("effort", "thinks"), [("none", False), ("low", True)])
def test_llama_cpp_is_told_through_its_template(provider, effort, thinks):
    provider.pages["/v1/models"] = {"data": [{"id": "alpha", "owned_by": "llamacpp"}]}
    ask(provider, effort)

    assert said(provider.calls[0])["chat_template_kwargs"] == {"enable_thinking": thinks}


def test_a_models_name_in_a_complaint_teaches_nothing(provider):
    failure(provider, Fail(400, {"error": "kimi-k2-thinking is not supported just now"}), asked={"effort": Effort.HIGH})
    provider.queue = [Fail(400, {"error": "max_tokens exceeds the maximum for qwen3-235b-a22b-2507"})]
    ask(provider, "high")

    assert [(call.body["reasoning_effort"], call.limit) for call in provider.calls[1:]] == [
        ("high", 32_000),
        ("high", 16_000),
    ]


@pytest.mark.parametrize(("seconds", "fault", "counted"), [(0.1, Fault.SILENCE, 500), (60, Fault.TRANSIENT, None)])
def test_a_late_error_may_have_cut_hidden_reasoning_off(provider, monkeypatch, seconds, fault, counted):
    monkeypatch.setattr("personas.providers.reply.SECONDS_TO_REFUSE", seconds)
    error = failure(provider, Raw(Pause(0.2), events({"error": {"code": 502, "message": "Upstream idle timeout"}})))

    assert (error.fault, error.usage and error.usage.output_tokens) == (fault, counted)
