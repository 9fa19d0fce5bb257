"""Spells Python's snake_case keys as the library does. The users' own keys, as in a schema, stay as they are."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._json import Exact, argument
from .errors import Error
from .records import camel

# The keys whose value is one of our objects, or a list of them.
_OBJECTS = frozenset(
    "cache cacheHint callbackPrice context fallbacks grants identityProvider labels limits memory message messages "
    "model oauth patterns pii policy price quirks reasoning responseFormat responses rules store structuredOutput "
    "summarize telemetry toolCalls usage".split()
)
# The keys whose value has the user's names for keys, and our objects for values.
_NAMED = frozenset(("budgets", "facts", "mcpServers", "subagents"))
# The usual keys of a message, which need no respelling at any depth. A history has thousands of them.
_SAME_SPELLING = frozenset("role content toolId isError id name arguments".split())
_FOREIGN_KEYS = {
    "instructions": "system_prompt",
    "messageHistory": "session",
    "maxTurns": "max_steps",
    "sessionId": "session",
}


def wire(value: Any) -> Any:
    """Respell one of our objects, or a list of them."""
    if type(value) is dict and _SAME_SPELLING.issuperset(value):
        return value.copy()
    if isinstance(value, (list, tuple)):
        return [*map(wire, value)]
    if not isinstance(value, (dict, Mapping)):
        return value
    respelled: dict[str, Any] = {}
    for name, item in value.items():
        key = camel(name) if isinstance(name, str) else name
        if key == "apiKey" and callable(item):
            from ._keys import name_of

            key, item = "apiKeyFunction", name_of(item)
        if key in respelled:
            raise Error("INVALID_ARGUMENT", f"{key} is given twice, in two spellings")
        if key in _NAMED and isinstance(item, Mapping):
            item = {user_name: wire(entry) for user_name, entry in item.items()}
        elif type(item).__name__ == "Decimal":  # such as a price; importing the class is slow
            item = Exact(item)
        respelled[key] = wire(item) if key in _OBJECTS else item
    return respelled


def keywords(values: Mapping[str, Any]) -> dict[str, Any]:
    """Respell keyword arguments, of which None means left out."""
    respelled: dict[str, Any] = wire({name: value for name, value in values.items() if value is not None})
    return respelled


def refuse_functions(config: Mapping[str, Any], advice: str) -> None:
    """Name the keyword that has a function. As a rule it is a hook, mistyped or in the wrong place."""
    for key, value in config.items():
        if key in ("api_key", "apiKeyFunction"):
            raise Error("INVALID_ARGUMENT", "api_key belongs in the model's dict, beside provider and name")
        if callable(value):
            raise Error("INVALID_ARGUMENT", f"{key} cannot be a function: {advice}")


def decision(value: Any) -> Any:
    """Spell out a decision on a pending call. What is none is left for the library to refuse."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, tuple) and len(value) == 2:
        return {**decision(value[0]), "reason": value[1]}
    if value is True or value is False:
        value = "approve" if value else "reject"
    return {
        "decision": {"allow": "approve", "deny": "reject"}.get(value, value) if isinstance(value, str) else repr(value)
    }


def decisions_json(decisions: Mapping[str, Any]) -> bytes:
    if not isinstance(decisions, Mapping):
        raise TypeError(f"decisions must be a dict by the ids of pending calls, not {type(decisions).__name__}")
    return argument({key: decision(value) for key, value in decisions.items()}, "decisions")


def refuse_foreign_keys(config: Mapping[str, Any], name: str) -> None:
    """Name our keyword for one from another agent library. The library would suggest one that is spelled alike."""
    for key in _FOREIGN_KEYS.keys() & config.keys():
        raise Error("AGENT_INVALID_OPTIONS", f"{name}{key} is an unknown key; here that is {_FOREIGN_KEYS[key]}")
    subagents = config.get("subagents")
    for child, entry in subagents.items() if isinstance(subagents, dict) else ():
        if isinstance(entry, dict):
            refuse_foreign_keys(entry, f"{name}subagents.{child}.")
