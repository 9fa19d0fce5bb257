"""pydantic-ai's Agent, with a FunctionModel. It is not instrumented."""

import bench
from bench import W
from pydantic_ai import Agent, BinaryContent, NativeOutput, Tool
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart, UserPromptPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import RequestUsage, UsageLimits


async def scripted(messages, info):
    if W.read:
        bench.read(getattr(message.parts[-1], "content", "") for message in messages)
    count = len(messages) + bool(info.instructions)
    text, call_id, args = await bench.script(count, len(info.function_tools), messages[-1].parts[-1].content)
    part = TextPart(text) if text else ToolCallPart("add", args, call_id)
    # Without a usage, FunctionModel would estimate one from every message.
    return ModelResponse([part], usage=RequestUsage(input_tokens=1, output_tokens=1))


if W.url:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("stub", provider=OpenAIProvider(base_url=W.url, api_key="none"))
else:
    model = FunctionModel(scripted, stream_function=lambda *_: bench.trickle())
agent = Agent(
    model,
    name="bench",
    instructions=bench.SYSTEM,
    tools=[Tool(function, name=name) for name, function in bench.tools()],
    output_type=NativeOutput(bench.output_type()) if W.case == "typed" else str,
)
history = [
    ModelRequest([UserPromptPart(bench.MESSAGE)]) if role == "user" else ModelResponse([TextPart(bench.MESSAGE)])
    for role in bench.HISTORY_ROLES
]
limits = UsageLimits(request_limit=bench.MAX_STEPS)


async def run():
    if W.case == "schemas":
        tools = [Tool.from_schema(bench.uncalled, name, None, schema) for name, schema in bench.unseen_schemas()]
        return (await Agent(model, name="bench", instructions=bench.SYSTEM, tools=tools).run(bench.PROMPT)).output
    if bench.IMAGE:
        return (await agent.run([bench.PROMPT, BinaryContent(bench.IMAGE, media_type="image/png")])).output
    if not W.deltas:
        return (await agent.run(bench.PROMPT, message_history=history, usage_limits=limits)).output
    async with agent.run_stream(bench.PROMPT) as stream:
        async for text in stream.stream_text(delta=True, debounce_by=None):
            bench.delta(text)
        return await stream.get_output()


bench.main("pydantic-ai-slim", run)
