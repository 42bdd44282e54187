import httpx
import pytest

from tests.installation import PASSWORD
from tests.scripted import Fail
from tests.servers import free_port
from tests.waiting import eventually

HTTPS = {"MEETINGROOM_URL": "https://room.test"}


@pytest.mark.long
def test_check_deploy_is_clean_behind_https(fresh):
    assert "no issues" in fresh.run("manage", "check", "--deploy", "--fail-level", "WARNING", env=HTTPS).stdout


def test_behind_an_https_proxy(installed):
    port = free_port()
    installed.serve("--port", str(port), env=HTTPS)
    proxied = {"Host": "room.test", "X-Forwarded-Proto": "https", "Origin": "https://room.test"}

    def log_in(name, password, client):
        csrf = node.get("/accounts/login/", headers=proxied).cookies["meetingroom_csrf"]
        headers = {**proxied, "Cookie": f"meetingroom_csrf={csrf}", "X-Forwarded-For": client}
        form = {"login": name, "password": password, "csrfmiddlewaretoken": csrf}
        return node.post("/accounts/login/", data=form, headers=headers)

    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as node:
        assert node.get("/rooms/?page=2").headers["Location"] == "https://room.test/rooms/?page=2"
        assert node.get("/healthz", headers={"Host": "10.0.0.7"}).json()["status"] == "ok"
        for number in range(12):
            guess = log_in(f"guess{number}", "wrong", "192.0.2.1")
        answer = log_in("ada", PASSWORD, "192.0.2.2")

    assert "Too many" in guess.text
    assert answer.status_code == 302
    assert all("Secure" in cookie for cookie in answer.headers.get_list("Set-Cookie"))
    assert answer.headers["Strict-Transport-Security"] == "max-age=31536000"


def test_logs_are_json_with_the_sessions_id_and_nothing_that_was_said(installed, provider):
    provider.queue = [Fail(503), "A confidential reply."]
    installed.serve(env={"MEETINGROOM_LOG_LEVEL": "DEBUG"})
    session = installed.api().run(topic="A confidential topic?", rounds=1)
    node = installed.server
    eventually(lambda: node.entries("session.finished"))

    assert {entry["session"] for entry in node.entries()} == {session["id"]}
    assert "HTTP 503" in node.entries("turn.failed")[0]["error"]
    assert (len(node.entries("message.posted")), "confidential" in node.log) == (2, False)


@pytest.mark.parametrize("command", ["serve", "worker"])
@pytest.mark.parametrize(
    ("variable", "address"),
    [
        ("MEETINGROOM_DATABASE_URL", "postgresql://us:hunter2@127.0.0.1:{port}/rooms"),
        ("MEETINGROOM_REDIS_URL", "redis://:hunter2@127.0.0.1:{port}/0"),
    ],
)
def test_an_unreachable_service_gives_one_line_that_names_its_variable(installed, command, variable, address):
    port = free_port()
    env = {"MEETINGROOM_REDIS_URL": f"redis://127.0.0.1:{port}", variable: address.format(port=port)}
    (line,) = installed.run(command, env=env, status=2).stderr.splitlines()

    assert line.startswith(f"Error: {variable}: ")
    assert ("refused" in line, "hunter2" in line) == (True, False)


@pytest.mark.parametrize(
    ("variable", "address"),
    [
        ("MEETINGROOM_DATABASE_URL", "mysql://us:hunter2@127.0.0.1/rooms"),
        ("MEETINGROOM_DATABASE_URL", "postgresql://us:hunter2#@127.0.0.1/rooms"),
        ("MEETINGROOM_REDIS_URL", "127.0.0.1:6379"),
        ("MEETINGROOM_REDIS_URL", "redis://:hunter2/@127.0.0.1"),
        ("MEETINGROOM_REDIS_URL", ""),
    ],
)
def test_a_malformed_address_is_named_but_not_repeated(fresh, variable, address):
    (line,) = fresh.run("worker", env={variable: address}, status=2).stderr.splitlines()

    assert (line.startswith(f"Error: {variable}: "), "hunter2" in line) == (True, False)


def test_a_file_that_is_no_database_gives_one_line(installed):
    (installed.home / "meetingroom.sqlite3").write_text("Not a database. " * 100)

    (line,) = installed.run("token", "create", "ada", status=2).stderr.splitlines()
    assert line == "Error: MEETINGROOM_HOME: The database cannot be used: file is not a database."


def test_a_database_that_cannot_hold_every_script_is_refused(fresh, postgresql):
    fresh.use(database=postgresql.new_database("ENCODING LATIN1 LOCALE 'C' TEMPLATE template0"))

    assert "createdb -E UTF8" in fresh.run("user", "add", "ada", status=2).stderr
