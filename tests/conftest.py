import asyncio
import json
import queue
import shutil
import threading
from contextlib import closing, contextmanager, suppress

import httpx
import pytest
from django.conf import settings as django_settings
from django.contrib.contenttypes.management import create_contenttypes
from django.contrib.contenttypes.models import ContentType
from django.db.models.signals import post_migrate
from django.test import Client
from hypothesis import settings

from artifacts.runner import JobRunner
from meetingroom.accounts.actions import add_user
from meetingroom.accounts.tokens import create_token
from personas.models import Persona, Provider
from personas.providers import catalog
from personas.registry import load_installed_personas
from rooms.engine.sweep import Engine
from rooms.mcp.loopback import mcp_on_loopback
from rooms.models import Scenario
from rooms.planning.scenarios import load_installed_scenarios
from tests.agents import Mcp
from tests.identity_provider import IdentityProvider
from tests.installation import PASSWORD, Installation
from tests.receiver import Receiver
from tests.rest import Rest
from tests.scripted import ScriptedProvider
from tests.servers import PostgreSQL, Redis

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

TEAM = {"ada": "admin", "mel": "member", "max": "member", "vic": "viewer"}


def pytest_addoption(parser):
    parser.addoption(
        "--faults", type=int, default=1, metavar="N", help="Runs the fault suite and the fuzzers with N seeds."
    )
    parser.addoption("--long", action="store_true", help="Also runs the costly tests, as CI does.")
    parser.addoption("--clis", metavar="PATH", help="A PATH with the real CLIs on it. `make test-clis` sets it.")


def pytest_generate_tests(metafunc):
    if "fault_seed" in metafunc.fixturenames:
        metafunc.parametrize("fault_seed", range(metafunc.config.getoption("faults")))


def pytest_collection_modifyitems(config, items):
    """With TEST_MODE=cluster, the tests of the database or of a server run on PostgreSQL, Redis and a worker."""
    if django_settings.TESTS_IN_CLUSTER:
        items[:] = [
            item
            for item in items
            if {"transactional_db", "db", "server"} & set(item.fixturenames) and not item.get_closest_marker("embedded")
        ]
    if not config.getoption("clis"):
        items[:] = [item for item in items if "real_clis" not in item.fixturenames]
    if not config.getoption("long"):
        config.hook.pytest_deselected(items=[item for item in items if is_long(item)])
        items[:] = [item for item in items if not is_long(item)]


def is_long(item):
    return item.get_closest_marker("long") or (django_settings.TESTS_IN_CLUSTER and "chromium" in item.fixturenames)


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSQL(django_settings.DATABASES["default"].get("PORT")) as service:
        yield service


@pytest.fixture
def redis():
    with Redis() as service:
        yield service


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if django_settings.TESTS_IN_CLUSTER:
        request.getfixturevalue("postgresql")


@pytest.fixture(scope="session")
def django_db_keepdb():
    return True  # it goes with its scratch folder, and the engine's threads still hold connections to it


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


@pytest.fixture
def receiver():
    with closing(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def identity_provider():
    with IdentityProvider() as server:
        yield server
        server.shutdown()


# In this process: a real database, and the engine on a thread of its own.


@pytest.fixture(scope="session")
def _shipped(django_db_setup):
    """Most of a small test's time would go into reading the built-in files, and into what follows each flush."""
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)
    return {}


@pytest.fixture
def registries(transactional_db, _shipped):
    ContentType.objects.clear_cache()
    if _shipped:
        for model, rows in _shipped.items():
            model.objects.bulk_create(model(**row) for row in rows)
    else:
        load_installed_personas()
        load_installed_scenarios()
        _shipped |= {model: [row | {"id": None} for row in model.objects.values()] for model in (Persona, Scenario)}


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
    with on_a_thread(Engine().run):
        yield


@pytest.fixture
def bus(transactional_db):
    """The engine and MCP on one loop, as in a server. Gives a client for a token, or for a seat that has one."""
    addresses = queue.Queue()

    async def run():
        async with mcp_on_loopback() as url:
            addresses.put(url)
            await Engine().run()

    with on_a_thread(run), httpx.Client(timeout=60, trust_env=False) as http:
        url = addresses.get(timeout=30)
        yield lambda holder: Mcp(http, url, holder if isinstance(holder, str) else holder["token"])


@pytest.fixture
def job_runner(engine, monkeypatch):
    monkeypatch.setattr("artifacts.runner.SWEEP_SECONDS", 0.05)
    monkeypatch.setattr("artifacts.runner.REST_SECONDS", 0.01)
    monkeypatch.setattr("artifacts.extraction.run.BACKOFF_SECONDS", (0.01,) * 2)
    monkeypatch.setattr("artifacts.delivery.actions.BACKOFF_SECONDS", (0.01,) * 3)
    with on_a_thread(JobRunner().run):
        yield


@contextmanager
def on_a_thread(job):
    stopped = threading.Event()

    async def run():
        running = asyncio.create_task(job())
        await asyncio.to_thread(stopped.wait)
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running

    thread = threading.Thread(target=asyncio.run, args=[run()])
    thread.start()
    yield
    stopped.set()
    thread.join()


# In processes of their own.


@pytest.fixture
def fresh(tmp_path):
    installation = Installation(tmp_path, forks_nodes=True)
    yield installation
    installation.close()


def prepared(installation, provider_url):
    """With the provider lab, the admin ada and the member mel."""
    installation.run("provider", "add", "lab", "--base-url", provider_url)
    for name in ("ada", "mel"):
        installation.run("user", "add", name, "--role", TEAM[name], "--password-stdin", stdin=PASSWORD)
        installation.tokens[name] = installation.run("token", "create", name).stdout.strip()
    installation.close()
    return installation


@pytest.fixture(scope="session")
def _prepared(tmp_path_factory, _provider):
    return prepared(Installation(tmp_path_factory.mktemp("prepared")), _provider.url)


@pytest.fixture(scope="session")
def _prepared_on_postgresql(tmp_path_factory, _provider, postgresql):
    installation = Installation(tmp_path_factory.mktemp("prepared"))
    installation.use(database=postgresql.new_database())
    return prepared(installation, _provider.url)


@pytest.fixture
def clustered(redis, fresh, _prepared_on_postgresql, postgresql, provider):
    """As `installed`, on PostgreSQL and Redis."""
    template = _prepared_on_postgresql.environment["MEETINGROOM_DATABASE_URL"].rpartition("/")[2]
    shutil.copytree(_prepared_on_postgresql.home, fresh.home)
    fresh.tokens = _prepared_on_postgresql.tokens
    fresh.use(database=postgresql.new_database(f"TEMPLATE {template}"), redis=redis.url)
    return fresh


@pytest.fixture
def installed(request, provider):
    if django_settings.TESTS_IN_CLUSTER:
        return request.getfixturevalue("clustered")
    original, fresh = request.getfixturevalue("_prepared"), request.getfixturevalue("fresh")
    shutil.copytree(original.home, fresh.home)
    fresh.tokens = original.tokens
    return fresh


@pytest.fixture
def server(installed):
    worker = installed.start("worker") if django_settings.TESTS_IN_CLUSTER else None
    installed.serve(env={"MEETINGROOM_MODEL": "lab:alpha"})
    if worker:
        worker.ready()
    return installed
