"""Prepares the data folder (the home) and the database. Every command that touches the database starts here."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import iter_modules

import django
from django.apps import apps
from django.core.management import call_command
from django.db import Error, connection
from django.db.migrations.recorder import MigrationRecorder

from meetingroom.config import read_config
from meetingroom.lib.db.locks import lock_across_commits
from meetingroom.lib.errors import Invalid

logger = logging.getLogger(__name__)


def set_up_django() -> None:
    """Sets Django up. Models, and whatever reads the settings, can be imported only after this."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "meetingroom.settings"
    django.setup()


def prepare_home() -> None:
    """Migrates the database if it is behind, and loads the installed personas and scenarios."""
    if read_config().mirror_only:
        raise Invalid("With it, only `serve` can be run. Unset it for this command.", "MEETINGROOM_MIRROR_ONLY")
    set_up_django()
    from meetingroom.lib.db import outages
    from personas.registry import load_installed_personas
    from rooms.planning.scenarios import load_installed_scenarios

    try:
        _check_postgresql()
        with home_locked():
            if _needs_migrating():
                call_command("migrate", verbosity=0, skip_checks=True)
            load_installed_personas()
            load_installed_scenarios()
    except Error as error:
        raise outages.database.refusal(error) from None


def prepare_node() -> None:
    """Prepares a web node or a worker: readies the home, and checks the config file, Redis and the secret key."""
    prepare_home()
    from meetingroom.accounts.second_factors import REMEDY, users_locked_out
    from meetingroom.lib.config_file import read_config_file
    from meetingroom.lib.db import outages
    from meetingroom.lib.pubsub import check_redis
    from personas.directory import providers_with_unreadable_keys

    read_config_file()
    if read_config().redis_url:
        check_redis()
    try:
        require_the_shared_secret()
    except Error as error:  # the first node writes here
        raise outages.database.refusal(error) from None
    if _secret_differs():
        if names := ", ".join(providers_with_unreadable_keys()):
            raise _other_secret(f"To change it, first replace or remove these providers with the new one set: {names}.")
        logger.warning("MEETINGROOM_SECRET_KEY is not the one that the last node to start had. All must share one.")
    if names := ", ".join(users_locked_out()):
        logger.warning("The second factors of %s were stored under another secret key. %s", names, REMEDY)
    with outages.ignore_disk_full():
        record_the_secret()


def prepare_mirror() -> None:
    """Prepares a mirror node, which only reads, and so migrates nothing. It refuses a database that is behind."""
    set_up_django()
    from meetingroom.lib.db import outages

    try:
        _check_postgresql()
        is_behind = _needs_migrating()
    except Error as error:
        raise outages.database.refusal(error) from None
    if is_behind:
        problem = "The database is empty or older than this release. Start a node without this setting on it first."
        raise Invalid(problem, "MEETINGROOM_MIRROR_ONLY")


@contextmanager
def home_locked() -> Iterator[None]:
    """Locks the home against commands that start at the same time, on this machine and on others."""
    with read_config().lock_home(), lock_across_commits("home"):
        yield


def require_the_shared_secret() -> None:
    """Refuses a node whose generated secret key is not the one that its database is in use under.

    It would log everyone out, and could read no provider's key.
    """
    if _secret_differs() and not read_config().secret_key:
        raise _other_secret("If none was ever set, it is in the file secret.key in the first node's data folder.")


def record_the_secret() -> None:
    """Stores the fingerprint of this node's secret key, for other nodes to compare."""
    from meetingroom.accounts.models import Installation
    from meetingroom.lib.secrets import fingerprint

    Installation.objects.update_or_create(pk=1, defaults={"secret_fingerprint": fingerprint()})


def _needs_migrating() -> bool:
    """Goes by the files' names, since importing every migration would be a noticeable part of a short command."""
    applied = MigrationRecorder(connection).applied_migrations()
    return any(
        (app.label, module.name) not in applied
        for app in apps.get_app_configs()
        for module in iter_modules([f"{app.path}/migrations"])
        if not module.name.startswith("_")
    )


def _secret_differs() -> bool:
    from meetingroom.accounts.models import Installation
    from meetingroom.lib.secrets import fingerprint

    installation, _ = Installation.objects.get_or_create(pk=1, defaults={"secret_fingerprint": fingerprint()})
    return bool(read_config().database_url) and installation.secret_fingerprint != fingerprint()


def _other_secret(advice: str) -> Invalid:
    problem = f"This database is in use under another secret key. Give every node the same one. {advice}"
    return Invalid(problem, "MEETINGROOM_SECRET_KEY")


def _check_postgresql() -> None:
    """Checks that PostgreSQL answers and uses UTF-8.

    It opens a connection of its own: the pool would wait for its time limit, and then not say why.
    """
    if connection.vendor != "postgresql":
        return
    import psycopg

    with connection.wrap_database_errors, psycopg.connect(**connection.get_connection_params()) as probe:
        encoding = probe.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        problem = f"The database's encoding is {encoding}. Create one with: createdb -E UTF8 -T template0 NAME"
        raise Invalid(problem, "MEETINGROOM_DATABASE_URL")
