import signal

from tests.artifacts.minutes import item
from tests.receiver import sink_table
from tests.scripted import Gate, Say
from tests.waiting import eventually

SINGLE = ("run", "single", "Why?", "--model", "lab:alpha")


def test_run_waits_for_extraction_and_one_try_at_delivery_and_writes_the_bundle(either, provider, receiver):
    (either.home / "config.toml").write_text(receiver.table() + sink_table(type="folder", path="sink"))
    receiver.answers = [500] * 9
    provider.minutes = lambda call: {"tasks": [item("Do it", 1)], "pages": [item("Why", 1)]}
    (either.folder / "topic.md").write_text("Mine.")
    said = either.run(*SINGLE, "--deliver", "--out", ".").stderr

    assert all(
        words in said for words in ("Task: Do it (#1)", "Not delivered to the webhook", "Delivered to the folder")
    )
    assert [(either.folder / name).exists() for name in (".tasks/do-it.md", ".wiki/why.md", "topic-2.md")] == [True] * 3
    assert (either.folder / "topic.md").read_text() == "Mine."
    assert len(list(either.home.glob("sink/*/.tasks/do-it.md"))) == 1


def test_a_faulty_config_or_folder_is_refused_before_any_call(installed, provider):
    (installed.folder / "file").touch()
    assert "--out: file is no folder" in installed.run(*SINGLE, "--out", "file/x", status=2).stderr
    (installed.home / "config.toml").write_text("[[sinks]]")

    assert "config.toml: sinks[0].type" in installed.run(*SINGLE, status=2).stderr
    assert provider.calls == []


def test_a_session_that_is_killed_before_its_delivery_still_delivers(server, provider, receiver, settings):
    (server.home / "config.toml").write_text(receiver.table(events=["result", "complete"]))
    receiver.answers, replies = [sending := Gate()], [Say(extracting := Gate()), {"tasks": [item("Do it", 1)]}]
    provider.minutes = lambda call: replies.pop(0)
    session = server.api().run("single", deliver=True)
    sending.wait_until_reached()
    extracting.wait_until_reached()
    for node in server.nodes:
        node.end(signal.SIGKILL)
    if settings.TESTS_IN_CLUSTER:
        server.start("worker")
    server.serve()
    eventually(lambda: len(receiver.received) == 3, 60)
    sending.open()

    assert sorted(each.json["event"] for each in receiver.received) == ["complete", "result", "result"]
    assert len({each.headers["webhook-id"] for each in receiver.received}) == 2
    assert len(server.api().left(session, "task")) == 1
