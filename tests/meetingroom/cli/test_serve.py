import signal

import pytest

from tests.scripted import Gate, Say


@pytest.mark.embedded
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_session_finishes_by_itself_after_the_server_dies_in_mid_turn(server, provider, how):
    provider.queue = ["One.", "Two.", Say("Half of thr", gate := Gate()), "Three.", "Four."]
    session = server.api().start(rounds=2)
    gate.wait_until_reached()
    assert server.server.end(how) == (-how if how == signal.SIGKILL else 0)
    server.serve()

    api = server.api()
    assert api.until(session, "finished", 60)["end_reason"] == "completed"
    assert [message["content"] for message in api.messages(session)] == ["One.", "Two.", "Three.", "Four."]
    assert (len(api.events(session, "message.posted")), len(provider.calls)) == (4, 5)


def test_a_port_in_use_is_named(server):
    assert "--port" in server.run("serve", "--port", server.port, status=1).stderr


def test_another_host_name_is_refused_with_the_remedy(server):
    response = server.http.get(server.url, headers={"Host": "room.test"})

    assert response.status_code == 400
    assert "MEETINGROOM_URL" in response.text


@pytest.mark.parametrize(("name", "value"), [("MEETINGROOM_URL", "room.test"), ("MEETINGROOM_MAX_RUNNING", "many")])
def test_a_bad_setting_is_named(fresh, name, value):
    assert fresh.run("serve", env={name: value}, status=2).stderr.startswith(f"Error: {name}: ")
