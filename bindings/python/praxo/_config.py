"""Spells Python's snake_case keys as the library does. The users' own keys, as in a schema, stay as they are."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .errors import Error
from .records import camel

# The keys whose value is one of our objects, or a list of them.
_OBJECTS = frozenset(
    "cache cacheHint context fallbacks grants limits memory message messages model patterns pii policy "
    "quirks reasoning responseFormat responses rules store structuredOutput summarize telemetry toolCalls usage".split()
)
# The keys whose value has the user's names for keys, and our objects for values.
_NAMED = frozenset(("mcpServers", "subagents"))
# The usual keys of a message, which need no respelling at any depth. A history has thousands of them.
_SETTLED = frozenset("role content toolId isError id name arguments".split())


def wire(value: Any) -> Any:
    """Respell one of our objects, or a list of them."""
    if type(value) is dict and _SETTLED.issuperset(value):
        return value.copy()
    if isinstance(value, (list, tuple)):
        return [*map(wire, value)]
    if not isinstance(value, (dict, Mapping)):
        return value
    respelled: dict[str, Any] = {}
    for name, item in value.items():
        key = camel(name) if isinstance(name, str) else name
        if key in respelled:
            raise Error("INVALID_ARGUMENT", f"{key} is given twice, in two spellings")
        if key in _NAMED and isinstance(item, Mapping):
            item = {user_name: wire(entry) for user_name, entry in item.items()}
        respelled[key] = wire(item) if key in _OBJECTS else item
    return respelled


def keywords(values: Mapping[str, Any]) -> dict[str, Any]:
    """Respell keyword arguments, of which None means left out."""
    respelled: dict[str, Any] = wire({name: value for name, value in values.items() if value is not None})
    return respelled
