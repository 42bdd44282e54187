"""A room as a model, through OpenAI's own client and through `llm`, on a real server."""

import asyncio
import json
import subprocess
import sys
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest

from meetingroom import asgi
from rooms.protocol.briefing import AS_A_MODEL
from tests.councils import TOPIC, script
from tests.rooms.files.samples import picture
from tests.scripted import Fail, Gate, Pause, Say
from tests.waiting import eventually

PICTURE = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{b64encode(picture()).decode()}"}}
SYNTHESIS = "Spaces.\n\n## Where they agree\n- All.\n## Where they contradict each other\nNone."


def client_of(server, name="mel", **options):
    http = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key=server.tokens[name], http_client=http, **options)


def user(content):
    return {"role": "user", "content": content}


def ask(client, model="single", messages=None, **options):
    return client.chat.completions.create(model=model, messages=messages or [user("Tabs or spaces?")], **options)


def post(server, timeout=30, model="single", **fields):
    """As a client that does not say whether it is trying again."""
    body = {"model": model, "messages": [user("Tabs or spaces?")], **fields}
    headers = {"Authorization": f"Bearer {server.tokens['mel']}"}
    return server.http.post(f"{server.url}/v1/chat/completions", json=body, headers=headers, timeout=timeout)


def sessions(server, name="mel"):
    return server.api(name).ok("GET", "/sessions")["items"][::-1]


def add_scenario(server, name, source):
    (server.folder / f"{name}.md").write_text(source)
    server.run("scenario", "import", f"{name}.md")


def test_the_reply_is_the_answer_then_how_firm_it_is_and_a_link(server, provider):
    client, provider.script = client_of(server), lambda call: SYNTHESIS if "Where they" in call.task else "Answer: x"
    add_scenario(server, "with-me", "---\nformat: single\nseats: [{role: assistant, kind: human}]\n---")
    reply = ask(client, "synthesis", temperature=0.2, tools=[], n=1)
    (session,) = sessions(server)

    assert {"synthesis", "council", "with-me"} & {each.id for each in client.models.list()} == {"synthesis", "council"}
    assert reply.choices[0].message.content.startswith("Spaces.\n\n---\nAll 3 members agreed at once.")
    assert reply.choices[0].message.content.endswith(f" [The room]({session['url']})")
    assert (reply.usage.prompt_tokens, reply.usage.total_tokens, len(provider.calls)) == (400, 480, 4)
    assert (provider.extractions, sessions(server, "ada")) == ([], [])
    with pytest.raises(openai.BadRequestError, match="is not a model's"):
        ask(client, "with-me")


def test_no_agreement_is_not_passed_off_as_agreement(server, provider):
    objecting = "OBJECTION: It ignores Makefiles.\nNOT AGREED"
    provider.script = lambda call: objecting if "AGREED" in call.task else "Use spaces."
    content = ask(client_of(server), "deliberation").choices[0].message.content

    assert "\n---\nNo agreement was reached. Objections that stand: O1 It ignores Makefiles" in content


def test_a_stream_has_the_progress_as_reasoning_and_the_true_total(server, provider):
    provider.script = script()
    chunks = list(ask(client_of(server), "council", [user(TOPIC)], stream=True, stream_options={"include_usage": True}))
    deltas = [each.choices[0].delta for each in chunks[:-1]]

    assert "Member 2: 366" in "".join(getattr(each, "reasoning_content", "") for each in deltas)
    assert "".join(each.content or "" for each in deltas).startswith(
        "366\n\nIt is 366, as the program counted [E1].\n\n-"
    )
    assert (chunks[-2].choices[0].finish_reason, chunks[-1].usage.total_tokens) == ("stop", 120 * len(provider.calls))
    assert all(AS_A_MODEL in each.chat[0][1] for each in provider.calls)


def test_a_chat_stays_in_its_room_with_all_that_was_said_until_others_can_read_it(server, provider):
    client, long = client_of(server), "Is this right?\n\n" + "    indented line\n" * 100
    messages = [{"role": "system", "content": "Be Dutch."}, user([{"type": "text", "text": "See this."}, PICTURE])]

    def say(*more):
        messages.extend(more)
        messages.append(ask(client, messages=messages).choices[0].message.model_dump())

    provider.queue = ["A teal bar.", "Yes."]
    say()
    say(user(long))
    first, second = sessions(server)
    prompt = provider.calls[1].prompt

    assert all(each in prompt for each in ("Be Dutch.", "> See this.", "> " + "    indented line\n"))
    assert (prompt.count("A teal bar."), "/rooms/" in prompt, len(provider.calls[1].pictures)) == (1, False, 1)
    assert (second["room"], second["topic"], second["question"]) == (first["room"], "Is this right?", long.strip())

    ask(client_of(server, "ada"), messages=[*messages, user("And?")])
    server.api("mel").ok("PATCH", f"/rooms/{first['room']}", {"visibility": "team"})
    say(user("In confidence."))
    assert [each["topic"] for each in sessions(server) if each["room"] == first["room"]] == [
        first["topic"],
        "Is this right?",
    ]


