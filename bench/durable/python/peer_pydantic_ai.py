"""pydantic-ai's Agent with TemporalDurability: an activity for each model call and each tool call."""

import uuid
from importlib.metadata import version

import bench
import lanes
from bench import W
from pydantic_ai import Agent, ModelResponse, RequestUsage, TextPart, Tool, ToolCallPart
from pydantic_ai.durable_exec.temporal import PydanticAIPlugin, PydanticAIWorkflow, TemporalDurability
from pydantic_ai.models.function import FunctionModel
from temporalio import workflow
from temporalio.client import Client
from temporalio.worker import Worker


async def scripted(messages, info):
    text, call_id, args = await bench.script(
        1 + len(messages), len(info.function_tools), messages[-1].parts[-1].content
    )
    part = TextPart(text) if text else ToolCallPart("add", args, call_id)
    return ModelResponse([part], usage=RequestUsage(input_tokens=1, output_tokens=1))  # or it estimates them


agent = Agent(
    FunctionModel(scripted),
    name="calculator",
    instructions=bench.SYSTEM,
    tools=[Tool(bench.add, name=name) for name in bench.TOOL_NAMES],
    capabilities=[TemporalDurability()],
)


# Without the sandbox, as libpraxo's workflow is: in it, each workflow would build the agent again.
@workflow.defn(sandboxed=False)
class Count(PydanticAIWorkflow):
    __pydantic_ai_agents__ = [agent]

    @workflow.run
    async def run(self, prompt: str) -> str:
        return (await agent.run(prompt)).output


async def start():
    client = await Client.connect(W.temporal, plugins=[PydanticAIPlugin()])
    # With 64 workflows waiting for the GIL, the SDK would take some for deadlocked and run them again.
    async with Worker(client, task_queue="bench", workflows=[Count], debug_mode=True):
        await lanes.measure(
            lambda: client.execute_workflow(Count.run, bench.PROMPT, id=str(uuid.uuid4()), task_queue="bench")
        )


lanes.main(version("pydantic-ai-slim"), start)
