"""Sorts an agent's arguments into configuration, for the library, and functions, for the binding."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

from ._config import keywords, refuse_functions, wire
from ._drive.handlers import KINDS, Handler, Registration, fetch_key
from ._drive.hooks import POINTS, SYSTEM_PROMPT, Hook, Output, chosen_model, validator
from ._ffi.header import ON_SYSTEM, ON_VALIDATE, TASK_EVENT, TASK_KEY, TASK_MODEL, TASK_POLICY, TASK_TOOL
from ._json import argument
from .records import Event
from .tools import Tool


@cache
def _key_source() -> Handler:
    """Give the one that all agents share. Making a Handler imports inspect, which `import praxo` must not wait for."""
    return Handler(KINDS[TASK_KEY], fetch_key)


class Sink(NamedTuple):
    """A function, or a list to append to, and the types of event that it wants: `["*"]` is all."""

    function: Callable[[Event], object] | list[Event]
    types: Iterable[str] | None = None


def _each(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if type(value) in (list, tuple) else [value]


def remembers(config: Any) -> bool:
    """Say whether a configuration, or that of one of its subagents, has labels, facts or budgets."""
    if not isinstance(config, dict):
        return False
    policy, subagents = config.get("policy"), config.get("subagents")
    if isinstance(policy, dict):
        rules = policy.get("rules")
        conditions = [rule.get("when") for rule in rules if isinstance(rule, dict)] if isinstance(rules, list) else []
        if not policy.keys().isdisjoint(("labels", "runLabels", "facts", "budgets")) or any(
            re.search(r"\bin labels\b|(?<![.\w])(labels\.|facts[.\[])", str(condition)) for condition in conditions
        ):
            return True
    return "sheds" in config or (isinstance(subagents, dict) and any(map(remembers, subagents.values())))


class Setup:
    """All that is needed to make the library's agent, checked as far as Python can."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        computed = [name for name in ("system_prompt", "systemPrompt") if callable(config.get(name))]
        refuse_functions(
            {key: config[key] for key in config if key not in computed}, f"the hooks are {', '.join(POINTS)}"
        )
        self.config = keywords(config)
        self.registrations: list[Registration] = []
        if computed:
            self._add_handler(Handler(SYSTEM_PROMPT, self.config.pop("systemPrompt")), ON_SYSTEM)
        if isinstance(self.config.get("store"), os.PathLike):
            self.config["store"] = f"sqlite:{os.fspath(self.config['store'])}"

    def add(self, kind: int, function: Any, *json: bytes | None) -> None:
        """Have a function do one kind of task."""
        self.registrations.append((KINDS[kind].register, json, Handler(KINDS[kind], function)))

    def add_models(self, model: Any, fallbacks: Any) -> None:
        self._add_handler(_key_source())
        if callable(model):
            self.add(TASK_MODEL, model)
        elif model is not None:
            self.config["model"] = wire(model)
        fallbacks = _each(fallbacks)
        if fallbacks and not any(map(callable, fallbacks)):
            self.config["fallbacks"] = wire(fallbacks)
            return
        self._fallbacks = wire(fallbacks)  # which keeps their key functions alive
        for fallback in self._fallbacks:
            handler = Handler(KINDS[TASK_MODEL], fallback) if callable(fallback) else None
            json = None if handler else argument(fallback, "a fallback")
            self.registrations.append(("praxo_agent_add_fallback", (json,), handler))

    def add_tool(self, given: Any, output: Output) -> None:
        if hasattr(given, "as_tool") and not callable(given):
            raise TypeError("to use an agent as a tool, pass agent.as_tool(name, description)")
        tool = given if isinstance(given, Tool) else Tool(given)
        kind, spec = KINDS[TASK_TOOL], argument(tool.spec, f"tool {tool.name}")
        if tool.spec.get("final"):
            from ._drive.final import final_tool

            kind = final_tool(output)
        self.registrations.append((kind.register, (spec,), Handler(kind, tool.function, tool)))

    def add_policies(self, policies: Any) -> None:
        rules, configs = [], []
        for policy in _each(policies):
            if not isinstance(policy, Mapping):
                self.add(TASK_POLICY, policy)
            elif "effect" in policy:
                rules.append(policy)
            else:
                configs.append(policy)
        # Joining two sets of rules would allow what either alone denies.
        if len(configs) > 1 or (rules and configs and "rules" in configs[0]):
            raise TypeError("policy takes one set of rules, and any number of functions")
        if configs or rules:
            self.config["policy"] = wire({**(configs[0] if configs else {}), **({"rules": rules} if rules else {})})

    def add_hooks(self, output: Output, hooks: Mapping[str, Any]) -> None:
        # Any run may bring an output_type of its own. The library asks this hook only about structured answers.
        self._add_handler(validator(output), ON_VALIDATE)
        for name, functions in hooks.items():
            point, kind = POINTS[name]
            for function in _each(functions):
                self._add_handler(Hook(kind, function, output), point)
        if hooks["on_step"]:
            self._add_handler(chosen_model())

    def _add_handler(self, handler: Handler, *arguments: int) -> None:
        self.registrations.append((handler.kind.register, arguments, handler))

    def add_sinks(self, sinks: Any) -> None:
        records = isinstance(sinks, list) and all(isinstance(item, Event) for item in sinks)
        for sink in [sinks] if records else _each(sinks):
            types = getattr(sink, "types", getattr(sink, "event_types", None))
            function = sink.function if isinstance(sink, Sink) else getattr(sink, "emit", sink)
            wanted = (
                None if types is None else argument([types] if isinstance(types, str) else [*types], "a sink's types")
            )
            self.add(TASK_EVENT, function.append if isinstance(function, list) else function, wanted)
