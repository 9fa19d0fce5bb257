"""The OpenAI Agents SDK's Agent and Runner."""

import bench
from agents import (
    Agent,
    Model,
    ModelResponse,
    OpenAIChatCompletionsModel,
    Runner,
    Usage,
    function_tool,
    set_tracing_disabled,
)
from bench import W
from openai import AsyncOpenAI
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

set_tracing_disabled(True)  # by default it uploads traces


class Scripted(Model):
    async def get_response(self, system_instructions, input, model_settings, tools, *_, **__):
        last = input[-1].get("output") or input[-1]["content"]
        text, call_id, args = await bench.script(len(input) + bool(system_instructions), len(tools), last)
        if text:
            content = [ResponseOutputText(type="output_text", text=text, annotations=[])]
            item = ResponseOutputMessage(type="message", id="m", role="assistant", status="completed", content=content)
        else:
            item = ResponseFunctionToolCall(type="function_call", call_id=call_id, name="add", arguments=args)
        return ModelResponse(output=[item], usage=Usage(), response_id=None)

    def stream_response(self, *_, **__):
        raise NotImplementedError


model = OpenAIChatCompletionsModel("stub", AsyncOpenAI(base_url=W.url, api_key="none")) if W.url else Scripted()
tools = [function_tool(bench.add, name_override=name) for name in bench.TOOL_NAMES]
agent = Agent(name="bench", instructions=bench.SYSTEM, model=model, tools=tools)
items = [{"role": role, "content": bench.KIB} for role in bench.HISTORY_ROLES]
items.append({"role": "user", "content": bench.PROMPT})


async def run():
    if not W.deltas:
        return (await Runner.run(agent, items, max_turns=bench.MAX_STEPS)).final_output
    result = Runner.run_streamed(agent, items)
    async for event in result.stream_events():
        if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
            bench.delta(event.data.delta)
    return result.final_output


bench.main("openai-agents", run)
