"""The ordinary inputs, made once from a seed so that every peer gets the same. peers/README.md defines them."""

import json
import random
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

# How many times faster than the fastest peer libpraxo aims to be: from C, and from Python. None: not run from C.
GOALS: dict[str, tuple[float | None, float | None]] = {
    "schemas": (2, 1),
    "image": (2, 2),
    "argument": (0.33, 1.5),
    "typed": (None, 3),
    "tools8_read": (2, 10),
    "history_read": (2, 30),
    "result": (0.5, 2),
    "trickle": (None, 1.5),
}
PATTERNS = (r"^\d{5}$", r"^[0-9]{4,5}$", r"^[1-9]\d+$")
JAPANESE = "東京の天気は晴れです。\n"
PROSE = 'The forecast is "fair", with a light wind from the west until the evening.\n'


def record(required: Schema, **optional: Schema) -> Schema:
    return {"type": "object", "properties": required | optional, "required": [*required]}


def tool_schemas(case: str, pattern: str) -> list[Schema]:
    """Give each tool's parameters. peers/python/typed_tools.py has the same as Python types."""
    text, integer = {"type": "string"}, {"type": "integer"}
    texts, null = {"type": "array", "items": text}, {"type": "null"}
    add = record({"a": integer, "b": integer})
    search = record(
        {"query": text}, limit=integer, sort=text | {"enum": ["date", "score"]}, tags={"anyOf": [texts, null]}
    )
    price = {"type": "number", "exclusiveMinimum": 0}
    item = record(
        {"sku": text | {"minLength": 3}, "quantity": integer | {"minimum": 1}, "price": price},
        tags=texts,
        note={"anyOf": [text, null]},
    )
    order = {
        "postcode": text | {"pattern": pattern},
        "country": text | {"enum": ["US", "DE"]},
        "due": text | {"format": "date"},
        "items": {"type": "array", "items": item},
    }
    place = record({"order": record(order)})
    twenty = [search, search, search, place] * 5
    if case in ("image", "typed", "trickle"):
        return []
    return {"schemas": twenty, "argument": [place], "tools8_read": [add, *twenty]}.get(case, [add])


def workload(case: str, seed: int, folder: Path, python: bool) -> dict[str, Any]:
    """Give a case's fields of the workload. What is too large for an argument goes into a file in `folder`."""
    dice = random.Random(f"{case} {seed}")
    scale, pattern = dice.uniform(0.9, 1.1), dice.choice(PATTERNS)
    fields: dict[str, Any] = {}
    data = b""
    if case == "image":
        data = b"\x89PNG\r\n\x1a\n" + dice.randbytes(int(1_000_000 * scale))
    elif case in ("argument", "typed"):
        items = [
            {"sku": f"SKU-{i}", "quantity": i + 1, "price": 9.5 + i, "tags": ["a", "b"], "note": None}
            for i in range(int(200 * scale))
        ]
        order = {"postcode": "12345", "country": "DE", "due": "2027-01-02", "items": items}
        data = json.dumps({"order": order} if case == "argument" else order).encode()
        fields = dict(items=len(items), steps=int(case == "argument"))
    elif case == "tools8_read":
        fields = dict(steps=8, read=True)
    elif case == "history_read":
        fields = dict(steps=8, read=True, history=2 * int(100 * scale), width=200)
    elif case == "result":
        line = (JAPANESE if python else PROSE).encode()
        data = line * int(100_000 * scale / len(line))
        fields = dict(steps=1)
    elif case == "trickle":
        fields = dict(deltas=int(1000 * scale))
    (folder / "data").write_bytes(data)
    schemas = [json.dumps(schema) for schema in tool_schemas(case, pattern)]
    return fields | dict(case=case, data=str(folder / "data"), pattern=pattern, schemas=schemas, tools=len(schemas))
