"""The OpenAI Agents SDK's Agent and Runner."""

import base64

import bench
from agents import (
    Agent,
    FunctionTool,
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
from openai.types.responses import (
    Response,
    ResponseCompletedEvent,
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
    ResponseTextDeltaEvent,
)

set_tracing_disabled(True)  # by default it uploads traces


def message(text):
    content = [ResponseOutputText(type="output_text", text=text, annotations=[])]
    return ResponseOutputMessage(type="message", id="m", role="assistant", status="completed", content=content)


class Scripted(Model):
    async def get_response(self, system_instructions, input, model_settings, tools, *_, **__):
        if W.read:
            bench.read(item.get("content") or item.get("output") for item in input)
        last = input[-1].get("output") or input[-1]["content"]
        text, call_id, args = await bench.script(len(input) + bool(system_instructions), len(tools), last)
        if text:
            item = message(text)
        else:
            item = ResponseFunctionToolCall(type="function_call", call_id=call_id, name="add", arguments=args)
        return ModelResponse(output=[item], usage=Usage(), response_id=None)

    async def stream_response(self, *_, **__):
        async for text in bench.trickle():
            yield ResponseTextDeltaEvent(
                type="response.output_text.delta",
                delta=text,
                item_id="m",
                content_index=0,
                output_index=0,
                sequence_number=0,
                logprobs=[],
            )
        whole = Response(
            id="r",
            created_at=0,
            model="m",
            object="response",
            output=[message("word " * W.deltas)],
            tool_choice="none",
            tools=[],
            parallel_tool_calls=False,
        )
        yield ResponseCompletedEvent(type="response.completed", sequence_number=1, response=whole)


model = OpenAIChatCompletionsModel("stub", AsyncOpenAI(base_url=W.url, api_key="none")) if W.url else Scripted()
tools = [function_tool(function, name_override=name) for name, function in bench.tools()]
agent = Agent(name="bench", instructions=bench.SYSTEM, model=model, tools=tools, output_type=bench.output_type())
items = [{"role": role, "content": bench.MESSAGE} for role in bench.HISTORY_ROLES]
items.append({"role": "user", "content": bench.PROMPT})


async def run():
    if W.case == "schemas":
        tools = [
            FunctionTool(name, "", schema, bench.uncalled, strict_json_schema=False)
            for name, schema in bench.unseen_schemas()
        ]
        fresh = Agent(name="bench", instructions=bench.SYSTEM, model=model, tools=tools)
        return (await Runner.run(fresh, items)).final_output
    if bench.IMAGE:
        url = "data:image/png;base64," + base64.b64encode(bench.IMAGE).decode()
        content = [
            {"type": "input_text", "text": bench.PROMPT},
            {"type": "input_image", "detail": "auto", "image_url": url},
        ]
        return (await Runner.run(agent, [{"role": "user", "content": content}])).final_output
    if not W.deltas:
        return (await Runner.run(agent, items, max_turns=bench.MAX_STEPS)).final_output
    result = Runner.run_streamed(agent, items)
    async for event in result.stream_events():
        if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
            bench.delta(event.data.delta)
    return result.final_output


bench.main("openai-agents", run)
