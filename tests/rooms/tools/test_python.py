import asyncio
import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from meetingroom.lib.db.threads import in_slow_thread
from rooms.models import RoomFile
from rooms.tools import python
from rooms.tools.choosing import usual_tools
from rooms.tools.sandbox import texts
from rooms.tools.sandbox.children import Slots
from rooms.tools.sandbox.output import fitted
from tests.rooms.tools.desks import call, calling, configured, desk_with, have_ended, running
from tests.waiting import eventually

ENDLESS = "print('began')\nwhile True: pass"
PATIENT = "[run_python]\nseconds = 60"


def run(code, desk=None):
    return call("run_python", desk, code=code)


async def started(count=1):
    def look():
        return len(found := running("monty")) >= count and found

    return await asyncio.to_thread(eventually, look)


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("print('é', end=''); 6 * 7", "é\n42"),
        ("class A:\n    def __repr__(self): return 'an A'\n(\n  A()\n)  # last", "an A"),
        ("x = 1", python.NOTHING_PRINTED),
    ],
)
def test_it_gives_what_was_printed_and_the_last_value(code, text):
    output = run(code)

    assert (output.text, output.failed, output.source) == (text, False, f"Monty {version('pydantic-monty')}")


def test_an_error_follows_what_was_printed_and_shows_the_line_as_written():
    output = run("print('before')\n1 / 0")

    assert output.failed
    assert output.text.startswith("before\nTraceback")
    assert output.text.endswith("line 2, in <module>\n    1 / 0\n    ~~~~~\nZeroDivisionError: division by zero")


def test_a_missing_module_is_answered_with_those_that_exist():
    described = python.run_python.spec.description.partition("It can import only ")[2].removesuffix(".")

    assert run("import heapq").text.endswith(f"No module named 'heapq'\nThe modules are {python.MODULES}.")
    assert not run(f"import {python.MODULES}").failed
    assert set(described.replace(" and ", ", ").split(", ")) <= set(python.MODULES.split(", "))


def test_the_rooms_files_can_be_read_and_imported_but_not_changed(transactional_db):
    files = {"data/é.csv": "n\n1\n2\n", "twice.py": "def of(n): return 2 * n", "data": "a folder's name", "bare.py": ""}
    code = """
import bare, csv, twice
from pathlib import Path
print(twice.of(sum(int(row['n']) for row in csv.DictReader(open('data/é.csv')))))
print([(str(path), path.stat().st_size, len(path.read_bytes())) for path in Path().rglob('*.csv')])
path = Path('twice.py')
for change in (lambda: open(path, 'a'), lambda: open('new', 'w'), lambda: path.unlink(),
               lambda: path.write_text(''), lambda: path.rename('x'), lambda: Path('folder').mkdir()):
    try:
        change()
    except PermissionError:
        print('refused', end=' ')
"""

    assert run(code, desk_with(files)).text.split("\n") == ["6", "[('data/é.csv', 6, 6)]", "refused " * 6]


def test_files_are_fetched_only_when_read_and_only_once(transactional_db, monkeypatch):
    desk, fetched = desk_with({f"{number:03}.txt": "1" for number in range(450)}), []
    monkeypatch.setattr(python, "contents_of", lambda batch: fetched.append(len(batch)) or texts.contents_of(batch))

    assert run("import os\nlen(os.listdir())", desk).text == "450"
    assert fetched == []
    assert run("import os\nsum(int(open(name).read()) for name in os.listdir() * 2)", desk).text == "900"
    assert fetched == [200, 200, 50]


def test_a_file_that_has_just_been_removed_is_an_error(transactional_db):
    desk = desk_with({"a.txt": "text"})
    RoomFile.objects.all().delete()

    assert "a.txt has just been removed" in run("open('a.txt').read()", desk).text


def test_it_has_no_host_files_environment_network_or_processes(tmp_path, monkeypatch):
    (secret := tmp_path / "secret").write_text("hidden")
    monkeypatch.setenv("A_KEY", "hidden")
    code = f"""
import os
print(dict(os.environ), os.getenv('A_KEY'), os.listdir('/'))
for attempt in ("open({str(secret)!r})", "open('..{secret}')", "import socket", "import subprocess", "os.fork()"):
    try:
        exec(attempt)
    except Exception as error:
        print(type(error).__name__)
"""

    assert run(code).text.split("\n") == [
        "{} None ['room']",
        *["FileNotFoundError"] * 2,
        *["ModuleNotFoundError"] * 2,
        "AttributeError",
    ]


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("while True:\n    try:\n        while True: pass\n    except BaseException: pass", "The limit is 0.3 s."),
        ("import time\ntime.sleep(60)", "The limit is 0.3 s."),
        ("(7 ** 20_000_000) % 10", "The limit is 0.3 s."),
        ("import re\nwhile True: re.match(r'(a*)*\\1(?=b)', 'a' * 40)", ""),
        ("def f(): f()\nf()", "maximum recursion depth exceeded"),
        ("while True: print('x' * 5000)", "Print less."),
    ],
    ids=["loop", "sleep", "power", "pattern", "recursion", "flood"],
)
def test_code_that_would_not_end_is_an_error_after_what_it_printed(code, ending):
    with configured("[run_python]\nseconds = 0.3"):
        output = run(f"print('began')\n{code}")

    assert output.failed
    assert output.text.startswith("began\n")
    assert output.text.endswith(ending)


