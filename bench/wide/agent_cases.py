"""The cases of what steers a run: hooks, policies, routing, built-in tools and live runs."""

import json
import re
from functools import partial
from random import Random
from typing import Any

import inputs
from inputs import MARK, sentence
from jobs import ANSWER, CLI, HOSTS, Case, Job, marked_calls, run_files, script, served

import praxo

PAY = [{"name": "pay", "arguments": {"text": "now"}}]


def long_run(rng: Random, steps: int, config: dict[str, Any], *last: Any, functions: str = "") -> dict[str, Any]:
    """Give the files of a run that calls echo at each of its steps, and then takes the `last` turns."""
    turns = [marked_calls(rng, 1) for _ in range(steps)]
    return run_files(
        script(*turns, *last) | config, [inputs.tool(rng, name) for name in ("echo", "pay")], (), functions
    )


def steps(functions: str, expected: str, each: int, rng: Random, size: int, _: str) -> Job:
    return Job("run", long_run(rng, size, {}, functions=functions), expected, size * each)


def paying_if(condition: str, **policy: Any) -> dict[str, Any]:
    """Give a policy under which a call of pay fails the run, unless the condition holds."""
    return {
        "policy": {"rules": [{"effect": "allow"}, {"effect": "deny", "tool": "pay", "when": f"!({condition})"}]}
        | policy
    }


def labels(rng: Random, size: int, _: str) -> Job:
    rules = [{"tool": "echo", "when": f"args.text.contains('{word}')", "add": [word]} for word in (MARK, "refund")]
    return Job("run", long_run(rng, size, paying_if(f"'{MARK}' in labels", labels=rules), PAY), ANSWER, 1)


def facts(rng: Random, size: int, _: str) -> Job:
    config = paying_if(f"size(facts.seen) == {size}", facts={"seen": {"tool": "echo", "value": "args.text"}})
    config["policy"]["rules"].append({"effect": "deny", "tool": "echo", "when": "args.text in facts.seen"})
    return Job("run", long_run(rng, size, config, PAY), ANSWER, 1)


def budgets(store: dict[str, str], rng: Random, size: int, _: str) -> Job:
    """Make one call too many, whose refusal shows in a fact that it does not add."""
    sums = {
        "calls": {"tool": "echo", "per": "session", "windowMs": 10**8, "max": size - 1, "hint": "Enough."},
        "each": {"tool": "echo", "add": "size(args.text)", "by": "args.text", "per": "session", "max": 10**9},
    }
    if not store:  # the agent would keep a session's sums from round to round
        sums = {name: budget | {"per": "run"} for name, budget in sums.items()}
    seen = {"seen": {"tool": "echo", "value": "args.text"}}
    config = paying_if(f"size(facts.seen) == {size - 1}", budgets=sums, facts=seen) | store
    return Job("run", long_run(rng, size, config, PAY), ANSWER, 1)


def cost(rng: Random, size: int, _: str) -> Job:
    """Spend the budget just before the last step, so that a free fallback gives the answer."""
    files = long_run(rng, size, {"policy": {"budgets": {"spend": {"model": "*", "add": "cost", "max": size * 0.25}}}})
    model = files["config"]["model"]
    turns = [turn | {"inputTokens": 500_000, "outputTokens": 100_000} for turn in model["responses"][:-1]]
    free = {"provider": "script", "responses": [{"content": "Early."}] * size + [{"content": ANSWER}]}
    files["config"]["fallbacks"] = [free | {"price": {"input": 0, "output": 0}}]
    model |= {"responses": [*turns, {"content": "Late."}], "price": {"input": 0.3, "output": 1}}
    return Job("run", files, ANSWER, 1)


def restored_history(rng: Random, size: int, url: str) -> Job:
    messages = [
        {"role": ("user", "assistant")[i % 2], "content": f"{sentence(rng)}{MARK}{i}@example.org"} for i in range(size)
    ]
    config = served("openai", url) | {"pii": {"restore": ["*"], "restoreOutput": True}}
    return Job("run", run_files(config, (), messages), "saw 0 marks", 1)


def restored_steps(rng: Random, size: int, _: str) -> Job:
    turns = [[{"arguments": {"text": f"{sentence(rng)}{MARK}{i}@example.org"}}] for i in range(size)]
    config = script(*turns) | {"pii": {"restore": ["*"], "restoreOutput": True}}
    return Job("run", run_files(config, [inputs.tool(rng, "echo")]), ANSWER, 1)


def pdf(store: dict[str, str], rng: Random, size: int, url: str) -> Job:
    content = "%PDF-1.4\n" + rng.randbytes(size * 500).hex()
    return Job("attach", run_files(served("anthropic", url) | store) | {"file.pdf": content}, "saw 0 marks", 1)


def sent(rng: Random, size: int, _: str) -> Job:
    files = run_files(script(PAY), [inputs.tool(rng, "pay")]) | {"text": f"{MARK} {sentence(rng)}", "count": size}
    return Job("send", files, MARK, size)


def growing_answer(rng: Random, size: int, _: str) -> Job:
    config = {"structuredOutput": {"schema": inputs.orders_schema(references=False)}}
    answer = json.dumps([inputs.order(rng, number) for number in range(size)])
    return Job("partial", run_files(config, functions="model") | {"answer": answer}, '"lines"', size)


def final_tool(rng: Random, size: int, _: str) -> Job:
    arguments = {"text": MARK, "orders": [inputs.order(rng, number) for number in range(size * 5)]}
    tools = [inputs.tool(rng, "echo") | {"final": True}]
    return Job("run", run_files(script([{"arguments": arguments}]), tools), MARK, 2)


