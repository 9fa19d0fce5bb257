"""Sorts an agent's arguments into configuration, for the library, and functions, for the binding."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Union

from ._config import keywords, wire
from ._handlers import ApproverHandler, ModelHandler, PolicyHandler, RepairHandler, SinkHandler, ToolHandler
from ._json import argument, scan_exactly
from ._native import Registration
from .records import Event
from .tools import Tool

if TYPE_CHECKING:
    from .agent import Agent


class Sink(NamedTuple):
    """A function, or a list to append to, and the types of event that it wants: `["*"]` is all."""

    function: Callable[[Event], object] | list[Event]
    types: Iterable[str] | None = None


class Subagent(NamedTuple):
    """An agent as another's tool: see `Agent.as_tool`."""

    agent: Agent
    spec: bytes


class OutputType:
    """The schema of an `output_type`, and the way from the answer's text to a value of it."""

    def __init__(self, annotation: Any) -> None:
        from ._types import Shapes

        if isinstance(annotation, (list, tuple)):  # any one of them
            annotation = Union[tuple(annotation)]  # noqa: UP007
        shapes = Shapes()
        schema, convert = shapes.of(annotation)
        self._convert = shapes.lossless(schema, convert)
        self.config = {"schema": shapes.root(schema)}
        if isinstance(annotation, type) and annotation.__name__.isidentifier() and annotation.__name__.isascii():
            self.config["name"] = annotation.__name__  # type: ignore[assignment]

    def convert(self, text: str) -> Any:
        return self._convert(scan_exactly(text.lstrip(), 0)[0])


def _each(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if type(value) in (list, tuple) else [value]


class Setup:
    """All that is needed to make the library's agent, checked as far as Python can."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.config = keywords(config)
        self.registrations: list[Registration] = []
        self.subagents: list[Subagent] = []
        if isinstance(self.config.get("store"), os.PathLike):
            self.config["store"] = f"sqlite:{os.fspath(self.config['store'])}"

    def _register(self, function: str, handler: Any, *json: bytes | None) -> None:
        self.registrations.append(Registration(f"praxo_agent_{function}", json, handler))

    def add_models(self, model: Any, fallbacks: Any) -> None:
        if callable(model):
            self._register("set_model", ModelHandler(model, "model"))
        elif model is not None:
            self.config["model"] = wire(model)
        fallbacks = _each(fallbacks)
        if fallbacks and not any(map(callable, fallbacks)):
            self.config["fallbacks"] = wire(fallbacks)
            return
        for fallback in fallbacks:
            if callable(fallback):
                self._register("add_fallback", ModelHandler(fallback, "a fallback"), None)
            else:
                self._register("add_fallback", None, argument(wire(fallback), "a fallback"))

    def add_tools(self, tools: Iterable[Any]) -> None:
        for each in tools:
            if isinstance(each, Subagent):
                self.subagents.append(each)
            elif hasattr(each, "as_tool") and not callable(each):
                raise TypeError("to use an agent as a tool, pass agent.as_tool(name, description)")
            else:
                tool = each if isinstance(each, Tool) else Tool(each)
                self._register("add_tool", ToolHandler(tool), argument(tool.spec, f"tool {tool.name}"))

    def add_policies(self, policies: Any) -> None:
        rules, configs = [], []
        for policy in _each(policies):
            if not isinstance(policy, Mapping):
                self._register("add_policy", PolicyHandler(policy, "a policy that is no dict"))
            elif "effect" in policy:
                rules.append(policy)
            else:
                configs.append(policy)
        # Joining two sets of rules would allow what either alone denies.
        if len(configs) > 1 or (rules and configs and "rules" in configs[0]):
            raise TypeError("policy takes one set of rules, and any number of functions")
        if configs or rules:
            self.config["policy"] = wire({**(configs[0] if configs else {}), **({"rules": rules} if rules else {})})

    def add_sinks(self, sinks: Any) -> None:
        records = isinstance(sinks, list) and all(isinstance(item, Event) for item in sinks)
        for sink in [sinks] if records else _each(sinks):
            types = getattr(sink, "types", getattr(sink, "event_types", None))
            function = sink.function if isinstance(sink, Sink) else getattr(sink, "emit", sink)
            handler = SinkHandler(function.append if isinstance(function, list) else function, "a sink")
            wanted = (
                None if types is None else argument([types] if isinstance(types, str) else [*types], "a sink's types")
            )
            self._register("add_sink", handler, wanted)

    def add_deciders(self, approver: Any, repairer: Any) -> None:
        if approver is not None:
            self._register("set_approver", ApproverHandler(approver, "approver"))
        if repairer is not None:
            self._register("set_repairer", RepairHandler(repairer, "repairer"))
