import json

import pytest

from meetingroom.lib.tokens import estimate_tokens
from personas.providers.types import Kind
from tests.scripted import Fail, Say, use

pytestmark = pytest.mark.usefixtures("engine")
LONG = "\n".join(f"line {number} of the log" for number in range(1, 3001))
FILES = [
    {"name": "src/poller.py", "text": "import time\nINTERVAL = 5\n"},
    {"name": "run.log", "text": LONG},
    {"name": "a.txt", "text": "a" * 50_000 + "!"},
]


def ask(api, **fields):
    return api.run("single", **{"files": FILES, **fields})


def sent(api, session, number=1):
    return api.ok("GET", f"/sessions/{session['id']}/messages/{number}/requests")["requests"]


@pytest.mark.parametrize("kind", Kind)
def test_a_seat_lists_searches_and_reads_on_every_protocol(api, lab, provider, pages_of, kind):
    lab.kind, lab.check_models = kind, False
    lab.save()
    provider.queue = [
        Say(
            "Looking.",
            reasoning="Hm.",
            calls=[("list_files", {"path": "*.py"}), ("search_files", {"pattern": "int.rv"})],
        ),
        use("read_file", path="/home/user/src/poller.py", start=2, end=2),
        "It is poller.py:2 `INTERVAL = 5`.",
    ]
    session = ask(api)
    (message,) = api.messages(session)

    assert provider.calls[0].tools == ["list_files", "read_file", "search_files"]
    assert provider.calls[2].results == [
        "> src/poller.py (2 lines)",
        "> src/poller.py:2| INTERVAL = 5",
        "[src/poller.py, lines 2 to 2 of 2]\n2| INTERVAL = 5",
    ]
    thinking = {Kind.OPENAI_RESPONSES: "c2ln", Kind.ANTHROPIC: "c2ln"}.get(kind, "Hm.")
    assert thinking in json.dumps(provider.calls[2].body)
    assert [event["tool"] for event in api.events(session, "tool.called")] == [
        "list_files",
        "search_files",
        "read_file",
    ]
    assert (message["quotes"][0]["found"], session["usage"]["input_tokens"]) == (True, 300)
    assert "3 tool calls" in pages_of("mel").get(session["url"]).text


def test_a_bad_call_is_answered_as_an_error_and_the_turn_goes_on(api, provider):
    api.start(files=[{"name": "other-room.txt", "text": "hidden"}], budget={"tokens": 1})
    bad = [
        ("run_shell", {}, "Unknown tool 'run_shell'"),
        ("fetch_url", {"url": "http://room.test/"}, "Unknown tool"),
        ("read_file", '{"path": ', "not a JSON object"),
        ("read_file", {}, "path: This is required."),
        ("read_file", {"path": "poller.py", "start": "two"}, "start: Should be a whole number."),
        ("read_file", {"path": "poller.py", "start": 9}, "has lines 1 to 2"),
        ("read_file", {"path": "src/poler.py"}, "Did you mean: src/poller.py"),
        ("read_file", {"path": "../README.md"}, "no file"),
        ("read_file", {"path": "other-room.txt"}, "no file"),
        ("search_files", {"pattern": "(a+)+$"}, "No line matches."),
        ("search_files", {"pattern": "(unclosed"}, "taken as plain text"),
    ]
    provider.queue = [Say(calls=[call[:2] for call in bad]), "Done looking."]

    assert ask(api)["result"] == "Done looking."
    assert [call for call, result in zip(bad, provider.calls[1].results, strict=True) if call[2] not in result] == []


def test_a_seat_that_never_stops_reading_stays_in_its_window_and_must_write_after_twelve_calls(api, lab, provider):
    lab.context = 8000
    lab.save()
    provider.script = lambda call: (
        use("read_file", path="run.log", start=len(provider.calls)) if call.tools else "Enough."
    )
    session = ask(api)

    assert (session["result"], len(api.events(session, "tool.called"))) == ("Enough.", 12)
    assert max(estimate_tokens(call.prompt + "".join(call.results)) for call in provider.calls) <= 6000
    assert "12| line 12 of the log" in provider.calls[-1].prompt


