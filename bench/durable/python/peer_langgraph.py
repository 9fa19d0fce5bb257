"""LangChain's create_agent with LangGraph's PostgreSQL checkpointer, on a pool."""

import uuid
from importlib.metadata import version

import bench
import lanes
from bench import W
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool
from scripted_langchain import Scripted

CONNECTION = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}  # as the checkpointer makes its own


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
