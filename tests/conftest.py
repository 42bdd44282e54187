import asyncio
import json
import shutil
import threading
from contextlib import suppress

import pytest
from django.test import Client
from hypothesis import settings

from meetingroom.accounts.actions import add_user
from meetingroom.accounts.tokens import create_token
from personas.models import Provider
from personas.providers import catalog
from personas.registry import load_builtin_personas
from rooms.engine.sweep import run_engine
from rooms.registry import load_builtin_scenarios
from tests.installation import PASSWORD, Installation
from tests.rest import Rest
from tests.scripted import ScriptedProvider

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

TEAM = {"ada": "admin", "mel": "member", "max": "member", "vic": "viewer"}


@pytest.fixture(scope="session")
def _provider():
    provider = ScriptedProvider()
    yield provider
    provider.close()


@pytest.fixture
def provider(_provider):
    _provider.reset()
    catalog.forget()
    return _provider


# In this process: a real database, and the engine on a thread of its own.


@pytest.fixture
def registries(transactional_db):
    load_builtin_personas()
    load_builtin_scenarios()


@pytest.fixture
def lab(registries, provider):
    return Provider.objects.create(name="lab", base_url=provider.url)


@pytest.fixture
def team(registries):
    return {name: add_user(name=name, role=role, password=PASSWORD) for name, role in TEAM.items()}


@pytest.fixture
def api_of(team):
    def send(method, path, body, headers):
        data = "" if body is None else body if isinstance(body, str) else json.dumps(body)
        return Client().generic(method, path, data, "application/json", headers=headers)

    return lambda name: Rest(send, create_token(team[name]))


@pytest.fixture
def api(api_of, lab):
    return api_of("mel")


@pytest.fixture
def pages_of(team):
    def logged_in(name):
        client = Client()
        client.force_login(team[name])
        return client

    return logged_in


@pytest.fixture
def engine(transactional_db, monkeypatch):
    monkeypatch.setattr("rooms.actions.failures.BACKOFF_SECONDS", (0.01,) * 3)
    stopped = threading.Event()

    async def run():
        engine = asyncio.create_task(run_engine())
        await asyncio.to_thread(stopped.wait)
        engine.cancel()
        with suppress(asyncio.CancelledError):
            await engine

    thread = threading.Thread(target=asyncio.run, args=[run()])
    thread.start()
    yield
    stopped.set()
    thread.join()


# In processes of their own.


@pytest.fixture
def fresh(tmp_path):
    installation = Installation(tmp_path)
    yield installation
    installation.close()


@pytest.fixture(scope="session")
def _prepared(tmp_path_factory, _provider):
    installation = Installation(tmp_path_factory.mktemp("prepared"))
    installation.run("provider", "add", "lab", "--base-url", _provider.url)
    for name in ("ada", "mel"):
        installation.run("user", "add", name, "--role", TEAM[name], "--password-stdin", stdin=PASSWORD)
        installation.tokens[name] = installation.run("token", "create", name).stdout.strip()
    yield installation
    installation.close()


@pytest.fixture
def installed(fresh, _prepared, provider):
    """With the provider lab, the admin ada and the member mel."""
    shutil.copytree(_prepared.home, fresh.home)
    fresh.tokens = _prepared.tokens
    return fresh


@pytest.fixture
def server(installed):
    installed.serve(env={"MEETINGROOM_MODEL": "lab:alpha"})
    return installed
