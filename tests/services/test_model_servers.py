"""Real servers, with a real model that is just large enough to write sentences."""

import asyncio
import json
import subprocess

import pytest

from personas.providers import catalog
from personas.providers.client import Client
from personas.providers.errors import Fault, ProviderError
from personas.providers.types import ChatMessage, ChatRequest, Endpoint, Kind

WINDOW = 1024


@pytest.fixture
def ollama(launch, tiny_gguf, tmp_path):
    url = launch("ollama", "serve", health="/", OLLAMA_HOST="127.0.0.1:{port}", OLLAMA_NO_CLOUD="1")
    (tmp_path / "Modelfile").write_text(
        f'FROM {tiny_gguf}\nPARAMETER num_ctx {WINDOW}\nPARAMETER num_thread 1\nPARAMETER stop ". "\n'
    )
    subprocess.run(
        ["env", f"OLLAMA_HOST={url}", f"HOME={tmp_path}", "ollama", "create", "smol"], cwd=tmp_path, check=True
    )
    return Endpoint("real", Kind.OLLAMA, url)


@pytest.fixture
def llama_server(launch, tiny_gguf):
    options = [
        "--alias",
        "smol",
        "--port",
        "{port}",
        "--ctx-size",
        WINDOW,
        "--parallel",
        1,
        "--threads",
        1,
        "--offline",
    ]
    url = launch("llama-server", "--model", tiny_gguf, *options, health="/health")
    return Endpoint("real", Kind.OPENAI_COMPATIBLE, f"{url}/v1")


@pytest.fixture(params=["ollama", "llama_server"])
def endpoint(request):
    return request.getfixturevalue(request.param)


@pytest.mark.long
def test_a_debate_runs(fresh, endpoint):
    fresh.run("provider", "add", "real", "--base-url", endpoint.base_url, "--kind", endpoint.kind)
    debate = ("run", "debate", "Tabs or spaces?", "--rounds", "1", "--json", "--no-extract")
    session = json.loads(fresh.run(*debate, "--model", "real:smol", seconds=400).stdout)

    assert session["result"]
    assert (session["usage"]["usd"], session["usage"]["estimated"]) == (0, False)
    assert "Choose from: real:smol" in fresh.run(*debate, "--model", "real:other", status=2).stderr


def test_the_window_is_found_and_a_prompt_past_it_is_not_cut_silently(endpoint):
    async def overflow():
        model = await catalog.describe(endpoint, "smol")
        assert model.window == WINDOW
        chat = (ChatMessage("user", "word " * 2 * WINDOW), ChatMessage("assistant", "Yes."), ChatMessage("user", "Hi"))
        async with Client() as client:
            await client.complete(endpoint, model, ChatRequest("smol", "Be brief.", chat, 20, WINDOW), print)

    with pytest.raises(ProviderError) as raised:
        asyncio.run(overflow())
    assert raised.value.fault is Fault.OVERFLOW, raised.value


@pytest.mark.long
def test_the_provider_check_tells_what_a_real_server_can_do(fresh, endpoint):
    fresh.run("provider", "add", "real", "--base-url", endpoint.base_url, "--kind", endpoint.kind)
    report = json.loads(fresh.run("provider", "check", "real", "--json", status=1, seconds=400).stdout)
    found = {row["name"]: row for row in report["checks"]}

    assert [found[name]["status"] for name in ("key", "usage", "price", "tools")] == ["ok", "ok", "ok", "fail"]
    assert (found["window"]["detail"].startswith(f"{WINDOW:,} tokens"), report["usd"]) == (True, 0)
