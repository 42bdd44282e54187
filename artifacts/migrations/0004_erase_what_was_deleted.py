"""Clears the files of the rooms that earlier releases deleted, and of the second factors that they stored in clear."""

from typing import Any

from django.db import migrations

from meetingroom.lib.db.compacting import compact, empty_the_wal


def erase(_apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "sqlite":  # PostgreSQL builds its indexes anew with their tables
        editor.execute("INSERT INTO artifacts_terms (artifacts_terms) VALUES ('rebuild')")
    compact()
    empty_the_wal()


class Migration(migrations.Migration):
    atomic = False  # neither database vacuums in a transaction
    dependencies = [("artifacts", "0003_erasure"), ("accounts", "0003_encrypt_second_factors")]
    operations = [migrations.RunPython(erase, migrations.RunPython.noop)]
