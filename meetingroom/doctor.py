"""Checks each part that sessions depend on, and says how to mend it. It calls no model, so it costs nothing."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from django.conf import settings
from django.db import connection
from django.template.defaultfilters import pluralize
from django.utils import timezone

from artifacts.delivery.config import current_sinks
from artifacts.models import Delivery
from meetingroom.accounts.models import Installation
from meetingroom.accounts.second_factors import REMEDY, users_locked_out
from meetingroom.celery import app
from meetingroom.config import read_config
from meetingroom.home import prepare_home
from meetingroom.inventory import inventory
from meetingroom.lib.config_file import read_config_file
from meetingroom.lib.disk import ROOM_AGAIN, disk_full_reason
from meetingroom.lib.errors import Invalid
from meetingroom.lib.pubsub import check_redis
from meetingroom.lib.secrets import fingerprint
from personas import directory
from personas.models import Provider
from rooms.actions.leases import LEASE_TIME
from rooms.models import SearchEngine, Session
from rooms.tools.outside.client import NoAnswer, list_tools
from rooms.tools.outside.config import SERVERS
from rooms.tools.sandbox.config import SANDBOX
from rooms.tools.sandbox.proof import trials_of
from rooms.tools.search_engines import key_of

WORKER_REPLY_SECONDS = 2


@dataclass(frozen=True)
class Finding:
    grade: Literal["ok", "note", "fault"]
    part: str
    text: str
    remedy: str = ""


def examine() -> Iterator[Finding]:
    """Runs every check, and yields its findings."""
    yield (database := _database())
    installation = Installation.objects.first() if database.grade == "ok" else None
    if database.grade == "ok" and (cause := disk_full_reason(ROOM_AGAIN)):
        yield Finding("fault", "Disk", f"{cause}.", "Make room. Servers and workers then go on by themselves.")
    for path in read_config().make_home_private():
        yield Finding("note", "Files", f"Other users can read {path}.", "Have its owner run `chmod go=` on it.")
    if settings.REDIS_URL:
        yield (redis := _redis())
        if redis.grade == "ok":
            yield from _workers(installation, compare=database.grade == "ok")
    else:
        yield Finding("ok", "Workers", "None are needed: without MEETINGROOM_REDIS_URL, `serve` runs the sessions.")
    if database.grade == "ok":
        yield from _secret(installation)
        yield from _neglected_sessions()
        yield from _providers()
        yield from _sinks()
        yield from asyncio.run(_sandbox())
        yield from _search_engine()
        yield from _outside_servers()
        yield from _plugins()


def _database() -> Finding:
    on_postgresql = connection.vendor == "postgresql"
    try:
        prepare_home()
    except Invalid as error:
        remedy = "Check the folder's permissions and free space. If the file is damaged, restore a backup."
        if on_postgresql:
            remedy = "Start PostgreSQL, and check the host, the port, the password and that the database exists."
        return Finding("fault", "Database", str(error), remedy)
    version = ".".join(map(str, connection.get_database_version()))
    return Finding("ok", "Database", f"{connection.display_name} {version}, {connection.settings_dict['NAME']}.")


def _redis() -> Finding:
    try:
        check_redis()
    except Invalid as error:
        remedy = "Start Redis, and check the host, the port and the password."
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            remedy = "Use the host name in its certificate. For an authority of your own, add ?ssl_ca_certs=/its/ca.pem"
        return Finding("fault", "Redis", str(error), remedy)
    return Finding("ok", "Redis", "It answers.")


def _workers(installation: Installation | None, *, compare: bool) -> Iterator[Finding]:
    replies = app.control.broadcast("describe", reply=True, timeout=WORKER_REPLY_SECONDS) or []
    workers = {name: facts for reply in replies for name, facts in reply.items()}
    if not workers:
        remedy = "Start one with `meetingroom worker --beat`, with the same variables as here."
        yield Finding("fault", "Workers", "None answers, so no session will run.", remedy)
    for name, facts in sorted(workers.items()):
        if compare and facts["database"] != str(installation):
            remedy = "Give every node the same MEETINGROOM_DATABASE_URL, or on SQLite the same MEETINGROOM_HOME."
            yield Finding("fault", "Workers", f"{name} uses another database.", remedy)
        elif facts["secret"] != fingerprint():
            remedy = "Give every node the same MEETINGROOM_SECRET_KEY."
            yield Finding("fault", "Workers", f"{name} has another secret key.", remedy)
        else:
            yield Finding("ok", "Workers", f"{name} runs {facts['sessions']} session{pluralize(facts['sessions'])}.")
    if workers and not any(facts["beat"] for facts in workers.values()):
        yield Finding("note", "Workers", "None schedules the daily chores.", "Start one of them with --beat.")


def _secret(installation: Installation | None) -> Iterator[Finding]:
    if installation and installation.secret_fingerprint != fingerprint():
        text = "The node that started last has another secret key than this command."
        yield Finding("note", "Secret", text, "Give every node the same MEETINGROOM_SECRET_KEY, and restart one.")
    if names := ", ".join(users_locked_out()):
        yield Finding("fault", "Secret", f"The second factors of {names} were stored under another secret key.", REMEDY)


def _neglected_sessions() -> Iterator[Finding]:
    a_while_ago = timezone.now() - LEASE_TIME - timedelta(seconds=5)
    if count := Session.objects.filter(wake_at__lt=a_while_ago).exclude(lease_until__gt=a_while_ago).count():
        remedy = f"Start `meetingroom {'worker' if settings.REDIS_URL else 'serve'}`, or read its log if it is running."
        yield Finding("fault", "Sessions", f"Sessions that are due, but that no process runs: {count}.", remedy)


def _providers() -> Iterator[Finding]:
    without_a_list = set(Provider.objects.filter(check_models=False).values_list("name", flat=True))
    for listing in directory.ask_for_models(directory.providers_in_use()):
        if listing.problem:
            remedy = "Change it under Admin, Providers, or run its `meetingroom provider add` again with --replace."
            yield Finding(
                "note" if listing.provider in without_a_list else "fault", "Providers", listing.problem, remedy
            )
        else:
            count = len(listing.models)
            further = f"`meetingroom provider check {listing.provider}` tries one with real calls."
            yield Finding("ok", "Providers", f"{listing.provider} lists {count} model{pluralize(count)}.", further)
    model = directory.default_model()
    if model == directory.BUILT_IN:
        remedy = "Set a key such as OPENAI_API_KEY, or run `meetingroom provider add`."
        yield Finding(
            "note", "Providers", "Sessions run on the built-in model, which is only for a first look.", remedy
        )
    elif model:
        try:
            directory.check_model(model, user=None)
        except Invalid as error:
            yield Finding("fault", "Providers", f"MEETINGROOM_MODEL: {error}", "Set it to a model that exists.")


def _sinks() -> Iterator[Finding]:
    try:
        read_config_file()
    except Invalid as error:
        yield Finding("fault", "Sinks", str(error), "Mend the file. No server or worker starts with it.")
        return
    for key, sink in current_sinks().items():
        last = Delivery.objects.filter(sink=key).exclude(replies=[]).exclude(state=Delivery.State.CANCELLED).last()
        if last and not last.replies[-1]["ok"]:
            text = f"The last delivery to {sink} failed: {last.replies[-1]['text']}"
            yield Finding("note", "Sinks", text, "It can be sent again under Admin, Deliveries.")
        else:
            yield Finding("ok", "Sinks", f"{sink}, on {', '.join(sink.events) or 'no event'}.")


async def _sandbox() -> list[Finding]:
    if (sandbox := SANDBOX.current()) is None:
        return []
    return [
        Finding("ok" if trial.holds else "fault", "Sandbox", trial.text, trial.remedy)
        async for trial in trials_of(sandbox)
    ]


def _search_engine() -> Iterator[Finding]:
    if engine := SearchEngine.objects.first():
        try:
            key_of(engine)
        except Invalid as error:
            yield Finding("fault", "Search", str(error), "It is under Admin, Search engines.")
        else:
            yield Finding("ok", "Search", f"web_search asks {engine}.", "Admin, Search engines tries a real query.")


def _outside_servers() -> Iterator[Finding]:
    for server, listing in [(each, list_tools(each)) for each in SERVERS.current().values()]:
        try:
            listed = listing.result()
        except NoAnswer as error:
            printed = f" It printed: {error.printed}" if error.printed else ""
            yield Finding("fault", "MCP", f"{error}{printed}", f"Check {server.place}, and config.toml.")
            continue
        if missing := [tool for tool in server.tools if tool not in listed]:
            remedy = f"Correct `tools` in config.toml. It has: {', '.join(listed) or 'none'}."
            yield Finding("fault", "MCP", f"{server.name} lacks {', '.join(missing)}.", remedy)
        else:
            users = "every member" if "*" in server.members else ", ".join(["admins", *server.members])
            tools = ", ".join(server.tools)
            yield Finding("ok", "MCP", f"{server.name}, {server.place}: {tools}, for {users}.")


def _plugins() -> Iterator[Finding]:
    for plugin in inventory()[1:]:
        for problem in plugin.problems:
            yield Finding("fault", "Plugins", f"{plugin.name}: {problem}", "Upgrade or uninstall its package.")
        if not plugin.problems:
            yield Finding("ok", "Plugins", f"{plugin.name}, from {plugin.package}.")
