"""Tools of outside MCP servers. Each server is a process of the test's own."""

import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from django.conf import settings

from meetingroom import doctor
from meetingroom.lib.config_file import read_config_file
from meetingroom.lib.errors import Invalid
from rooms.models import Seat
from rooms.planning.scenarios import check_scenario
from rooms.tools.choosing import checked_tools, tool_choices
from rooms.tools.outside import listings
from tests.needs import missing
from tests.rooms.tools.sessions import offered, started, use
from tests.scripted import Say
from tests.servers import free_port
from tests.waiting import eventually

STOCK = [sys.executable, str(Path(__file__).with_name("stock_server.py"))]
TOKEN = "t0ken-of-the-stock"


def table(**fields):
    def toml(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{name} = {json.dumps(each)}" for name, each in value.items()) + "}"
        return json.dumps(value)

    fields = {"name": "stock", "tools": ["count"], **({} if "url" in fields else {"argv": STOCK}), **fields}
    return "[[mcp_servers]]\n" + "".join(f"{name} = {toml(value)}\n" for name, value in fields.items())


@pytest.fixture
def configure(monkeypatch):
    monkeypatch.setattr(listings, "_listings", {})
    monkeypatch.setattr(listings, "FIRST_WAIT_SECONDS", 60)
    monkeypatch.setenv("STOCK_TOKEN", TOKEN)
    path = settings.HOME / "config.toml"
    yield lambda **fields: path.write_text(table(**fields))
    path.unlink(missing_ok=True)
    read_config_file()


@pytest.fixture
def unlisted(monkeypatch):
    """No listing ever comes. Gives the servers that were asked for one."""
    asked = []
    monkeypatch.setattr(listings, "list_tools", lambda server: asked.append(server) or Future())
    monkeypatch.setattr(listings, "FIRST_WAIT_SECONDS", 0)
    return asked


@pytest.fixture
def admin(api_of, lab):
    return api_of("ada")


@pytest.fixture(scope="module")
def stock_url():
    def answers():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    port = free_port()
    with subprocess.Popen([*STOCK, str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(answers, 60)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.kill()


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_seat_calls_an_allowed_tool_and_no_other(configure, stock_url, admin, provider, engine):
    configure(url=stock_url, tools=["count", "gone"])
    provider.queue = [Say(calls=[("stock__count", {"item": "bolts", "desk": 3}), ("stock__delete_all", {})])]
    session = admin.run("single", tools=["stock__*"])

    counted, refused = provider.calls[1].results
    assert session["seats"][0]["tools"] == ["stock__count", "stock__gone"]
    assert "42 bolts at desk 3" in counted
    assert "Unknown tool 'stock__delete_all'. Choose from: stock__count." in refused
    assert offered("stock__count")["stock__count"].spec.parameters == {
        "type": "object",
        "properties": {
            "item": {"type": "string"},
            "desk": {"type": "integer"},
            "unit": {"type": "string", "enum": ["box", "piece"], "description": '(default: "piece")'},
        },
        "required": ["item"],
    }


def test_a_command_gets_only_the_variables_that_its_table_names(configure, unlisted, admin, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-a-real-key")
    configure(tools=["show.environment"], env={"TOKEN": "${STOCK_TOKEN}", "REGION": "north"})
    output = use(started(admin), "stock__show_environment")

    variables = json.loads(output.text)
    assert (variables["TOKEN"], variables["REGION"], output.source) == ("[hidden]", "north", "the MCP server stock")
    assert not {"OPENAI_API_KEY", "STOCK_TOKEN", "MEETINGROOM_HOME"} & set(variables)


def test_a_header_comes_from_a_variable_and_is_in_no_error(configure, unlisted, stock_url, admin, monkeypatch, caplog):
    configure(url=stock_url, tools=["refuse"], headers={"Authorization": "Bearer ${STOCK_TOKEN}"})
    output = use(session := started(admin), "stock__refuse")
    assert (output.failed, output.text.endswith("No good: Bearer [hidden]")) == (True, True)

    monkeypatch.setenv("STOCK_TOKEN", f"{TOKEN}\nmore")
    assert use(session, "stock__refuse").failed
    assert TOKEN not in use(session, "stock__refuse").text + caplog.text

    monkeypatch.delenv("STOCK_TOKEN")
    assert "needs the variable STOCK_TOKEN" in use(session, "stock__refuse").text


def test_a_server_that_is_down_is_offered_and_its_call_fails(configure, admin, receiver):
    session, receiver.answers = started(admin), [401] * 20
    for where, words in [
        ({"argv": ["./no-such-program"]}, "Connection closed"),
        ({"url": f"http://127.0.0.1:{free_port()}/mcp"}, "ConnectError"),
        ({"url": receiver.url}, "HTTP 401"),
    ]:
        configure(**where)
        output = use(session, "stock__count", item="bolts")
        assert offered("stock__count")["stock__count"].spec.parameters["properties"] == {}
        assert output.failed
        assert words in output.text


def test_a_slow_server_is_listed_once_and_its_call_fails(configure, unlisted, admin, tmp_path):
    pid_file = tmp_path / "pid"
    configure(argv=["sh", "-c", f"echo $$ > {pid_file}; exec sleep 120"], timeout_seconds=1)
    output = use(started(admin), "stock__count")

    assert (output.failed, output.text) == (True, "Error: The server stock gave no answer within 1 s.")
    assert (list(offered("stock__*")), len(unlisted)) == (["stock__count"], 1)
    eventually(lambda: has_ended(int(pid_file.read_text())))


def test_a_listing_that_failed_is_tried_again(configure, stock_url, monkeypatch):
    monkeypatch.setattr(listings, "RETRY_SECONDS", 0)
    configure(url=stock_url, headers={"X-Key": "${LATE}"})
    assert "may be down" in offered("stock__count")["stock__count"].spec.description

    monkeypatch.setenv("LATE", "now")
    eventually(lambda: "Counts an item." in offered("stock__count")["stock__count"].spec.description)


def test_only_admins_and_the_named_members_may_use_a_server(configure, team):
    def may():
        return [name for name, user in team.items() if "stock__*" in tool_choices(user)]

    configure(reach="The warehouse's stock.")
    assert (may(), checked_tools(["stock__*"], None)) == (["ada"], ["stock__count"])
    assert tool_choices(team["ada"])["stock__*"].startswith("The warehouse's stock, by count.")
    configure(members=["Mel", "vic"])
    assert may() == ["ada", "mel"]
    configure(members=["*"])
    assert may() == ["ada", "mel", "max"]


def test_another_member_gets_no_right_by_a_fork_or_a_follow_up(configure, api, api_of, team):
    configure(members=["mel"])
    session = started(api, tools=["stock__count"])
    session.room.memberships.create(user=team["max"], steers=True)
    follow_up = {"scenario": "single", "topic": "So?", "model": "lab:alpha", "room": str(session.room_id)}

    def refusals():
        seats = [{"role": session.seats.get().role, "tools": ["stock__count"]}]
        return [
            api_of("max").call("POST", f"/sessions/{session.pk}/fork", {"after": 0, "seats": seats}).json()["detail"],
            api_of("max").call("POST", "/sessions", {**follow_up, "tools": ["stock__count"]}).json()["detail"],
        ]

    fork = api_of("max").ok("POST", f"/sessions/{session.pk}/fork", {"after": 0})
    assert Seat.objects.get(session=fork["id"]).tools == []
    closed = refusals()
    assert all("Unknown tool 'stock__count'" in each for each in closed)
    configure(name="other")
    assert refusals() == closed


def test_the_starters_right_is_checked_at_each_call(configure, stock_url, api):
    configure(url=stock_url, members=["mel"])
    session = started(api, tools=["stock__count"])
    assert not use(session, "stock__count", item="nuts").failed

    configure(url=stock_url)
    assert use(session, "stock__count", item="nuts").text == "Error: config.toml does not allow stock__count to mel."


def test_a_scenario_may_name_allowed_tools(configure, registries):
    configure()
    check_scenario("---\nformat: single\ntools: ['stock__*', stock__count]\n---")
    with pytest.raises(Invalid, match="Unknown tool 'stock__delete_all'"):
        check_scenario("---\nformat: single\ntools: [stock__delete_all]\n---")


def test_names_are_kept_within_what_providers_take(configure):
    configure(tools=["a/b.c", "x" * 80, "x" * 81])
    names = checked_tools(["stock__*"], None)

    assert (names[0], [len(name) for name in names[1:]]) == ("stock__a_b_c", [64, 64])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"name": "a__b"}, "name: Begin with a letter"),
        ({"tools": []}, "tools: This is required"),
        ({"tools": ["*"]}, "Name each tool"),
        ({"tools": ["a.b", "a_b"]}, "Allow one of them"),
        ({"argv": []}, "either `argv` or `url`"),
        ({"url": "http://me:pw@127.0.0.1/"}, "Leave the user name"),
        ({"headers": {"A": "b"}}, "`headers` go with `url`"),
    ],
)
def test_a_faulty_table_is_refused(configure, fields, words):
    configure(**fields)
    with pytest.raises(Invalid, match=words):
        read_config_file()


