from urllib.parse import urlencode

import pytest

from artifacts.archive.snippets import snippet_of
from artifacts.archive.terms import terms_in
from rooms.actions.sharing import add_member
from rooms.models import Room
from tests.artifacts.minutes import finish, item, share
from tests.scripted import Gate, Say, use
from tests.waiting import eventually


def find(api, q, **filters):
    return api.ok("GET", f"/search?{urlencode({'q': q, **filters})}")["items"]


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("We sign Webhooks.", "webhook", ["Webhooks"]),
        ("In Łódź", "lodz", ["Łódź"]),
        ("Un café crème", "CAFE", ["café"]),
        ("Un cafe\u0301", "café", ["cafe\u0301"]),
        ("我们用制表符缩进", "制表符", ["制表符"]),
        ("我们用制表符缩进", "符", ["符"]),
        ("用Python写", "python", ["Python"]),
        ("데이터베이스를 쓴다", "데이터베이스", ["데이터베이스"]),
        ("ฐานข้อมูลใหม่", "ข้อมูล", ["ข้อมูล"]),
        ("Новые очереди", "очередь", ["очереди"]),
        ("हिन्दी भाषा", "हिन्दी", ["हिन्दी"]),
        ("In C# or C++17, not C", "c#", ["C#"]),
        ("In C# or C++17, not C", "C++", ["C++"]),
        ("In C# or C++17, not C", "c", ["C"]),
        ("用C＃写, see issue#4", "C# issue", ["C＃", "issue"]),
        ("x " * 500 + "the retry_count is 3", "retry count", ["retry", "count"]),
    ],
)
def test_words_are_found_and_marked_in_any_script(text, query, marked):
    asked = set(terms_in(query, asked=True))

    assert asked <= set(terms_in(text))
    assert [words for _, words in snippet_of(text, asked).pieces() if words] == marked


@pytest.mark.usefixtures("job_runner")
def test_everything_readable_is_found_best_first_and_operators_are_text(api, api_of, provider, pages_of):
    provider.queue = ["We do NOT use <b>zebras</b> or 制表符 for this.", "Fine."]
    session = finish(api, provider, topic="Zebra?", tasks=[item("Feed the zebra", 1)], pages=[item("Zebras", 1)])

    assert [hit["kind"] for hit in find(api, "zebra")] == ["topic", "wiki", "outcome", "task", "message"]
    for query in ('"zebra', "NOT zebra*", "zebra:* & !(use)", "zebra' OR \\", "制表", "^zebra -use"):
        assert [hit["number"] for hit in find(api, query, kind="message")] == [1], query
    assert find(api, "\"'%") == find(api, "zebra lion") == find(api, "zebra", until="2000-01-01") == []
    assert find(api_of("ada"), "zebra") == []
    assert [each["id"] for each in api.ok("GET", "/sessions?q=feed")["items"]] == [session["id"]]
    assert "&lt;b&gt;<mark>zebras</mark>" in pages_of("mel").get("/search/?q=zebra").text


@pytest.mark.usefixtures("engine")
def test_a_reply_that_a_blind_round_withholds_is_not_found(api, provider):
    gate = Gate()
    provider.script = lambda call: (
        "Zebra." if call.seat == "Skeptic" else Say("So", gate) if call.seat == "Analyst" else None
    )
    session = api.start("roundtable", rounds=1)
    eventually(lambda: len(api.events(session, "turn.held")) == 2)
    assert find(api, "zebra") == []
    gate.open()

    eventually(lambda: find(api, "zebra"))


@pytest.mark.usefixtures("engine")
def test_only_the_newest_visible_matches_are_ranked(api, api_of, provider, monkeypatch):
    monkeypatch.setattr("artifacts.archive.search.MOST_RANKED", 2)
    ours = [api.run("single", f"Zebra {number}") for number in range(3)]
    api_of("max").run("single", "Zebra")

    assert {hit["title"] for hit in find(api, "zebra", kind="topic")} == {"Zebra 1", "Zebra 2"}
    assert [each["id"] for each in api.ok("GET", "/sessions?q=zebra")["items"]] == [each["id"] for each in ours[::-1]]


@pytest.mark.usefixtures("engine")
def test_seats_recall_only_what_every_reader_of_their_room_may_see(api, provider):
    sessions = {name: api.run("single", f"Zebra {name}") for name in ("private", "shared", "team", "public", "asking")}
    for name in ("shared", "asking"):
        add_member(Room.objects.get(pk=sessions[name]["room"]), "max", steers=False)
    share(api, sessions["team"])
    share(api, sessions["public"], "public")
    provider.script = lambda call: "So." if call.results or not call.tools else use("search_archive", query="zebra")

    def recalled():
        api.run("single", "What?", room=sessions["asking"]["room"], tools=["search_archive"])
        return {name for name in sessions if f"Zebra {name}" in provider.calls[-1].results[0]} - {"asking"}

    assert provider.calls[-1].tools == []
    assert recalled() == {"shared", "team", "public"}
    share(api, sessions["asking"])
    assert recalled() == {"team", "public"}
    share(api, sessions["asking"], "public")
    assert recalled() == {"public"}
