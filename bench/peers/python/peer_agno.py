"""Agno's Agent, with no database."""

import bench
from agno.agent import Agent
from agno.media import Image
from agno.models.base import Model
from agno.models.message import Message
from agno.models.response import ModelResponse
from agno.run.agent import RunEvent
from agno.tools import Function, tool
from bench import W


class Scripted(Model):
    async def ainvoke(self, messages, tools, **_):
        if W.read:
            bench.read(message.content for message in messages)
        text, call_id, args = await bench.script(len(messages), len(tools or ()), messages[-1].content)
        if text:
            return ModelResponse(role="assistant", content=text)
        call = {"id": call_id, "type": "function", "function": {"name": "add", "arguments": args}}
        return ModelResponse(role="assistant", tool_calls=[call])

    async def ainvoke_stream(self, **_):
        async for text in bench.trickle():
            yield ModelResponse(content=text)

    def invoke(self, *_, **__):
        raise NotImplementedError

    invoke_stream = _parse_provider_response = _parse_provider_response_delta = invoke


def build(tools, output_schema=None):
    return Agent(model=model, system_message=bench.SYSTEM, tools=tools, output_schema=output_schema, telemetry=False)


if W.url:
    from agno.models.openai import OpenAIChat

    model = OpenAIChat(id="stub", base_url=W.url, api_key="none")
else:
    model = Scripted(id="scripted", supports_native_structured_outputs=True)
agent = build([tool(name=name)(function) for name, function in bench.tools()], bench.output_type())
history = [Message(role=role, content=bench.MESSAGE) for role in bench.HISTORY_ROLES]
prompt = [*history, Message(role="user", content=bench.PROMPT)] if history else bench.PROMPT


async def run():
    if W.case == "schemas":
        tools = [
            Function(name=name, parameters=schema, entrypoint=bench.uncalled, skip_entrypoint_processing=True)
            for name, schema in bench.unseen_schemas()
        ]
        return (await build(tools).arun(prompt)).content
    if bench.IMAGE:
        return (await agent.arun(prompt, images=[Image(content=bench.IMAGE, format="png")])).content
    if not W.deltas:
        return (await agent.arun(prompt)).content
    parts = []
    async for event in agent.arun(prompt, stream=True):
        if event.event == RunEvent.run_content and event.content:
            bench.delta(event.content)
            parts.append(event.content)
    return "".join(parts)


bench.main("agno", run)