def handoff(rng: Random, size: int, url: str) -> Job:
    desk = served("openai", url) | {"description": "The desk.", "history": True, "final": True}
    model = {"provider": "script", "responses": [{"toolCalls": [{"name": "desk", "arguments": {}}]}]}
    files = run_files({"model": model, "subagents": {"desk": desk}}, (), inputs.history(rng, size))
    return Job("run", files, f"saw {size // 4} marks", 1)


def catalogue(size: int, url: str, **settings: str) -> dict[str, Any]:
    return {"mcpServers": {"wide": {"url": f"{url}/mcp/{size}", **settings}}}


def strict(_: Random, size: int, url: str) -> Job:
    config = served("openai", url) | catalogue(size, url)
    config["model"]["strict"] = True
    return Job("run", run_files(config), f"saw {size} marks", 1)


def expiring_keys(_: Random, size: int, url: str) -> Job:
    config = served("openai", url)
    config["model"]["apiKeyFunction"] = "wide"
    return Job("repeat", run_files(config, functions="key") | {"count": size}, "saw 0 marks", 1)


def tool_search(rng: Random, size: int, url: str) -> Job:
    queries = [*(" ".join(rng.sample(inputs.WORDS, 3)) for _ in range(4)), "pay"]
    config = script(*([{"name": "search_tools", "arguments": {"query": query}}] for query in queries), PAY)
    return Job("run", run_files(config | catalogue(size, url) | {"toolSearch": True}), "NOW", 1)


def pinned(_: Random, size: int, url: str) -> Job:
    config, pin = served("openai", url), "sha256:" + "0" * 64
    try:
        with praxo.Agent(**config, **catalogue(size, url, pin=pin)) as agent:
            agent.run("Go on.")
    except praxo.Error as refusal:
        pin = max(re.findall("sha256:[0-9a-f]{64}", refusal.message))
    return Job("start", run_files(config | catalogue(size, url, pin=pin)), f"saw {size} marks", 1)


def skills(rng: Random, size: int, _: str) -> Job:
    files = {
        f"skills/s{i}/SKILL.md": f"---\ndescription: {sentence(rng)}\n---\n{MARK} {sentence(rng) * 20}"
        for i in range(size)
    }
    config = script([{"name": "load_skill", "arguments": {"name": f"s{size - 1}"}}]) | {"skills": ["skills"]}
    return Job("start", run_files(config) | files, MARK, 1)


def read_result(rng: Random, size: int, _: str) -> Job:
    """Read a long result to its end, in parts of 10 KB."""
    text = "".join(sentence(rng) for _ in range(size * 20)).encode("ascii", "ignore").decode().replace("\n", " ")
    call = {"id": "long", "name": "echo", "arguments": {}}
    messages = [
        {"role": "user", "content": "Read it."},
        {"role": "assistant", "content": "", "toolCalls": [call]},
        {"role": "tool", "toolId": "long", "content": json.dumps(text[: size * 1000 - 5000] + MARK)},
    ]
    reads = (
        [{"name": "read_result", "arguments": {"id": "long", "offset": at}}] for at in range(0, size * 1000, 10_000)
    )
    config = script(*reads) | {"readResults": True, "maxToolResultBytes": 10_000, "pii": True}
    return Job("run", run_files(config, (), messages), MARK, 2)


def typed_tool(rng: Random, size: int, _: str) -> Job:
    arguments = {"words": rng.choices(inputs.WORDS, k=size // 2), "prices": [i / 4 for i in range(size // 2)]}
    return Job(
        "run", run_files(script([{"name": "tally", "arguments": arguments}]), functions="typed"), f"tallied {size}", 1
    )


STORED = {"store": "sqlite:runs.db"}
CASES = [
    Case("steps", 200, "steps", CLI, partial(steps, "", MARK, 2)),
    Case("hooks", 200, "steps", HOSTS, partial(steps, "hooks", "hooked", 1)),
    Case("system-function", 200, "steps", HOSTS, partial(steps, "system", MARK, 2)),
    Case("labels", 200, "steps", CLI, labels),
    Case("facts", 200, "steps", CLI, facts),
    Case("budgets", 200, "steps", CLI, partial(budgets, {})),
    Case("budgets-stored", 50, "steps", CLI, partial(budgets, STORED), once=True),
    Case("cost", 200, "steps", CLI, cost),
    Case("restore-history", 1000, "messages", CLI, restored_history),
    Case("restore-steps", 200, "steps", CLI, restored_steps),
    Case("file", 1000, "KB", CLI, partial(pdf, {})),
    Case("file-stored", 1000, "KB", CLI, partial(pdf, STORED)),
    Case("send", 500, "messages", HOSTS, sent),
    Case("partial", 100, "orders", HOSTS, growing_answer),
    Case("final-tool", 100, "KB", HOSTS, final_tool),
    Case("handoff", 1000, "messages", CLI, handoff),
    Case("strict", 100, "tools", CLI, strict),
    Case("expiring-keys", 10, "keys", HOSTS, expiring_keys),
    Case("tool-search", 100, "tools", CLI, tool_search),
    Case("mcp-pin", 100, "tools", CLI, pinned, once=True),
    Case("skills", 100, "skills", CLI, skills, once=True),
    Case("read-result", 300, "KB", CLI, read_result),
    Case("typed-tool", 2000, "items", "c++ python", typed_tool),
]
