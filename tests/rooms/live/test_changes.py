"""What a page's socket brings: one rendering for many readers, with nothing of one reader in another's."""

import json
from contextlib import ExitStack, contextmanager

from websockets.sync.client import connect

from rooms.live.changes import MESSAGES_AT_ONCE
from tests.scripted import Gate, Say
from tests.watching import bearer, socket_url


@contextmanager
def page_of(server, session, name, shown=0):
    url = f"{socket_url(server, session)}&page&shown={shown}"
    with connect(url, additional_headers=bearer(server.api(name)), proxy=None) as socket:
        frames = iter(lambda: json.loads(socket.recv(timeout=60)), None)
        yield (frame for frame in frames if frame["type"] == "changes")


def test_each_reader_gets_only_their_own_controls_turn_and_join_code(server):
    server.run("user", "add", "max")
    api, server.tokens["max"] = server.api("mel"), server.run("token", "create", "max").stdout.strip()
    seats = [{"role": "debater", "kind": "human", "user": "ada"}, {"role": "debater", "kind": "agent"}]
    session = api.start(seats=seats)
    api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": "team"})
    with ExitStack() as stack:
        pages = {name: stack.enter_context(page_of(server, session, name)) for name in ("mel", "ada", "max")}
        seen = {name: " ".join(next(page)["regions"].values()) for name, page in pages.items()}

    def who_sees(words):
        return [name for name, html in seen.items() if words in html]

    assert who_sees("waits for its agent") == ["mel", "ada", "max"]
    assert (who_sees("agent join"), who_sees('id="stop"'), who_sees("Your turn")) == (["mel"], ["mel"], ["ada"])


def test_a_page_that_is_far_behind_gets_every_message_once_and_then_only_what_changes(server, provider):
    count, api = 2 * MESSAGES_AT_ONCE + 2, server.api("mel")
    provider.queue = [
        *(f"Point number {n}, {n**7:x}." for n in range(count)),
        Say(gate := Gate(), "Last."),
        Say(Gate()),
    ]
    session = api.start(rounds=30)
    gate.wait_until_reached()
    with page_of(server, session, "mel", shown=1) as page:
        batches = [next(page) for _ in range(3)]
        gate.open()
        later = next(each for each in page if each["messages"])
        api.steer(session, "stop")
        assert next(each["end"] for each in page if each["end"]) == "finished"

    assert [int(number) for each in batches for number in each["messages"]] == list(range(2, count + 1))
    assert (list(later["messages"]), "actions" in later["regions"]) == ([str(count + 1)], False)
