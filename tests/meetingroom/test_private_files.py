import os
import sqlite3
from contextlib import closing

import pytest

pytestmark = [pytest.mark.embedded, pytest.mark.skipif(os.name != "posix", reason="Needs file modes.")]
DATABASE = {"meetingroom.sqlite3", "meetingroom.sqlite3-wal", "meetingroom.sqlite3-shm"}


def private_in(folder):
    return {path.name for path in folder.iterdir() if not path.stat().st_mode & 0o077}


def test_what_is_made_in_a_folder_that_others_can_read_is_private(fresh):
    fresh.home.mkdir()
    fresh.home.chmod(0o755)
    fresh.spawn("manage", "check", umask=0o022).communicate()
    fresh.serve()
    fresh.http.get(f"{fresh.url}/healthz")

    assert private_in(fresh.home) >= {*DATABASE, "secret.key", "evaluations"}
    assert fresh.home.stat().st_mode & 0o777 == 0o755


def test_what_an_earlier_release_left_readable_becomes_private(installed):
    home = installed.home
    with closing(sqlite3.connect(home / "meetingroom.sqlite3")) as database:
        database.execute("SELECT * FROM accounts_user").fetchall()  # so that it has a WAL
        (home / "config.toml").touch()
        for name in ("personas", "scenarios", "evaluations", "delivered"):
            (home / name).mkdir(exist_ok=True)
        for path in home.iterdir():
            path.chmod(0o755 if path.is_dir() else 0o644)
        installed.run("token", "create", "ada")

        assert private_in(home) == {*DATABASE, "secret.key", "config.toml", "personas", "scenarios", "evaluations"}
