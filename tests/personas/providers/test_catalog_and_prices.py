import asyncio
import re
from decimal import Decimal
from pathlib import Path

import genai_prices
import pytest

from meetingroom.lib.errors import Invalid
from personas.providers import catalog, presets
from personas.providers.pricing import bundled_window, list_price, priced
from personas.providers.types import Kind, ModelInfo, Price, Usage
from tests.personas.providers.calling import call, delta, endpoint
from tests.scripted import Fail, Raw, Say, events

LISTED = {"data": [{"id": "alpha", "pricing": {"prompt": "0.000002", "completion": "0.00001"}}]}


def billed(cost):
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "cost": cost}
    return Raw(events(delta("stop", content="Yes"), {"usage": usage}))


def test_the_admins_price_beats_the_providers(provider):
    prices = {"alpha": Price(Decimal(10), Decimal(50), Decimal(1))}

    assert call(provider, billed(0.5), name="openrouter", prices=prices).usage.usd == Decimal("0.002")
    assert call(provider, Say("Yes", cached=90), prices=prices).usage.usd == Decimal("0.00119")


def test_a_reported_cost_beats_a_listed_price(provider):
    provider.pages["/v1/models"] = LISTED

    assert call(provider, billed(0.5), name="openrouter").usage.usd == Decimal("0.5")
    assert call(provider, billed(None), name="openrouter").usage.usd == Decimal("0.0004")


def test_roubles_are_not_taken_for_dollars(provider):
    provider.pages["/v1/models"] = LISTED

    assert call(provider, billed(0.5), name="routerai").usage.usd is None


@pytest.mark.parametrize(("model", "usd"), [("alpha", 0), ("alpha-cloud", None)])
def test_only_ollamas_local_models_are_free(provider, model, usd):
    assert call(provider, kind=Kind.OLLAMA, model=model).usage.usd == usd


def test_bundled_data_prices_the_maker_and_not_a_reseller():
    usage, model = Usage(1_000_000, 1_000_000), ModelInfo("gpt-4o-mini")

    assert priced(usage, presets.preset("openai", {}), model).usd == Decimal("0.75")
    assert bundled_window(presets.preset("openai", {}), model.name) == 128_000
    assert bundled_window(presets.preset("gemini", {}), "models/gemini-2.5-flash") > 1_000_000
    assert priced(usage, presets.preset("routerai", {}), model).usd is None


@pytest.mark.parametrize(
    ("options", "pages", "window"),
    [
        ({}, {}, None),
        ({}, {"/v1/models": {"data": [{"id": "alpha", "max_model_len": 4096}]}}, 4096),
        ({"context": 2000}, {"/v1/models": {"data": [{"id": "alpha", "context_length": 4096}]}}, 2000),
        ({"kind": Kind.ANTHROPIC}, {"/v1/models": {"data": [{"id": "alpha-20260101", "max_input_tokens": 9}]}}, 9),
        ({"kind": Kind.OLLAMA}, {}, 16_384),
        ({"kind": Kind.OLLAMA}, {"/api/show": {"parameters": 'stop "x"\nnum_ctx     65536'}}, 65_536),
        (
            {},
            {
                "/v1/models": {"data": [{"id": "alpha", "owned_by": "llamacpp", "meta": {"n_ctx_train": 8192}}]},
                "/props": {"default_generation_settings": {"n_ctx": 2048}},
            },
            2048,
        ),
    ],
)
def test_finds_the_window(provider, options, pages, window):
    provider.pages |= pages

    assert asyncio.run(catalog.describe(endpoint(provider, **options), "alpha")).window == window


@pytest.mark.parametrize("kind", Kind)
def test_an_unknown_model_is_refused_until_the_provider_lists_it(provider, kind):
    with pytest.raises(Invalid, match=r"Unknown model 'lab:delta'\. Choose from: lab:alpha"):
        asyncio.run(catalog.check_model(endpoint(provider, kind), "delta"))
    provider.pages |= {"/v1/models": {"data": [{"id": "delta"}]}, "/api/tags": {"models": [{"name": "delta:latest"}]}}
    asyncio.run(catalog.check_model(endpoint(provider, kind), "delta"))


@pytest.mark.parametrize("page", [Fail(404), Fail(401), Fail(200, "<html>"), {"data": []}, {"data": [None, {}]}, 7])
def test_a_provider_with_no_list_may_be_asked_for_any_model(provider, page):
    provider.pages["/v1/models"] = page
    asyncio.run(catalog.check_model(endpoint(provider), "delta"))

    assert call(provider, "Yes", model="delta").text == "Yes"


