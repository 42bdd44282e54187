"""The WebSocket and the event stream, on a real server."""

import json
from itertools import count
from uuid import uuid4

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.installation import PASSWORD
from tests.scripted import Gate, Say
from tests.watching import bearer, over_socket, over_sse, stored, through

either_way = pytest.mark.parametrize("watch", [over_socket, over_sse])


@either_way
def test_a_watcher_who_comes_back_in_mid_turn_loses_and_repeats_nothing(server, provider, watch):
    provider.queue = ["First.", Say("🙂 so ", one := Gate(), "far", two := Gate(), " good")]
    api = server.api()
    session = api.start(rounds=1)
    one.wait_until_reached()
    with watch(server, session, bearer(api)) as frames:
        before = through(frames, "draft")
        one.open()
        assert next(frames) == {"type": "draft", "seat": session["seats"][1]["id"], "offset": 5, "text": "far"}
    with watch(server, session, bearer(api), after=stored(before)[-1]["seq"]) as frames:
        draft = next(frames)
        two.open()
        after = through(frames, "session.finished")

    assert (draft["offset"], draft["text"]) == (0, "🙂 so far")
    assert stored(before + after) == api.streamed_events(session)


@either_way
def test_a_write_by_another_process_reaches_the_watcher(server, provider, watch):
    provider.queue = [Say(gate := Gate(), "From elsewhere.")]
    command = server.spawn("run", "debate", "Why?", "--model", "lab:alpha", "--rounds", "1")
    gate.wait_until_reached()
    api = server.api()
    (session,) = api.ok("GET", "/sessions")["items"]
    with watch(server, session, bearer(api)) as frames:
        gate.open()
        assert stored(through(frames, "session.finished")) == api.streamed_events(session)
    assert (command.wait(30), len(provider.calls)) == (0, 2)


@either_way
def test_an_open_stream_ends_when_the_room_is_no_longer_shared(server, provider, watch):
    provider.queue = [Say(Gate())]
    owner = server.api("mel")
    session = owner.start()
    owner.ok("PATCH", f"/rooms/{session['room']}", {"visibility": "team"})
    with watch(server, session, bearer(server.api())) as frames:
        through(frames, "turn.started")
        owner.ok("PATCH", f"/rooms/{session['room']}", {"visibility": "private"})
        assert list(frames) == []


def test_the_event_stream_honours_last_event_id_and_ends_with_the_session(server):
    api = server.api()
    session = api.run(rounds=1)
    events, path = api.streamed_events(session), f"/sessions/{session['id']}/stream"

    with over_sse(server, session, {**bearer(api), "Last-Event-ID": "2"}, after=1) as frames:
        assert list(frames) == events[2:]
    assert api.call("GET", f"{path}?after={events[-1]['seq']}").status_code == 204
    assert api.call("GET", f"{path}?after=x").status_code == 422


def test_a_hidden_session_and_a_missing_one_are_refused_alike(server):
    hidden, api = server.api("mel").run(rounds=1), server.api()
    answers = []
    for session in (hidden, {"id": uuid4()}, {"id": "x"}):
        response = api.call("GET", f"/sessions/{session['id']}/stream")
        with pytest.raises(InvalidStatus) as refusal, over_socket(server, session, bearer(api)):
            pass
        answers.append((response.status_code, response.text, refusal.value.response.status_code))

    assert set(answers) == {(404, '{"detail": "Not found."}', 403)}
    assert server.http.get(f"{server.url}/api/v1/sessions/{hidden['id']}/stream").status_code == 401


def test_a_login_cookie_opens_a_socket_only_from_our_own_pages(server):
    session = server.api().run(rounds=1)
    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        csrf = browser.get("/accounts/login/").cookies["meetingroom_csrf"]
        browser.post("/accounts/login/", data={"login": "ada", "password": PASSWORD, "csrfmiddlewaretoken": csrf})
        cookie = {"Cookie": f"meetingroom_login={browser.cookies['meetingroom_login']}"}

    with over_socket(server, session, {**cookie, "Origin": server.url}) as frames:
        assert next(frames)["type"] == "session.started"
    with pytest.raises(InvalidStatus), over_socket(server, session, {**cookie, "Origin": "http://elsewhere.test"}):
        pass


def test_a_socket_that_acknowledges_nothing_is_closed_and_can_resume(server, provider):
    numbers = count()
    provider.script = lambda call: Say(" ".join(f"é{next(numbers)}" for _ in range(7000)))
    api = server.api()
    session = api.run(rounds=9)
    frames = []
    with (
        connect(
            f"ws://127.0.0.1:{server.port}/ws/sessions/{session['id']}/", additional_headers=bearer(api), proxy=None
        ) as connection,
        pytest.raises(ConnectionClosed) as closed,
    ):
        frames.extend(json.loads(text) for text in connection)
    with over_socket(server, session, bearer(api), after=stored(frames)[-1]["seq"]) as rest:
        frames += through(rest, "session.finished")

    assert closed.value.rcvd.code == 4408
    assert stored(frames) == api.streamed_events(session)
