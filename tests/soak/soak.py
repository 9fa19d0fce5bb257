"""Makes as many runs as its argument says, of every ending, and prints its peak memory after each tenth of them."""

import asyncio
import resource
import sys

import praxo


def model(request):
    if request.step == 1:
        return {"toolCalls": [{"name": "work", "arguments": {"plan": request.run_id}}]}
    return "done"


@praxo.tool
def work(plan: str) -> str:
    """Follow the plan."""
    if plan == "breaks":
        raise ValueError("it broke")
    return "a@example.com"


def policy(action):
    return action.arguments.get("plan") != "denied"


def choose(request, context):
    return praxo.Blocked("no") if context.run_id == "blocked" else {"model": model}


agent = praxo.Agent(model, tools=[work], policy=policy, sink=lambda event: None, pii=True)
hooked = praxo.Agent(model, [work], on_step=choose, on_output=lambda *_: ["seen"], output_type=list[str] | str)


def failure(plan, agent=agent):
    try:
        agent.run("go", run_id=plan)
    except praxo.Error as error:
        return error.code
    return None


def blocking_runs():
    assert agent.run("go").output == "done"
    assert failure("breaks") == "TOOL_ERROR"
    assert failure("denied") == "AGENT_POLICY_DENIED"
    assert hooked.run("go").output == ["seen"]
    assert failure("blocked", hooked) == "AGENT_BLOCKED"
    assert list(agent.stream("go"))
    with agent.stream("go") as stream:
        next(iter(stream))  # leaving early cancels the run


async def concurrent_runs():
    tasks = [asyncio.ensure_future(agent.arun("go", run_id=plan)) for plan in ("well", "well", "breaks", "cut", "cut")]
    await asyncio.sleep(0)
    for task in tasks[3:]:
        task.cancel()
    outcomes = [type(outcome) for outcome in await asyncio.gather(*tasks, return_exceptions=True)]
    assert outcomes == [praxo.Result, praxo.Result, praxo.Error, asyncio.CancelledError, asyncio.CancelledError], (
        outcomes
    )


async def main(runs):
    for _ in range(10):
        for _ in range(runs // 100):
            blocking_runs()
            await concurrent_runs()
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))