def test_tool_calls_do_not_pass_the_budget(api, provider):
    def greedy(call):
        taken = estimate_tokens(call.prompt + "".join(call.results))
        return Say("So.", calls=[("read_file", {"path": "run.log"})] * bool(call.tools), usage=(taken, 20))

    provider.script = greedy
    session = api.run("roundtable", files=FILES, budget={"tokens": 30_000})

    assert (session["end_reason"], session["usage"]["input_tokens"] < 30_000) == ("budget", True)
    assert api.messages(session)[-1]["phase"] == "closing"


def test_a_model_that_refuses_tools_gets_the_files_as_far_as_they_fit(api, provider):
    provider.queue = [Fail(400, {"error": {"message": "registry.ollama.ai/library/x does not support tools"}})]
    session = ask(api, files=[FILES[0], {"name": "z.log", "text": LONG * 3}])

    assert (provider.calls[1].tools, "2| INTERVAL = 5" in provider.calls[1].prompt) == ([], True)
    assert "of the 8,998 in z.log. This seat has no tools" in api.messages(session)[0]["notes"][0]


def test_a_brief_that_does_not_fit_becomes_a_file(api, lab, provider):
    lab.context = 4000
    lab.save()
    provider.queue = [use("search_files", pattern="line 2999 ")]
    session = ask(api, files=[], brief=LONG)

    assert provider.calls[1].results == ["> the-brief.md:2999| line 2999 of the log"]
    assert api.messages(session)[0]["notes"] == ["The brief did not fit, and was given as a file."]


def test_an_overflow_in_the_middle_of_a_turn_leads_to_smaller_requests(api, provider):
    def small(call):
        if estimate_tokens(call.prompt + "".join(call.results)) > 3000:
            return Fail(400, {"error": {"code": "context_length_exceeded", "message": "Too long"}})
        return "Read it." if call.results else use("read_file", path="run.log")

    provider.script = small
    assert ask(api)["result"] == "Read it."


def test_what_a_seat_was_sent_is_kept_exactly_also_for_a_fork(api, provider):
    session = api.run(rounds=20, files=FILES[:1])
    chats = [[(part["role"], part["text"]) for part in sent(api, session, n)[0]["parts"][:-1]] for n in (1, 17, 40)]
    fork = api.until(api.ok("POST", f"/sessions/{session['id']}/fork", {"after": 40}), "finished")

    assert chats == [provider.calls[n - 1].chat for n in (1, 17, 40)]
    assert sent(api, fork, 17) == sent(api, session, 17)


READ = '{"name": "read_file", "arguments": {"path": "src/poller.py"}}'


@pytest.mark.parametrize(
    "written",
    [
        f"\n<tool_call>\n{READ}\n</tool_call>",
        f"<think>I need the file.</think>\n<tool_call>{READ}",
        f"```json\n{READ}\n```",
        f"[TOOL_CALLS] [{READ}]",
        '[read_file(path="src/poller.py", start=2)]',
        f"```xml\n<tool_call>{READ}</tool_call>\n```",
        '[TOOL_CALLS]read_file[ARGS]{"path": "src/poller.py"}',
        '<|python_tag|>{"type": "function", "name": "read_file", "parameters": {"path": "src/poller.py"}}',
        "<tool_call>\n<function=read_file>\n<parameter=path>\nsrc/poller.py\n</parameter>\n"
        "<parameter=start>\n2\n</parameter>\n</function>\n</tool_call>",
        f'<tool_call>{{"name": "list_files", "arguments": "{{}}"}}</tool_call>\n<tool_call>{READ}</tool_call>',
    ],
)
def test_a_call_that_is_written_as_the_whole_reply_is_run(api, provider, written):
    provider.queue = [written, "Five seconds."]
    session = ask(api)

    assert session["result"] == "Five seconds."
    assert "INTERVAL = 5" in provider.calls[1].chat[-1][1].partition("You called read_file")[2]
    assert not any(event["failed"] for event in api.events(session, "tool.called"))


@pytest.mark.parametrize(
    "written",
    [
        f"Let me look.\n<tool_call>{READ}</tool_call>",
        f"I will read it. <tool_call>{READ}</tool_call>",
        'Let me read it.[TOOL_CALLS]read_file[ARGS]{"path": "src/poller.py"}',
        f"<tool_call>{READ}</tool_call>\nThe file says 60.",
        f"I will read it:\n```json\n{READ}\n```",
        '<tool_call>{"name": "open", "arguments": {}}</tool_call>',
        '<tool_call>{"name": "read_file", "argum',
    ],
)
def test_any_other_written_call_is_not_run_and_the_seat_goes_on_without_tools(api, provider, written):
    provider.queue = [written, "Five seconds."]
    session = ask(api)

    assert (session["result"], api.events(session, "tool.called")) == ("Five seconds.", [])
    assert (provider.calls[1].tools, "INTERVAL = 5" in provider.calls[1].prompt) == ([], True)
    assert "wrote a tool call as text" in api.messages(session)[0]["notes"][-1]


