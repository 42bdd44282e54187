"""The official client, against the real server."""

import asyncio
import signal
import sys

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


def over_http(server, token, **options):
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=90, trust_env=False)
    return Client(streamable_http_client(f"{server.url}/mcp", http_client=http), **options)


def over_stdio(server, token):
    environment = {**server.environment, "MEETINGROOM_URL": server.url, "MEETINGROOM_TOKEN": token}
    return Client(StdioServerParameters(command=sys.executable, args=["-m", "meetingroom", "mcp"], env=environment))


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.structured_content


async def take_part(client):
    last = 0
    async with client:
        await call(client, "get_kickoff")
        while (news := await call(client, "wait_for_turn", after=last))["status"] != "complete":
            last = news["last"]
            await call(client, "send_message", content=f"After {last}.\n\nAGREED", turn=news["turn"])


def test_clients_of_both_eras_deliberate_with_a_model(server):
    session = server.api().start(
        "deliberation", seats=[{"role": "answerer"}, *[{"role": "reviewer", "kind": "agent"}] * 2]
    )

    async def both():
        modes = zip(session["seats"][1:], ("auto", "legacy"), strict=True)
        await asyncio.gather(*(take_part(over_http(server, seat["token"], mode=mode)) for seat, mode in modes))

    asyncio.run(both())
    assert server.api().read(session)["verdict"] == "agreed"


@pytest.mark.embedded
def test_a_restart_in_mid_poll_loses_nothing_and_the_bridge_outlives_it(server):
    session = server.api().start(seats=[{"role": "debater", "kind": "human"}, {"role": "debater", "kind": "agent"}])
    person, agent = session["seats"]

    async def poll():
        async with over_stdio(server, agent["token"]) as client:
            await call(client, "get_kickoff")
            waiting = asyncio.create_task(call(client, "wait_for_turn"))
            await call(client, "get_conversation_status")
            port = server.port
            server.server.end(signal.SIGKILL)
            with pytest.raises(MCPError, match="Make the same call again"):
                await waiting
            server.serve("--port", port)
            server.api().ok("POST", f"/sessions/{session['id']}/seats/{person['id']}/messages", {"content": "Tabs."})
            news = await call(client, "wait_for_turn")
            server.api().steer(session, f"seats/{agent['id']}/token")
            with pytest.raises(MCPError, match="has been replaced"):
                await call(client, "get_kickoff")
            return news

    news = asyncio.run(poll())
    assert (news["status"], news["messages"][0]["content"]) == ("your_turn", "Tabs.")
