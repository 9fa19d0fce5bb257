"""libpraxo's Agent."""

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


def sink(event):
    assert event["type"]


def spin():
    while True:
        pass


RULES = [{"effect": "allow", "tool": "*"}, {"effect": "deny", "tool": "add", "when": "args.a > 1000"}]
agent = praxo.Agent(
    {"provider": "openai", "name": "stub", "apiKey": "none", "baseUrl": W.url} if W.url else scripted,
    tools=[praxo.tool(bench.add, name=name) for name in bench.TOOL_NAMES],
    system_prompt=bench.SYSTEM,
    max_steps=bench.MAX_STEPS,
    **({"policy": {"rules": RULES}, "pii": True, "sink": sink} if W.governed else {}),
)
history = [{"role": role, "content": bench.KIB} for role in bench.HISTORY_ROLES]
session = praxo.Session(messages=history) if history else None


async def run():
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