def test_a_model_that_writes_only_calls_pauses_the_session(api, provider):
    provider.script = lambda call: f"Reading.\n<tool_call>{READ}</tool_call>"
    session = api.until(api.start("single", files=FILES), "paused")

    assert ("tool call as text" in session["pause_reason"], api.messages(session)) == (True, [])


@pytest.mark.parametrize(
    "reply",
    [
        f"A call looks like this:\n```\n<tool_call>{READ}</tool_call>\n```\nThe server must parse it.",
        "Hermes models write `<tool_call>` tags.",
        '```json\n{"name": "poller", "arguments": {"interval": 5}}\n```',
        "[1] says so.",
    ],
)
def test_talk_about_calls_and_other_json_is_a_reply(api, provider, reply):
    provider.queue = [reply]

    assert ask(api)["result"] == reply


def test_an_invented_tool_beside_a_real_one_is_an_error_that_the_seat_reads(api, provider):
    provider.queue = [f'<tool_call>{READ}</tool_call>\n<tool_call>{{"name": "guess"}}</tool_call>', "Five seconds."]

    assert [event["failed"] for event in api.events(ask(api), "tool.called")] == [False, True]


def test_a_seat_that_would_read_its_budget_away_is_told_to_write(api, lab, provider):
    lab.prices.create(model="alpha", input=8, output=40)

    def script(call):
        usage = (len(call.prompt + "".join(call.results)) // 4, 20)
        return Say(calls=[("read_file", {"path": "run.log"})], usage=usage) if call.tools else Say("Read.", usage=usage)

    provider.script = script
    session = ask(api, budget={"usd": 0.6})

    assert (session["result"], session["end_reason"], 2 < len(provider.calls) < 12) == ("Read.", "completed", True)


def test_a_model_whose_server_parses_no_calls_is_told_how_to_write_one_and_may_not_just_tell_of_it(api, provider):
    provider.pages["/v1/models"] = {"data": [{"id": "alpha", "owned_by": "llamacpp"}]}
    provider.pages["/props"] = {"chat_template_caps": {"supports_tool_calls": False}, "chat_template": "<tool_call>"}
    provider.queue = ["I would call `read_file`, and it would say 300.", "Five seconds."]

    assert ask(api)["result"] == "Five seconds."
    assert ["nothing but the call" in call.task for call in provider.calls] == [True, False]


def test_such_a_model_writes_its_check_as_a_program_and_then_goes_on_in_the_same_chat(api, provider):
    provider.pages["/v1/models"] = {"data": [{"id": "alpha", "owned_by": "llamacpp"}]}
    provider.pages["/props"] = {"chat_template_caps": {"supports_tool_calls": False}, "chat_template": "<tool_call>"}
    provider.queue = [
        "\n```python\nprint(6 * 61)\n```\n\nAnswer: 358",
        "It is 366 [E1].",
        "NOTHING: it is taste.",
        "Tabs.",
    ]
    counted, chosen = (api.run("single", topic, check_first=True) for topic in ("What is 6 times 61?", "Tabs?"))
    check, turn = provider.calls[:2]

    assert ("response_format" in check.body, check.prompt.count("What is 6 times 61?")) == (False, 2)
    assert ("```python" in check.body["grammar"], "grammar" in turn.body) == (True, False)
    assert turn.chat[:3] == [*check.chat, ("assistant", "```python\nprint(6 * 61)\n```")]
    assert ("[E1]\n> 366" in turn.chat[3][1], turn.tools, counted["result"]) == (True, [], "It is 366 [E1].")
    assert api.messages(chosen)[0]["notes"][0].endswith("nothing to check: it is taste.")


def test_a_written_call_that_is_repeated_is_the_last(api, provider):
    provider.script = lambda call: f"<tool_call>{READ}</tool_call>" if call.tools else "Five seconds."

    assert (ask(api)["result"], len(provider.calls)) == ("Five seconds.", 3)
