"""Second factors at rest, in an upgrade and in a backup."""

import json
import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.contrib.sessions.models import Session as Login
from django.core.cache import cache
from django.test import Client

from tests.backups import date_back
from tests.installation import PASSWORD, Installation

SECRET, SEED = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP", "5eed" * 20
RECOVERY_CODE = "91193544"  # the first that this seed gives
GIVEN = {"MEETINGROOM_SECRET_KEY": "the operator's own secret key"}


def code_of(secret):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30))


def test_a_new_second_factor_is_stored_encrypted_and_under_another_key_lets_nobody_in(team, settings):
    def log_in():
        client = Client()
        client.post("/accounts/login/", {"login": "mel", "password": PASSWORD})
        return client

    cache.clear()
    client = log_in()
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    secret = re.search(r'value="([A-Z2-7]{32})"', client.get("/accounts/2fa/totp/activate/").text)[1]
    client.post("/accounts/2fa/totp/activate/", {"code": code_of(secret)})
    stored = {row.type: row.data for row in Authenticator.objects.all()}

    assert secret not in str([stored, [each.get_decoded() for each in Login.objects.all()]])
    assert not re.fullmatch("[0-9a-f]+", stored["recovery_codes"]["seed"])

    settings.SECRET_KEY = "another"
    answer = (client := log_in()).post("/accounts/2fa/authenticate/", {"code": code_of(secret)})
    assert (answer.status_code, "under another secret key" in answer.text) == (409, True)
    assert client.get("/settings/").status_code == 302


@pytest.fixture
def earlier(fresh):
    """A home of the first release, in which ada has a second factor."""
    ZipFile(Path(__file__).parents[1] / "releases/0.1.0.zip").extractall(fresh.folder)
    with closing(sqlite3.connect(fresh.home / "meetingroom.sqlite3")) as database, database:
        database.execute("PRAGMA secure_delete = OFF")
        database.executemany(
            "INSERT INTO mfa_authenticator (type, data, user_id, created_at) VALUES (?, ?, 1, '2026-01-01 00:00:00')",
            [("totp", json.dumps({"secret": SECRET})), ("recovery_codes", json.dumps({"seed": SEED, "used_mask": 0}))],
        )
    return fresh


@pytest.fixture
def later(tmp_path_factory):
    with closing(Installation(tmp_path_factory.mktemp("later"), forks_nodes=True)) as installation:
        yield installation


def in_clear(stored):
    return [each for each in (SECRET, SEED) if each.encode() in stored]


def files_of(installation):
    return b"".join(path.read_bytes() for path in installation.home.glob("meetingroom.sqlite3*"))


def lets_in(installation, code):
    with httpx.Client(base_url=installation.url, trust_env=False) as http:
        http.get("/accounts/login/")
        for path, form in (("login", {"login": "ada", "password": PASSWORD}), ("2fa/authenticate", {"code": code})):
            http.post(f"/accounts/{path}/", data={**form, "csrfmiddlewaretoken": http.cookies["meetingroom_csrf"]})
        return http.get("/settings/").status_code == 200


def both_work(installation, env=None):
    installation.serve(env=env)
    return [lets_in(installation, code) for code in ("1", code_of(SECRET), RECOVERY_CODE)] == [False, True, True]


@pytest.mark.long
def test_an_upgrade_encrypts_them_and_can_be_undone(earlier):
    assert both_work(earlier)
    assert in_clear(files_of(earlier)) == []
    earlier.close()
    earlier.run("manage", "migrate", "accounts", "0002")

    assert in_clear(files_of(earlier)) == [SECRET, SEED]


@pytest.mark.long
def test_a_command_that_lacks_the_servers_key_does_not_encrypt_them_under_another(earlier):
    key = {"MEETINGROOM_SECRET_KEY": (earlier.home / "secret.key").read_text()}
    (earlier.home / "secret.key").unlink()

    assert "Set the one that it will run with" in earlier.run("token", "create", "ada", status=2).stderr
    assert both_work(earlier, key)


@pytest.mark.long
@pytest.mark.parametrize("on_postgresql", [False, True])
@pytest.mark.parametrize("is_older", [False, True])
def test_they_survive_a_restore_under_another_key(request, earlier, later, is_older, on_postgresql):
    earlier.run("backup", path := earlier.folder / "team.zip")
    with ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    assert in_clear(b"".join(members.values())) == []
    if is_older:
        manifest = json.loads(members["manifest.json"])
        date_back(manifest, accounts="0002_cache", artifacts="0002_search_index")
        rows = [json.loads(line) for line in members["tables/mfa.authenticator.jsonl"].splitlines()]
        rows[0]["data"]["secret"], rows[1]["data"]["seed"] = SECRET, SEED
        members["tables/mfa.authenticator.jsonl"] = "\n".join(map(json.dumps, rows))
        with ZipFile(path, "w") as file:
            for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
                file.writestr(name, content)
    if on_postgresql:
        later.use(database=request.getfixturevalue("postgresql").new_database())
    later.run("restore", path)

    assert both_work(later)
    assert in_clear(files_of(later)) == []


@pytest.mark.long
def test_a_backup_under_a_given_key_needs_that_key_or_else_locks_its_users_out(earlier, later):
    earlier.run("backup", path := earlier.folder / "team.zip", env=GIVEN)
    earlier.home.rename(earlier.folder / "put away")
    assert "--old-key-env" in later.run("restore", path, status=2).stderr
    later.run("restore", path, "--old-key-env", "OLD", "--without-keys", env={"OLD": GIVEN["MEETINGROOM_SECRET_KEY"]})
    assert both_work(later)

    assert "second factors cannot be read: ada" in earlier.run("restore", path, "--without-keys").stderr
    assert "The second factors of ada" in earlier.serve()
    assert not lets_in(earlier, code_of(SECRET))
    assert "The second factors of ada" in earlier.run("doctor", status=1).stdout
