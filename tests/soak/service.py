"""A service's day against server.py: stored runs over HTTP, with every feature and ending, and its upkeep.

It takes the number of runs, the server's URL and the store's, and works in the current folder. After each tenth of the
runs it prints what it holds, as JSON.
"""

import asyncio
import ctypes
import gc
import http.client
import itertools
import json
import os
import resource
import sys
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

import praxo

RUNS_PER_ROUND = 20
URL, STORE = sys.argv[2:4]
PICTURE = b"GIF89a\x01\x00\x01\x00" + bytes(20_000)
serial = itertools.count()
broken = set()


@dataclass
class Outcome:
    done: bool


def fetch() -> str:
    """Fetch a page."""
    return f"page {next(serial):x} ".ljust(12, "x") * 300


def shoot():
    return praxo.File(PICTURE + str(next(serial)).encode())


@praxo.tool(requires_approval=True)
def pay(to: str) -> str:
    assert to.endswith("@example.com"), to
    return to


@praxo.tool(idempotent=True)
def flaky(context: praxo.Context) -> None:
    broken.symmetric_difference_update([context.idempotency_key])
    if context.idempotency_key in broken:
        raise ValueError("the first time")


@praxo.tool(final=True)
def finish() -> Outcome:
    return Outcome(True)


def key():
    connection = http.client.HTTPConnection(URL.removeprefix("http://"))
    try:
        connection.request("PUT", "/key")
        return connection.getresponse().read().decode()
    finally:
        connection.close()


def guard(value, context):
    return praxo.Blocked("no") if "plan:blocked" in str(value) else None


def assemble(name):
    model = {
        "provider": "openai",
        "base_url": URL,
        "api_key": key,
        "max_retries": 0,
        "price": {"input": 1, "output": 2},
    }
    expert = praxo.Agent(lambda request: '{"done": true}', callback_price=model["price"])
    policy = {
        "labels": [{"tool": "fetch", "add": ["web"]}],
        "facts": {"paid": {"tool": "pay", "value": "args.to"}},
        "budgets": {
            "calls": {"by": "tool", "per": "session", "max": 1e6},
            "spend": {"model": "*", "add": "cost", "per": "tenant", "window_ms": 1000, "max": 1000},
        },
    }
    return praxo.Agent(
        model,
        [fetch, shoot, pay, flaky, finish, expert.as_tool("expert", history=True, final=True)],
        name=name,
        store=STORE,
        policy=policy,
        output_type=Outcome,
        system_prompt=lambda context: f"This is run {context.run_id}.",
        on_prompt=guard,
        on_step=lambda *_: None,
        on_result=lambda *_: None,
        mcp_servers={"crm": {"url": f"{URL}/mcp", "prefix": "crm_", "protocol": "2025-06-18"}},
        telemetry={"endpoint": URL},
        pii={"restore": ["pay"]},
        memory=True,
        tool_search=True,
        skills=["skills"],
        read_results=True,
        max_tool_result_bytes=2000,
    )


def prompt(plan):
    return f"plan:{plan} for ann{next(serial)}@example.com"


def failure(code, work, *arguments, **options):
    try:
        work(*arguments, **options)
    except praxo.Error as error:
        assert error.code == code, error
        return error
    raise AssertionError(f"no {code}")


def blocking_runs(agent, session):
    result = agent.run(prompt("works"), session, files=[praxo.File(PICTURE)])
    assert result.output.done and result.labels == ["web"] and "that is the end" in str(result.session.messages)
    assert agent.replay(result.run_id).same
    paused = failure("AGENT_PAUSED", agent.run, prompt("pays"), session)
    assert agent.resume(paused.run_id, {paused.pending[0].id: True}).output.done
    assert agent.retry(failure("TOOL_ERROR", agent.run, prompt("breaks"), session).run_id).output.done
    assert agent.run(prompt("ends"), session, send=prompt("hands")).output.done
    assert agent.run(prompt("ends"), session).output.done
    failure("AGENT_BLOCKED", agent.run, prompt("blocked"), session)
    failure("MODEL_ERROR", agent.run, prompt("refused"), session)
    failure("MODEL_STREAM", lambda: list(agent.stream(prompt("drops"), session)))
    with agent.stream(prompt("stalls"), session) as stream:
        for text in stream.text():
            assert stream.partial() == json.loads(text)
            break  # leaving early cancels the run
    agent.submit(prompt("works"), f"{session}-later")
    assert [result.status for result in agent.recover()] == ["completed"]


async def concurrent_runs(agent, session):
    plans = enumerate(("works", "hands", "ends", "says") * 2)
    results = await asyncio.gather(*(agent.arun(prompt(plan), f"{session}-{i}") for i, plan in plans))
    assert all(result.output.done for result in results)


async def deploy(agent):
    """Drain an agent in the middle of a run, and give the next one, which ends that run."""
    stream = agent.astream(prompt("stalls"), "deploy")
    texts = stream.text()
    await anext(texts)
    draining = asyncio.ensure_future(agent.adrain())
    (error,) = await asyncio.gather(stream.wait(), return_exceptions=True)
    assert error.code == "AGENT_DRAINED" and await draining
    agent.close()
    successor = assemble("passing")
    assert (await successor.aresume(error.run_id)).output.done
    return successor


def upkeep(store):
    calls = sum(row.calls for row in store.usage("day"))
    if STORE.startswith("sqlite:"):
        store.backup("backup.db")
        Path("backup.db").unlink()
    assert bool(store.prune(datetime.now(timezone.utc)).runs) == bool(calls)
    assert store.tenants() == []


def holdings():
    gc.collect()
    handle_count = ctypes.CDLL(praxo._ffi.library_path()).praxo_handle_count
    files = [path for path in Path().iterdir() if path.is_file()]
    return {
        "peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        "descriptors": len(os.listdir("/dev/fd")),
        "handles": handle_count(),
        "files": len(files),
        "stored KB": sum(path.stat().st_size for path in files if path.suffix == ".db") // 1024,
    }


async def main(runs):
    Path("skills/refunds").mkdir(parents=True)
    Path("skills/refunds/SKILL.md").write_text("---\nname: refunds\ndescription: For refunds.\n---\nBe kind.\n")
    # One agent lasts, and one is made anew, since either could hoard.
    lasting, passing = assemble("lasting"), assemble("passing")
    with praxo.Store.of(lasting) as store:
        for _ in range(10):
            for turn in range(runs // 10 // RUNS_PER_ROUND):
                agent = passing if turn % 2 else lasting
                # The ids come round again, or the cache of sessions would fill, and pruned sessions' sums add up.
                blocking_runs(agent, f"session-{turn % 10}")
                await concurrent_runs(agent, f"session-{turn % 10}")
                if turn % 10 == 1:
                    passing = await deploy(passing)
                    upkeep(store)
            upkeep(store)
            print(json.dumps(holdings()), flush=True)
    lasting.close()
    passing.close()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))
