import signal

import pytest

from tests.scripted import Gate, Say, use

CLOCK = "import time\nprint(time.time_ns())"  # so that a second run would show


@pytest.mark.long
def test_a_call_survives_a_kill_and_is_not_run_again(server, provider, settings):
    provider.queue = [use("run_python", code=CLOCK), Say("So", gate := Gate())]
    provider.queue += [use("run_python", code=CLOCK), "It is late [E1]."]
    session = server.api().start("single", tools=["run_python"], extract=False)
    gate.wait_until_reached()
    for node in server.nodes:
        node.end(signal.SIGKILL)
    if settings.TESTS_IN_CLUSTER:
        server.start("worker")
    server.serve()
    api = server.api()
    api.until(session, "finished", 60)

    assert [each["id"] for each in api.items(session, "evidence")] == ["E1"]
    assert provider.calls[3].numbered == provider.calls[1].numbered
    assert api.messages(session)[0]["evidence"] == [{"id": "E1", "found": True}]
