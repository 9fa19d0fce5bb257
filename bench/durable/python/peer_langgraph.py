"""LangChain's create_agent with LangGraph's PostgreSQL checkpointer, on a pool."""

import json
import uuid
from importlib.metadata import version

import bench
import lanes
from bench import W
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

CONNECTION = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}  # as the checkpointer makes its own


class Scripted(BaseChatModel):
    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self.bind(tools=len(tools))

    async def _agenerate(self, messages, stop=None, run_manager=None, *, tools):
        text, call_id, args = await bench.script(len(messages), tools, messages[-1].content)
        calls = [] if text else [{"name": "add", "id": call_id, "args": json.loads(args)}]
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text, tool_calls=calls))])

    def _generate(self, *_, **__):
        raise NotImplementedError


async def start():
    async with AsyncConnectionPool(W.store, min_size=20, kwargs=CONNECTION, open=False) as pool:
        checkpointer = AsyncPostgresSaver(pool)
        await checkpointer.setup()
        tools = [tool(name)(bench.add) for name in bench.TOOL_NAMES]
        agent = create_agent(Scripted(), tools, system_prompt=bench.SYSTEM, checkpointer=checkpointer)

        async def run():
            config = {"recursion_limit": 2 * bench.MAX_STEPS, "configurable": {"thread_id": str(uuid.uuid4())}}
            # By default the next step starts before the checkpoint is stored.
            state = await agent.ainvoke({"messages": [HumanMessage(bench.PROMPT)]}, config, durability="sync")
            return state["messages"][-1].content

        await lanes.measure(run)


lanes.main(version("langgraph"), start)
