"""Seeded inputs. Each holds a known number of what its feature must find, so that every result can be checked."""

from random import Random
from typing import Any

MARK = "quokka"  # occurs only where it is planted
WORDS = (
    "the of and to in a is that for it was on with as we by at from not this order invoice parcel refund warehouse "
    "customer delayed shipping Tuesday Lisbon agreed replacement damaged courier signature account café naïve Straße"
).split()


def sentence(rng: Random) -> str:
    words = rng.choices(WORDS, k=rng.randint(6, 20))
    if rng.random() < 0.15:
        words.insert(3, rng.choice((str(rng.randint(1950, 2030)), f"${rng.uniform(1, 900):.2f}", '"as is"')))
    return " ".join(words).capitalize() + rng.choice((". ", ". ", "? ", ".\n"))


def log_line(rng: Random) -> str:
    clock = f"2031-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}T09:{rng.randint(0, 59):02}:07.{rng.randint(0, 999)}Z"
    peer = f"10.{rng.randint(0, 255)}.0.{rng.randint(0, 255)}:{rng.randint(1024, 65535)}"
    return f"{clock} INFO peer={peer} trace=t{rng.getrandbits(64):x} GET /orders/{rng.randint(1, 10**6)} 200\n"


def figures(rng: Random) -> str:
    return ",".join(f"{rng.uniform(0, 10 ** rng.randint(1, 5)):.4f}" for _ in range(8)) + "\n"


def secret(rng: Random) -> str:
    """Give something that one of the four built-in rules redacts."""
    a, b = rng.randint(200, 899), rng.randint(1000, 9999)
    return rng.choice((f"ana{b}@example.org", f"{a}-45-{b}", f"4111 1111 {b} 1111", f"({a}) 555-{b}"))


def history(rng: Random, count: int) -> list[dict[str, Any]]:
    """Give a conversation in which every fourth message is a tool's result that holds the mark."""
    messages: list[dict[str, Any]] = []
    for turn in range(count // 4):
        call = {"id": f"call{turn:05}", "name": "echo", "arguments": {"text": sentence(rng)}}
        messages += [
            {"role": "user", "content": sentence(rng) + sentence(rng)},
            {"role": "assistant", "content": "", "toolCalls": [call]},
            {"role": "tool", "toolId": call["id"], "content": f'{{"found":"{MARK}","stock":{rng.randint(0, 99)}}}'},
            {"role": "assistant", "content": sentence(rng) + sentence(rng) + sentence(rng)},
        ]
    return messages


def field(rng: Random) -> dict[str, Any]:
    kinds: list[dict[str, Any]] = [
        {"type": "string", "maxLength": rng.randint(10, 500)},
        {"type": "integer", "minimum": rng.randint(0, 9)},
        {"type": "string", "enum": rng.sample(WORDS, 4)},
        {"type": "array", "items": {"type": "string"}},
    ]
    return rng.choice(kinds) | {"description": sentence(rng)}


def tool(rng: Random, name: str) -> dict[str, Any]:
    """Give a tool's spec. It needs a `text`, and may have a few other arguments."""
    properties = {"text": {"type": "string"}} | {word: field(rng) for word in rng.sample(WORDS, 4)}
    parameters = {"type": "object", "properties": properties, "required": ["text"]}
    return {"name": name, "description": sentence(rng), "parameters": parameters}


def order(rng: Random, number: int) -> dict[str, Any]:
    lines = [{"sku": f"AB-{rng.randint(100, 999)}", "price": rng.randint(1, 9999) / 100} for _ in range(2)]
    return {"id": number, "state": rng.choice(("open", "sent")), "note": sentence(rng), "lines": lines}


def orders_schema(*, references: bool) -> dict[str, Any]:
    """Give the schema of an array of orders: in the contract's subset, or with $ref and anyOf."""
    line = {
        "type": "object",
        "properties": {"sku": {"type": "string", "minLength": 4}, "price": {"type": "number", "minimum": 0.01}},
        "required": ["sku", "price"],
    }
    properties = {
        "id": {"type": "integer"},
        "state": {"type": "string", "enum": ["open", "sent"]},
        "note": {"anyOf": [{"type": "null"}, {"type": "string"}]} if references else {"type": "string"},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/line"} if references else line},
    }
    item = {"type": "object", "properties": properties, "required": ["id", "lines"]}
    if not references:
        return {"type": "array", "items": item}
    return {"type": "array", "items": {"$ref": "#/$defs/order"}, "$defs": {"order": item, "line": line}}
