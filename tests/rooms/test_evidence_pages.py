import json
import re

from meetingroom.lib import outbound
from rooms.actions import sharing
from rooms.models import Defaults, Session
from tests.checked import checked_session
from tests.pages import html_of
from tests.rest import TWO_MODELS
from tests.scripted import Gate, Say, use
from tests.waiting import eventually


def page_of(client, session):
    return html_of(client.get(f"/rooms/{session['room']}/"))


def address(session, number):
    return f"/sessions/{session['id']}/evidence/{number}/"


def test_a_reference_links_to_its_call_and_no_page_holds_the_whole_result(api, provider, engine, pages_of):
    session, mel = checked_session(api, provider), pages_of("mel")
    page = page_of(mel, session)

    assert f'29 days <a class="chip cite" href="{address(session, 2)}" data-evidence>E2</a>, as' in page
    for shown in ("✗ E7 · no such evidence", "<code>[E2]</code>", "2 tool calls: E1, E2", "Tools: run_python"):
        assert shown in page
    assert re.search(rf'O1 suggestion[^O]*backed by <a class="chip cite" href="{address(session, 3)}"', page)
    assert re.search("O2 suggestion[^O]*only argued", page)
    assert [each for each in ("x" * 200, "theend", "<b>bold") if each in page] == []
    for path in (f"/ask/{session['room']}/", f"/sessions/{session['id']}/compare/{session['id']}/"):
        assert address(session, 2) in mel.get(path).text

    failed, program, markup = (html_of(mel.get(address(session, number))) for number in (1, 2, 3))
    assert ">failed<" in failed
    assert "ZeroDivisionError" in failed
    for shown in ('<span class="kn">from</span>', "29 days in all", "Software architect", "Monty"):
        assert shown in program
    assert "<samp>&lt;b&gt;bold&lt;/b&gt; ``` [E1]" in markup
    assert "theend" in markup


def test_evidence_opens_to_the_rooms_readers_alone(api, provider, engine, pages_of):
    session, other = checked_session(api, provider), pages_of("max")
    assert other.get(address(session, 2)).status_code == 404
    sharing.add_member(Session.objects.get().room, "max", steers=False)

    assert [other.get(address(session, each)).status_code for each in (2, 7, 10**30)] == [200, 404, 404]


def test_the_outcome_lists_the_checks_with_those_of_the_result_first(api, provider, engine, pages_of):
    page = page_of(pages_of("mel"), checked_session(api, provider))
    checks = re.search('<ul class="checks">.*?</ul>', page)[0]

    assert re.findall(r">(E\d)</a>", checks) == ["E2", "E3", "E1"]
    assert re.search('Software architect.*?href="#m1".*?from datetime import date.*?29 days in all', checks)
    assert re.search("cited by no message.*<samp>ZeroDivisionError", checks)


def test_the_outcome_says_that_nothing_was_checked_only_if_something_could_be(api, provider, engine, pages_of):
    def outcome(*replies, **fields):
        provider.queue = [*replies, "So.", "OBJECTION: [suggestion] Dull.\nAGREED"]
        return page_of(pages_of("mel"), api.run("deliberation", rounds=1, **{"seats": TWO_MODELS, **fields}))

    read = outcome(use("read_file", path="a.txt"), files=[{"name": "a.txt", "text": "Tabs."}])
    assert "Nothing was run" in read
    assert "read or searched 1 time." in read
    toolless = outcome(tools=[])
    assert "What was checked" not in toolless
    assert "only argued" not in toolless
    seats = [TWO_MODELS[0] | {"check_first": True}, TWO_MODELS[1]]
    declined = outcome(json.dumps({"tool": "nothing", "input": "A matter of taste."}), seats=seats)
    assert 'found nothing to check in <a href="#m1">#1</a>. <bdi>A matter of taste.' in declined


def test_while_a_person_holds_a_seat_no_call_of_an_unposted_turn_shows(api, provider, engine, pages_of):
    provider.queue = [use("run_python", code="print('peeked')"), Say("So [E1].", gate := Gate())]
    session = api.start("deliberation", seats=[{"role": "answerer"}, {"role": "reviewer", "kind": "human"}])
    mel = pages_of("mel")
    gate.wait_until_reached()
    assert "peeked" not in page_of(mel, session)
    assert mel.get(address(session, 1)).status_code == 404

    gate.open()
    eventually(lambda: api.messages(session))
    assert "peeked" in mel.get(address(session, 1)).text


def test_a_quote_from_a_page_is_marked_and_its_address_is_not_published(api, provider, engine, pages_of, monkeypatch):
    Defaults.objects.create(allow_fetch_url=True)
    monkeypatch.setattr(outbound, "is_public", lambda host: True)  # the tests' own server stands for a public one
    provider.pages |= {"/limits": "<p>The limit is ten a day.</p>", "/unlisted": "<p>Nothing much.</p>"}
    url = f"{provider.root}/limits"
    provider.queue = [
        use("fetch_url", url=url),
        f'It says "The limit is ten a day" at {url}',
        use("fetch_url", url=f"{provider.root}/unlisted"),
        'OBJECTION: [suggestion] It says "twenty a day" [E2].\nAGREED',
    ]
    session = api.run("deliberation", seats=TWO_MODELS, rounds=1, tools=["fetch_url"])
    page = page_of(pages_of("mel"), session)
    assert re.search(f'{url} <span class="chip good"[^>]*>✓ quote found', page)
    assert re.search('E2</a> <span class="chip bad"[^>]*>✗ quote not found', page)

    api.ok("PATCH", f"/rooms/{session['room']}", {"visibility": "public"})
    public = "".join(
        pages_of("max").get(f"/mirror/{session['id']}/{end}").text for end in ("", "export.md", "theater/")
    )
    assert "quote not found at a web page" in public
    assert "unlisted" not in public


def test_a_long_result_in_short_keeps_its_last_line(api, provider, engine, pages_of):
    provider.queue = [use("run_python", code="for n in range(900): print(n)\nprint('Count:', 30 * 30)"), "900 [E1]"]
    provider.script = lambda call: "AGREED"
    page = page_of(pages_of("mel"), api.run("deliberation"))

    assert re.search("<samp>0 ↵ 1 ↵ [^<]{,80} ↵ Count: 900</samp>", page)
