"""libpraxo's Agent on a store, by itself or on Temporal."""

import uuid

import bench
import lanes
from bench import W
from temporalio.client import Client

import praxo
import praxo.temporal


async def scripted(request):
    last = request.new_messages[-1]
    content = last.content[1:-1] if last.role == "tool" else last.content  # a result is a JSON string
    text, call_id, args = await bench.script(request.message_count, request.tool_count, content)
    return text or {"toolCalls": [{"id": call_id, "name": "add", "arguments": args}]}


async def start():
    tools = [praxo.tool(bench.add, name=name) for name in bench.TOOL_NAMES]
    agent = praxo.Agent(scripted, tools, system_prompt=bench.SYSTEM, max_steps=bench.MAX_STEPS, store=W.store)

    async def run():
        return (await agent.arun(bench.PROMPT)).output

    async def run_on_temporal():
        run_id = str(uuid.uuid4())
        await (await praxo.temporal.submit(client, "bench", agent, bench.PROMPT, run_id=run_id)).result()
        return (await agent.aresume(run_id)).output

    async with agent:
        if not W.temporal:
            return await lanes.measure(run)
        client = await Client.connect(W.temporal)
        async with praxo.temporal.worker(client, "bench", [agent]):
            await lanes.measure(run_on_temporal)


lanes.main(praxo.__version__, start)