def test_presets_are_configured_by_their_keys():
    found = presets.configured({"DEEPSEEK_API_KEY": " sk-1\n", "OPENAI_API_KEY": ""})

    assert [(each.name, each.api_key) for each in found] == [("deepseek", "sk-1")]


def test_a_gateways_key_goes_to_that_gateway():
    preset = presets.preset("openai", {"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": "http://gateway.test/v1"})

    assert (preset.base_url, preset.kind) == ("http://gateway.test/v1", Kind.OPENAI_COMPATIBLE)


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://localhost:11434"),
        ("0.0.0.0", "http://localhost:11434"),
        ("0.0.0.0:9", "http://localhost:9"),
        ("gpu.test", "http://gpu.test:11434"),
        ("::", "http://localhost:11434"),
        ('"::1"', "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("https://gpu.test", "https://gpu.test"),
    ],
)
def test_ollama_is_found_where_its_own_client_finds_it(host, url):
    assert presets.preset("ollama", {"OLLAMA_HOST": host}).base_url == url


def test_sessions_that_start_together_fetch_the_list_once(provider):
    async def describe_many():
        return await asyncio.gather(*(catalog.describe(endpoint(provider), "alpha") for _ in range(20)))

    provider.pages["/v1/models"] = {"data": [{"id": "alpha", "context_length": 9000}]}

    assert {info.window for info in asyncio.run(describe_many())} == {9000}
    assert provider.fetched == ["/v1/models"]


def test_a_call_is_quoted_at_the_dearest_that_its_prompt_can_be():
    openai, model = presets.preset("openai", {}), ModelInfo("gpt-6.1-sol")
    short, long = (list_price(openai, model, tokens) for tokens in (1000, 500_000))

    assert short.input < short.dearest_input < long.input
    assert short.output < long.output


@pytest.mark.parametrize(
    ("model", "owner", "window"),
    [
        ("claude-sonnet-5-5", "gateway", 1_000_000),
        ("bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0", "gateway", 200_000),
        ("prod-GPT-5.4-mini-eastus", "system", 400_000),
        ("claude-of-the-future", "gateway", 200_000),
        ("our-chat", "system", None),
        ("gpt-oss:20b", "library", None),  # Ollama loads it with a small one
    ],
)
def test_behind_a_gateway_the_window_goes_by_the_name_and_the_price_does_not(provider, model, owner, window):
    provider.pages["/v1/models"] = {"data": [{"id": model, "owned_by": owner}]}
    info = asyncio.run(catalog.describe(endpoint(provider), model))

    assert (info.window, list_price(endpoint(provider), info)) == (window, None)


@pytest.mark.parametrize(("model", "window"), [("openai/gpt-oss-20b", 12_288), ("asleep", 4096)])
def test_lm_studio_is_asked_for_the_window_that_it_loaded_a_model_with(provider, model, window):
    loaded = [{"id": "openai/gpt-oss-20b", "config": {"context_length": 12_288}}]
    provider.pages["/v1/models"] = {"data": [{"id": model, "owned_by": "organization_owner"}]}
    provider.pages["/api/v1/models"] = {
        "models": [
            {"key": "openai/gpt-oss-20b", "loaded_instances": loaded, "max_context_length": 131_072},
            {"key": "asleep", "loaded_instances": [], "max_context_length": 131_072},
        ]
    }

    assert asyncio.run(catalog.describe(endpoint(provider), model)).window == window


def test_the_makers_variables_for_headers_reach_its_preset_alone():
    environment = {"ANTHROPIC_WORKSPACE_ID": "wrkspc_1", "ANTHROPIC_CUSTOM_HEADERS": "X-Team: a: b"}

    assert presets.preset("anthropic", environment).headers == {"anthropic-workspace-id": "wrkspc_1", "X-Team": "a: b"}
    assert presets.preset("openai", environment).headers == {}


def test_every_hosted_model_in_the_docs_is_on_the_bundled_price_list():
    root = Path(__file__).parents[3]
    text = "".join(path.read_text() for path in [root / "README.md", *root.glob("docs/*/*.md")])
    named = set(re.findall(r"\b(openai|anthropic|gemini|deepseek|openrouter):([\w./-]*\w)", text))

    assert 0 < len(named) <= 3
    for name, model in named:
        listed = genai_prices.calc_price(
            genai_prices.Usage(), model, provider_api_url=presets.preset(name, {}).base_url
        )
        assert (listed.model.id, bool(listed.model.deprecated)) == (model, False)