def test_a_loop_of_file_calls_is_stopped_by_the_clock(monkeypatch):
    monkeypatch.setattr(python, "PATIENCE_SECONDS", 0)
    with configured("[run_python]\nseconds = 0.5"):
        output = run("import os\nwhile True: os.path.exists('a')")

    assert output.text.endswith("The limit is 0.5 s.")


def test_memory_is_limited():
    with configured("[run_python]\nmemory_mb = 16"):
        # Bounded, and first: the others are safe only if the limit binds.
        assert run("len(['x' * 1_000_000 + str(n) for n in range(40)])").text.endswith("The limit is 16 MB.")
        for code in ("'x' * 10**12", "2 ** 10**9", "x = ['x' * 999]\nfor _ in range(40): x = [x, x]\nx"):
            assert run(code).failed


def test_a_crash_of_the_interpreter_is_an_error_and_the_next_call_works():
    async def crash():
        pending = asyncio.create_task(calling("run_python", code=ENDLESS))
        (worker,) = await started()
        await asyncio.to_thread(eventually, lambda: worker.cpu_times().user > 0.1)
        worker.kill()
        return await pending

    with configured(PATIENT):
        output = asyncio.run(crash())

    assert output.failed
    assert "crashed" in output.text
    assert run("1 + 1").text == "2"


def test_busy_code_is_bounded_gives_way_and_ends_when_cancelled(monkeypatch):
    monkeypatch.setattr(python, "_slots", Slots(2))

    async def crowd():
        greedy = desk_with()
        endless = [asyncio.create_task(calling("run_python", greedy, code=ENDLESS)) for _ in range(5)]
        other = asyncio.create_task(calling("run_python", code="1 + 1"))
        workers = await started(2)
        assert await in_slow_thread(lambda: "free") == "free"
        assert [worker.nice() for worker in running("monty")] == [min(os.nice(0) + 10, 19)] * 2
        endless[0].cancel()
        assert (await other).text == "2"  # ahead of the three that came before it
        for task in endless:
            task.cancel()
        return workers

    with configured(PATIENT):
        workers = asyncio.run(crowd())

    eventually(lambda: have_ended(workers) and not running("monty"))


def test_nothing_outlives_a_server_that_is_killed(tmp_path):
    (tmp_path / "config.toml").write_text(PATIENT)
    calls = f"call('run_python', code={ENDLESS!r})"
    script = f"import django; django.setup(); from tests.rooms.tools.desks import call; {calls}"
    environment = os.environ | {"MEETINGROOM_HOME": str(tmp_path), "DJANGO_SETTINGS_MODULE": "meetingroom.settings"}
    with subprocess.Popen([sys.executable, "-c", script], env=environment) as server:
        try:
            (worker,) = eventually(lambda: running("monty", under=server.pid), seconds=60)
            processes = [worker, worker.parent()]
        finally:
            server.kill()

    eventually(lambda: have_ended(processes))


def test_the_server_never_imports_monty():
    run("1")

    assert "pydantic_monty" not in sys.modules


def test_the_operator_can_turn_it_off():
    assert "run_python" in usual_tools("council")
    with configured("[run_python]\nenabled = false"):
        assert "run_python" not in usual_tools("council")
        assert python.run_python.why_not(None) == python.TURNED_OFF
        assert run("1").text == f"Error: {python.TURNED_OFF}"


@pytest.mark.parametrize("middle", ["\n", "12345\n", "語", "\u2028", "\0"])
@pytest.mark.parametrize("max_tokens", [150, 2000])
def test_a_long_output_keeps_both_ends_and_fits_when_quoted(middle, max_tokens):
    text = fitted(f"first\n{middle * 50_000}\nlast", max_tokens)

    assert (text[:5], text[-4:]) == ("first", "last")
    assert "characters are left out" in text
    assert sum(len(f"> {line}".encode()) for line in text.splitlines(keepends=True)) <= max_tokens * 3