def test_what_cannot_be_honoured_is_refused_by_name_before_anything_is_paid(server, provider):
    tool = {"type": "function", "function": {"name": "f"}}
    remote = {"type": "image_url", "image_url": {"url": "https://pictures.example/a.png"}}
    cases = {
        "tools": {"tools": [tool]},
        "n": {"n": 2},
        "response_format": {"response_format": {"type": "json_object"}},
        "stop": {"stop": ["\n"]},
        "unheard_of": {"unheard_of": 1},
        "reasoning_effort": {"reasoning_effort": "endless"},
        "messages": {"messages": [user("x" * 200_001)]},
        "messages[0].content[0].image_url": {"messages": [user([remote])]},
        "messages[0].content[0].type": {"messages": [user([{"type": "input_audio"}])]},
    }
    replies = {name: post(server, **fields) for name, fields in cases.items()}

    assert {name: (each.status_code, each.json()["error"]["param"]) for name, each in replies.items()} == {
        name: (400, name) for name in cases
    }
    assert post(server, model="gpt").json()["error"]["code"] == "model_not_found"
    server.tokens["reader"] = server.run("token", "create", "mel", "--read-only").stdout.strip()
    server.tokens["nobody"] = "mr_wrong"
    with pytest.raises(openai.PermissionDeniedError):
        ask(client_of(server, "reader"))
    with pytest.raises(openai.AuthenticationError):
        client_of(server, "nobody").models.list()
    assert (provider.calls, sessions(server)) == ([], [])


def test_a_failed_seat_ends_the_request_with_its_cause_and_is_not_tried_again(server, provider):
    client, provider.script = client_of(server), lambda _: Fail(400, {"error": {"message": "Unknown model"}})

    with pytest.raises(openai.InternalServerError, match="Unknown model"):
        ask(client)
    with pytest.raises(openai.APIError, match="Unknown model"):
        list(ask(client, stream=True))
    assert len(provider.calls) == 2


def test_a_client_that_leaves_stops_the_spending(server, provider):
    provider.queue = [Say("Half", gate := Gate())]
    with ask(client_of(server), "roundtable", stream=True):
        gate.wait_until_reached()

    assert provider.calls[0].hung_up.wait(30)
    assert (eventually(lambda: sessions(server)[0]["end_reason"]), len(provider.calls)) == ("stopped", 1)


def test_a_retry_joins_the_session_that_was_paid_for_and_asking_again_does_not(server, provider):
    provider.queue = [Say("Slow", Pause(4), " answer."), "Another.", Say("Late", gate := Gate(), "."), "A fourth."]

    assert ask(client_of(server, timeout=2, max_retries=5)).choices[0].message.content.startswith("Slow answer.")
    assert ask(client_of(server)).choices[0].message.content.startswith("Another.")

    with pytest.raises(httpx.ReadTimeout):
        post(server, timeout=2)
    with ThreadPoolExecutor() as threads:
        again = threads.submit(post, server)
        gate.wait_until_reached()
        gate.open()
    assert again.result().json()["choices"][0]["message"]["content"].startswith("Late.")
    assert [each["end_reason"] for each in sessions(server)] == ["completed"] * 3


def test_a_room_can_seat_a_room_but_not_itself_without_end(server, provider):
    key = {"KEY": server.tokens["mel"]}
    server.run("provider", "add", "self", "--base-url", f"{server.url}/v1", "--api-key-env", "KEY", env=key)
    add_scenario(server, "loop", "---\nformat: single\nseats: [{role: assistant, model: 'self:loop'}]\n---")
    api, provider.queue = server.api("mel"), ["From within."]

    assert api.run("single", model="self:single", extract=False)["result"].startswith("From within.")
    assert "cannot seat a room" in api.run("loop", on_failure="fail", extract=False)["error"]
    assert len(sessions(server)) == 4
    provider.queue = ["Without tools."]
    assert "Without tools." in api.run("single", model="self:single", tools=["run_python"], extract=False)["result"]


def test_a_synthesis_names_conclusions_that_code_cannot_tell_apart(server, provider):
    provider.queue = ["Answer: Use webhooks", "Answer: Poll slowly", "Answer: Poll slowly", SYNTHESIS]
    content = ask(client_of(server), "synthesis").choices[0].message.content

    assert "They concluded: Poll slowly (2); Use webhooks (1)." in content


@pytest.mark.long
@pytest.mark.embedded
def test_llm_holds_a_conversation(server, provider):
    (folder := server.folder / "llm").mkdir()
    model = {"model_id": "room", "model_name": "single", "api_base": f"{server.url}/v1", "api_key_name": "room"}
    (folder / "extra-openai-models.yaml").write_text(json.dumps([model]))
    (folder / "keys.json").write_text(json.dumps({"room": server.tokens["mel"]}))

    def llm(*arguments):
        environment = {"HOME": str(folder), "LLM_USER_PATH": str(folder)}
        command = [sys.executable, "-m", "llm", *arguments]
        return subprocess.check_output(command, env=environment, stdin=subprocess.DEVNULL, text=True, timeout=120)

    provider.queue = ["Spaces.", "Four."]
    assert llm("-m", "room", "Tabs or spaces?").startswith("Spaces.")
    assert llm("--continue", "--no-stream", "How many?").startswith("Four.")
    assert len({each["room"] for each in sessions(server)}) == 1


def test_a_client_that_asks_again_the_moment_it_has_its_reply_gets_a_new_one(api, engine, provider, settings):
    """In this process, where the second request can come before the first one's handler goes on."""
    settings.DEFAULT_MODEL, provider.queue, replies = "lab:alpha", ["First.", "Second."], []
    headers = [(b"host", b"testserver"), (b"authorization", f"Bearer {api.token}".encode())]
    scope = {"type": "http", "method": "POST", "path": "/v1/chat/completions", "query_string": b"", "headers": headers}
    body = json.dumps({"model": "single", "messages": [user("Tabs or spaces?")]}).encode()

    async def request():
        (received := asyncio.Queue()).put_nowait({"type": "http.request", "body": body})
        await asgi.application(scope, received.get, read_and_ask_again)

    async def read_and_ask_again(message):
        if "body" in message:
            replies.append(json.loads(message["body"])["choices"][0]["message"]["content"].partition("\n")[0])
            if len(replies) == 1:
                await request()

    asyncio.run(request())
    assert replies == ["First.", "Second."]
