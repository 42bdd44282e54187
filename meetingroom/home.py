"""Makes a home ready for use. Every command that touches the database starts here."""

import os

import django
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from meetingroom.config import read_config


def prepare_home() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "meetingroom.settings"
    django.setup()
    # Models can only be imported once Django is set up.
    from personas.registry import load_builtin_personas
    from rooms.registry import load_builtin_scenarios

    with read_config().home_to_itself():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
        load_builtin_personas()
        load_builtin_scenarios()
