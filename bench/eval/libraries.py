"""Runs a task through each library, under the same conditions and otherwise with its defaults."""

import asyncio
from collections.abc import Sequence

import agents
import openai
from tasks import Task, Tool

import praxo

SYSTEM_PROMPT = "You are a helpful assistant. Answer briefly."
MAX_STEPS = 5
MAX_OUTPUT_TOKENS = 128


def run_libpraxo(url: str, name: str, task: Task, tools: Sequence[Tool]) -> object:
    model = {"provider": "openai", "name": name, "baseUrl": url, "temperature": 0, "maxOutputTokens": MAX_OUTPUT_TOKENS}
    with praxo.Agent(
        model, tools=tools, system_prompt=SYSTEM_PROMPT, max_steps=MAX_STEPS, output_type=task.output_type
    ) as agent:
        return agent.run(task.prompt).output


def run_peer(url: str, name: str, task: Task, tools: Sequence[Tool]) -> object:
    async def run() -> object:
        async with openai.AsyncOpenAI(base_url=url, api_key="unused") as client:
            agent = agents.Agent(
                name="assistant",
                instructions=SYSTEM_PROMPT,
                model=agents.OpenAIChatCompletionsModel(name, client),
                model_settings=agents.ModelSettings(temperature=0, max_tokens=MAX_OUTPUT_TOKENS),
                # By default the SDK hides an error's text from the model, and libpraxo shows that of a ToolError.
                tools=[agents.function_tool(tool, failure_error_function=lambda _, e: str(e)) for tool in tools],
                output_type=task.output_type,
            )
            return (await agents.Runner.run(agent, task.prompt, max_turns=MAX_STEPS)).final_output

    agents.set_tracing_disabled(True)
    return asyncio.run(run())


LIBRARIES = {"libpraxo": run_libpraxo, "peer": run_peer}
