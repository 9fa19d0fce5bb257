"""The cases of the contract's operations, the providers and MCP."""

import json
from collections.abc import Callable
from functools import partial
from random import Random

import inputs
from inputs import MARK, sentence
from jobs import CLI, HOSTS, PX, Case, Job, json_lines, marked_calls, mcp_server, run_files, script, served


def redaction(line: Callable[[Random], str], rng: Random, size: int, _: str) -> Job:
    lines, length, secrets = [], 0, 0
    while length < size * 1000:
        lines.append(line(rng))
        length += len(lines[-1])
        if length // 4000 > secrets:
            lines.append(f"see {inputs.secret(rng)} now ")
            secrets += 1
    return Job("redact", {"text": "".join(lines), "patterns": []}, "[REDACTED:", secrets)


def own_patterns(rng: Random, size: int, _: str) -> Job:
    text = "".join(f"{sentence(rng)}EMP-{rng.randint(10**5, 10**6)} {sentence(rng)}" for _ in range(size))
    patterns = [{"name": "staff", "pattern": r"\bEMP-\d+"}, {"name": "key", "pattern": r"sk-[A-Za-z0-9]{20,}"}]
    return Job("redact", {"text": text, "patterns": patterns}, "[REDACTED:staff]", size)


def text_calls(rng: Random, size: int, _: str) -> Job:
    def call() -> str:
        text = f"{MARK} {sentence(rng)}"
        tagged = f"<tool_call>\n{json.dumps({'name': 'echo', 'arguments': {'text': text}})}\n</tool_call>\n"
        return rng.choice((tagged, f'<invoke name="echo"><parameter name="text">{text}</parameter></invoke>\n'))

    text = "".join(f"{sentence(rng)}{sentence(rng)}\n{call()}" for _ in range(size))
    return Job("calls", {"text": text, "tools": [inputs.tool(rng, "echo")]}, f'"text":"{MARK}', size)


def structured(rng: Random, size: int, _: str) -> Job:
    orders = json.dumps([inputs.order(rng, number) for number in range(size)])
    files = {"schema": inputs.orders_schema(references=False), "text": f"Here they are:\n```json\n{orders}\n```"}
    return Job("structured", files, '"lines"', size)


def validation(broken: int, rng: Random, size: int, _: str) -> Job:
    orders = [inputs.order(rng, number) for number in range(size)]
    for order in rng.sample(orders, broken):
        order["state"] = "lost"
    return Job("validate", {"schema": inputs.orders_schema(references=True), "data": orders}, '"path"', broken)


def compilation(rng: Random, size: int, _: str) -> Job:
    schema = {"type": "object", "properties": {f"field{i}": inputs.field(rng) for i in range(size)}}
    return Job("validate", {"schema": schema, "data": {f"field{size - 1}": None, "field0": None}}, '"path"', 2)


def marked_at_ends(rng: Random, size: int) -> list[dict[str, str]]:
    messages = [{"role": ("user", "assistant")[i % 2], "content": sentence(rng) + sentence(rng)} for i in range(size)]
    for message in messages[0], messages[-1]:
        message["content"] += MARK
    return messages


def compaction(rng: Random, size: int, _: str) -> Job:
    return Job("compact", {"messages": marked_at_ends(rng, size)}, MARK, 1)


def memory(operation: str, rng: Random, size: int, _: str) -> Job:
    records = [sentence(rng) + sentence(rng) for _ in range(size)]
    for index in rng.sample(range(size), 5):
        records[index] += MARK
    files = {"records": json_lines({"content": text} for text in records), "query": MARK.upper()}
    return Job(operation, files, MARK, 5)


def many_tools(rng: Random, size: int, url: str) -> Job:
    tools = [inputs.tool(rng, f"{MARK}_{number}") for number in range(size)]
    return Job("start", run_files(served("openai", url), tools), f"saw {size} marks", 1)


def payload(rng: Random, size: int, _: str) -> Job:
    arguments = {"text": MARK, "orders": [inputs.order(rng, number) for number in range(size * 5)]}
    return Job("run", run_files(script([{"arguments": arguments}]), [inputs.tool(rng, "echo")]), MARK, 2)


def rules(rng: Random, size: int, _: str) -> Job:
    limits = [f"args.amount * 1.{i + 1} > {10**5 + i} && args.text.contains('x{i}')" for i in range(size)]
    policy = {
        "rules": [{"effect": "allow", "tool": "*"}, *({"effect": "deny", "tool": "e*", "when": w} for w in limits)]
    }
    calls = [{"arguments": {"text": MARK, "amount": rng.randint(1, 99999) / 100}} for _ in range(20)]
    return Job("run", run_files(script(calls) | {"policy": policy}, [inputs.tool(rng, "echo")]), MARK, 40)


def request(provider: str, rng: Random, size: int, url: str) -> Job:
    return Job("run", run_files(served(provider, url), (), inputs.history(rng, size)), f"saw {size // 4} marks", 1)


def governed_history(rng: Random, size: int, url: str) -> Job:
    config = served("openai", url) | {"pii": True, "context": {"maxTokens": 2000, "keepRecent": 8}}
    return Job("run", run_files(config, (), marked_at_ends(rng, size)), "saw 1 marks", 1)


def mcp_calls(transport: str, rng: Random, size: int, url: str) -> Job:
    config = script(*(marked_calls(rng, 2) for _ in range(size // 2))) | mcp_server(transport, url)
    return Job("run", run_files(config), MARK.upper(), size)


def mcp_payload(transport: str, rng: Random, size: int, url: str) -> Job:
    text = MARK + "".join(sentence(rng) for _ in range(size * 12))
    config = script([{"arguments": {"text": text}}]) | mcp_server(transport, url)
    return Job("run", run_files(config), MARK.upper(), 1)


CASES = [
    Case("redact-prose", 100, "KB", PX, partial(redaction, sentence)),
    Case("redact-logs", 100, "KB", PX, partial(redaction, inputs.log_line)),
    Case("redact-digits", 100, "KB", PX, partial(redaction, inputs.figures)),
    Case("redact-own", 600, "matches", HOSTS, own_patterns),
    Case("text-calls", 100, "calls", HOSTS, text_calls),
    Case("structured", 1000, "orders", PX, structured),
    Case("schema-valid", 1000, "orders", HOSTS, partial(validation, 0)),
    Case("schema-invalid", 1000, "orders", HOSTS, partial(validation, 3)),
    Case("schema-compile", 400, "fields", HOSTS, compilation, once=True),
    Case("tools", 500, "tools", HOSTS, many_tools, once=True),
    Case("payload", 1000, "KB", PX, payload),
    Case("rules", 20, "rules", HOSTS, rules),
    Case("compact", 1000, "messages", PX, compaction),
    Case("compact-run", 1000, "messages", CLI, governed_history),
    Case("memory-put", 10_000, "records", PX, partial(memory, "put"), once=True),
    Case("memory-search", 10_000, "records", PX, partial(memory, "search")),
    *(
        Case(f"request-{provider}", 1000, "messages", CLI, partial(request, provider))
        for provider in ("openai", "openai-responses", "anthropic", "gemini")
    ),
    Case("mcp-stdio", 50, "calls", HOSTS, partial(mcp_calls, "stdio")),
    Case("mcp-http", 50, "calls", CLI, partial(mcp_calls, "http")),
    Case("mcp-payload-stdio", 1000, "KB", HOSTS, partial(mcp_payload, "stdio")),
    Case("mcp-payload-http", 1000, "KB", CLI, partial(mcp_payload, "http")),
]
