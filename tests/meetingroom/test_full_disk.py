"""With no room to write, it names the cause, goes on reading, and goes on writing when there is room."""

import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.installation import FROM_THE_CHECKOUT, PASSWORD
from tests.scripted import Gate, Say
from tests.waiting import eventually

pytestmark = [
    pytest.mark.embedded,
    pytest.mark.long,
    pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux."),
]
FULL = "The disk that holds the database is full"


@pytest.fixture
def small_disk(installed):
    """Moves the home to 24 MB of memory, mounted where only this test's processes see it. Gives our way to it."""
    (mount := installed.folder / "disk").mkdir()
    script = 'mount -t tmpfs -o size=24m scratch "$0" && echo mounted && exec cat'
    command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, mount]
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("Needs util-linux.")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("Needs user namespaces.")
        disk = Path(f"/proc/{holder.pid}/root{mount}")
        assert shutil.disk_usage(disk).total == 24 * 2**20
        shutil.copytree(installed.home, disk / "home")
        installed.environment["MEETINGROOM_HOME"] = str(mount / "home")
        inside = ("nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials")
        installed.command, installed.forks_nodes = (*inside, *FROM_THE_CHECKOUT), False
        yield disk


def fill(disk):
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
        for _ in range(25):
            filler.write(bytes(2**20))


def post(browser, path, **form):
    return browser.post(path, data={**form, "csrfmiddlewaretoken": browser.cookies["meetingroom_csrf"]})


def log_in(installation):
    browser = httpx.Client(base_url=installation.url, trust_env=False)
    browser.get("/accounts/login/")
    return browser, post(browser, "/accounts/login/", login="ada", password=PASSWORD)


def health(installation):
    answer = installation.http.get(f"{installation.url}/healthz")
    assert answer.status_code == 200
    return answer.json()


def goes_through_it(installation, provider, cause, take_room, make_room, meanwhile=lambda: None):
    api, (browser, _) = installation.api(), log_in(installation)
    finished = api.run("single")  # which leaves a notice, for its page to mark as read
    api.extracted(finished)
    provider.queue = [Say("Before", gate := Gate(), " and after."), "Two."]
    running = api.start(rounds=1)
    gate.wait_until_reached()
    take_room()
    gate.open()

    def write():
        return api.call("POST", "/sessions", {"scenario": "single", "topic": "Why?", "model": "lab:alpha"})

    def is_out_of_room_for_the_least_write():
        return post(browser, "/settings/tokens/", name="x", scope="read", days=7).status_code == 503

    eventually(is_out_of_room_for_the_least_write)
    for _ in range(3):
        for refused in (write(), log_in(installation)[1]):
            assert (refused.status_code, cause in refused.text) == (503, True)
        assert health(installation) == {"status": "degraded", "database": "ok", "disk": "full", "cause": f"{cause}."}
        assert installation.api("mel").ok("GET", "/sessions")["items"] == []  # its token's first use
        assert api.messages(finished)
        for page in (finished["url"], "/", "/inbox/", "/settings/", "/search/?q=tabs"):
            assert browser.get(page, follow_redirects=True).status_code == 200, page
    meanwhile()
    make_room()

    eventually(lambda: "has room again" in installation.server.log)
    api.until(running, "finished")
    assert [each["content"] for each in api.messages(running)] == ["Before and after.", "Two."]
    assert (write().status_code, log_in(installation)[1].status_code) == (201, 302)
    assert health(installation) == {"status": "ok", "database": "ok"}
    full, over = (entry["event"] for entry in installation.server.entries() if entry["level"] != "info")
    assert (cause in full, over) == (True, "The database has room again.")


def test_on_a_full_disk(installed, provider, small_disk):
    def meanwhile():
        assert f"Disk      {FULL}." in installed.run("doctor", status=1).stdout
        installed.run("backup", installed.folder / "elsewhere.zip")
        beside = Path(installed.environment["MEETINGROOM_HOME"], "team.zip")
        assert "No space left on device" in installed.run("backup", beside, status=2).stderr

    installed.serve()
    goes_through_it(installed, provider, FULL, lambda: fill(small_disk), (small_disk / "filler").unlink, meanwhile)


def test_a_start_on_a_full_disk_names_the_cause(installed, small_disk):
    fill(small_disk)

    assert installed.run("serve", "--port", "0", status=2).stderr.startswith(f"Error: MEETINGROOM_HOME: {FULL}")
    assert FULL in installed.run("doctor", status=1).stdout


def test_at_a_limit_on_the_size_of_files(installed, provider):
    import resource

    def limit(size):
        resource.prlimit(installed.server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    installed.serve()
    cause = "The database has reached the limit on the size of a file"
    goes_through_it(installed, provider, cause, lambda: limit(30_000), lambda: limit(resource.RLIM_INFINITY))


def test_when_postgresql_says_that_its_disk_is_full(clustered, provider, postgresql):
    def execute(sql):
        return postgresql.execute(sql, clustered.environment["MEETINGROOM_DATABASE_URL"])

    def take_room():
        body = "AS 'BEGIN RAISE disk_full; END' LANGUAGE plpgsql"
        execute(f"CREATE FUNCTION no_row() RETURNS trigger {body}")
        execute(f"CREATE FUNCTION no_table() RETURNS event_trigger {body}")
        when = "ddl_command_start WHEN TAG IN ('CREATE TABLE AS')"
        execute(f"CREATE EVENT TRIGGER no_room ON {when} EXECUTE FUNCTION no_table()")
        for (table,) in execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
            execute(f"CREATE TRIGGER no_room BEFORE INSERT OR UPDATE ON {table} FOR EACH ROW EXECUTE FUNCTION no_row()")

    def make_room():
        for (table,) in execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
            execute(f"DROP TRIGGER no_room ON {table}")
        execute("DROP EVENT TRIGGER no_room")

    def meanwhile():
        assert f"Disk      {FULL}." in clustered.run("doctor", status=1).stdout

    del clustered.environment["MEETINGROOM_REDIS_URL"]
    clustered.serve()
    goes_through_it(clustered, provider, FULL, take_room, make_room, meanwhile)
