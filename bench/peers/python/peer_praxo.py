"""libpraxo's Agent."""

import json
import threading

import bench
from bench import W

import praxo


async def scripted(request):
    last = request.new_messages[-1]
    content = last["content"]
    # A tool's result is JSON text: here a string with no escapes.
    text, call_id, args = await bench.script(
        request.message_count, request.tool_count, content[1:-1] if last["role"] == "tool" else content
    )
    return text or {"toolCalls": [{"id": call_id, "name": "add", "arguments": args}]}


async def ordinary(request):
    if W.read:
        bench.read(message.get("content") for message in request.messages)
    if bench.first("image"):
        assert request.messages[-1]["contentBlocks"]
    last = json.loads(request.messages[-1]["content"]) if bench.first("result") and request.message_count > 2 else ""
    text, call_id, args = await bench.script(request.message_count, request.tool_count, last)
    return text or {"toolCalls": [{"id": call_id, "name": "add", "arguments": args}]}


async def trickle(request):
    async for text in bench.trickle():
        yield text


def sink(event):
    assert event["type"]


def spin():
    while True:
        pass


RULES = [{"effect": "allow", "tool": "*"}, {"effect": "deny", "tool": "add", "when": "args.a > 1000"}]
model = trickle if W.case == "trickle" else ordinary if W.case else scripted
agent = praxo.Agent(
    {"provider": "openai", "name": "stub", "apiKey": "none", "baseUrl": W.url} if W.url else model,
    tools=[praxo.tool(function, name=name) for name, function in bench.tools()],
    output_type=bench.output_type(),
    system_prompt=bench.SYSTEM,
    max_steps=bench.MAX_STEPS,
    **({"policy": {"rules": RULES}, "pii": True, "sink": sink} if W.governed else {}),
)
history = [{"role": role, "content": bench.MESSAGE} for role in bench.HISTORY_ROLES]
session = praxo.Session(messages=history) if history else None


async def run():
    if W.case == "schemas":
        tools = [praxo.tool(bench.uncalled, name=name, parameters=schema) for name, schema in bench.unseen_schemas()]
        with praxo.Agent(model, tools, system_prompt=bench.SYSTEM) as fresh:
            return (await fresh.arun(bench.PROMPT)).output
    if bench.IMAGE:
        return (await agent.arun(bench.PROMPT, files=[bench.IMAGE])).output
    if W.blocking:
        return agent.run(bench.PROMPT).output
    if not W.deltas:
        return (await agent.arun(bench.PROMPT, session)).output
    stream = agent.astream(bench.PROMPT, session)
    async for text in stream.text():
        bench.delta(text)
    return stream.result.output


if W.busy:
    threading.Thread(target=spin, daemon=True).start()
if W.mode == "version":
    print(praxo.__version__)
else:
    bench.main("praxo", run)