def test_doctor_lists_each_server_and_what_it_lacks(configure, stock_url):
    crashing = ["sh", "-c", "echo bad token $TOKEN >&2"]
    tables = [
        table(url=stock_url, members=["mel"]),
        table(url=stock_url, name="old", tools=["count", "weigh"]),
        table(argv=crashing, name="broken", env={"TOKEN": "${STOCK_TOKEN}"}),
    ]
    (settings.HOME / "config.toml").write_text("".join(tables))

    assert [(each.grade, each.text) for each in doctor._outside_servers()] == [
        ("ok", "stock, the server at 127.0.0.1: count, for admins, mel."),
        ("fault", "old lacks weigh."),
        ("fault", "The server broken failed: Connection closed. It printed: bad token [hidden]"),
    ]


@pytest.mark.long
def test_a_server_that_hangs_ends_when_the_operators_run_is_killed(installed, provider, tmp_path):
    (installed.home / "config.toml").write_text(table(tools=["hang"], timeout_seconds=120))
    pid_file = tmp_path / "pid"
    provider.queue = [Say(calls=[("stock__hang", {"pid_file": str(pid_file)})])]
    run = installed.spawn("run", "single", "Why?", "--model", "lab:alpha", "--tool", "stock__*")
    pid = int(eventually(lambda: pid_file.exists() and pid_file.read_text(), 90))
    run.send_signal(signal.SIGKILL)

    eventually(lambda: has_ended(pid))


@pytest.mark.long
def test_a_public_server_from_pypi_works_in_a_running_server(server, provider, tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--no-compile", "--target", tmp_path / "time"]
    if subprocess.run([*install, "mcp-server-time==2026.10.19"], capture_output=True, check=False).returncode:
        missing("Needs mcp-server-time from PyPI.")
    argv, env = [sys.executable, "-m", "mcp_server_time"], {"PYTHONPATH": str(tmp_path / "time")}
    (server.home / "config.toml").write_text(table(name="time", argv=argv, env=env, tools=["convert_time"]))
    arguments = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Kolkata"}
    provider.queue = [Say(calls=[("time__convert_time", arguments)])]
    api = server.api()
    api.until(api.start("single", tools=["time__*"]), "finished", 90)

    assert "T17:30:00+05:30" in provider.calls[1].results[0]
