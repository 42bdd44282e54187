"""Runs the same rooms in other frameworks. Each function returns one that runs a room and counts its turns."""

import asyncio
import json
import sys
import time
from contextlib import AsyncExitStack
from itertools import pairwise
from uuid import uuid4

SEATS = [f"seat_{number}" for number in range(4)]
TOPIC = "Tabs or spaces?"


async def bare_httpx(stack, url, model, turns):
    import httpx

    tls = httpx.create_ssl_context()

    async def room():
        messages = [{"role": "user", "content": TOPIC}]
        async with httpx.AsyncClient(verify=tls, timeout=None) as client:
            for _ in range(turns):
                body, text = {"model": model, "messages": messages, "stream": True}, ""
                async with client.stream("POST", f"{url}/chat/completions", json=body) as response:
                    async for line in response.aiter_lines():
                        if line.startswith("data: {") and (choices := json.loads(line[6:])["choices"]):
                            text += choices[0]["delta"].get("content", "")
                messages.append({"role": "user", "content": text})
        return len(messages) - 1

    return room


async def langgraph(stack, url, model, turns):
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
    from langgraph.graph import END, START, MessagesState, StateGraph

    chat = ChatOpenAI(model=model, base_url=url, api_key="none", streaming=True)

    def speaker(seat):
        async def speak(state):
            return {"messages": [await chat.ainvoke([("system", f"You are {seat}."), *state["messages"]])]}

        return speak

    builder = StateGraph(MessagesState)
    builder.add_edge(START, SEATS[0])
    for seat, following in pairwise([*SEATS, SEATS[0]]):
        builder.add_node(seat, speaker(seat))
        builder.add_conditional_edges(seat, lambda state, to=following: END if len(state["messages"]) > turns else to)
    saver = await stack.enter_async_context(AsyncSqliteSaver.from_conn_string(f"{uuid4()}.sqlite3"))
    graph = builder.compile(checkpointer=saver)

    async def room():
        config = {"configurable": {"thread_id": str(uuid4())}, "recursion_limit": turns + 5}
        stream = graph.astream({"messages": [("user", TOPIC)]}, config, stream_mode="messages")
        return len({metadata["langgraph_step"] async for _, metadata in stream})

    return room


async def autogen(stack, url, model, turns):
    from autogen_agentchat.agents import AssistantAgent
    from autogen_agentchat.teams import RoundRobinGroupChat
    from autogen_ext.models.openai import OpenAIChatCompletionClient

    abilities = dict.fromkeys(["vision", "function_calling", "json_output", "structured_output"], False)
    client = OpenAIChatCompletionClient(
        model=model, base_url=url, api_key="none", model_info={**abilities, "family": "unknown"}
    )
    stack.push_async_callback(client.close)

    async def room():
        agents = [AssistantAgent(seat, client, model_client_stream=True) for seat in SEATS]
        async for item in RoundRobinGroupChat(agents, max_turns=turns).run_stream(task=TOPIC):
            result = item
        return len(result.messages) - 1

    return room


PEERS = {"httpx alone": bare_httpx, "LangGraph": langgraph, "AutoGen": autogen}


async def measure(peer, url, model, turns, rooms, at_once):
    async with AsyncExitStack() as stack:
        await (await PEERS[peer](stack, url, "unpaced", turns))()  # warms up
        room = await PEERS[peer](stack, url, model, turns)
        cpu, began = time.process_time(), time.monotonic()
        taken = (
            await asyncio.gather(*(room() for _ in range(rooms))) if at_once else [await room() for _ in range(rooms)]
        )
        assert taken == [turns] * rooms, taken
        return {"cpu": time.process_time() - cpu, "seconds": time.monotonic() - began}


if __name__ == "__main__":
    print(json.dumps(asyncio.run(measure(**json.loads(sys.argv[1])))))
