"""Overrides: within a block, other agents stand in for one agent and for those that have it as a subagent.

An agent is never changed, so another thread or task that shares it sees nothing of this.
"""

from __future__ import annotations

from _thread import RLock
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from .records import camel

Make = Callable[[dict[str, Any], Mapping[str, Any]], Any]  # a stand-in, of all its arguments and the changed ones


class Override:
    """Changes to one agent's arguments, on top of those of the blocks around it."""

    def __init__(self, agent: Any, changes: Mapping[str, Any], make: Make, outer: Override | None) -> None:
        self._agent, self._make, self._outer = agent, make, outer
        self._changes = dict(changes)
        if "model" in changes:  # or a test's model that fails would give way to a real one
            self._changes.setdefault("fallbacks", None)
        if "tools" in changes:
            self._changes["tools"] = tuple(changes["tools"] or ())
        self._made: dict[int, tuple[Any, Any]] = {}  # by the id of an agent: that agent, and its stand-in
        self._making = RLock()
        if any(map(self._affects, self._children(agent))):
            raise TypeError("an agent cannot be its own subagent")

    def stand_in(self, agent: Any) -> Any:
        """Give the agent that runs in this one's place, which may be itself."""
        if not self._affects(agent):
            return agent if self._outer is None else self._outer.stand_in(agent)
        with self._making:
            if id(agent) not in self._made:
                changes = self._changes_to(agent)
                arguments = _merged(agent._arguments, changes)
                if "model" in changes:
                    arguments = _priced(arguments, agent._setup.config)
                arguments["tools"] = [
                    tool._with(self.stand_in(tool.origin)) if _is_subagent(tool) else tool
                    for tool in arguments["tools"]
                ]
                self._made[id(agent)] = agent, self._make(arguments, changes)
            return self._made[id(agent)][1]

    def release(self) -> None:
        """Let go of servers and stores. A task or a stream that outlives the block opens them again."""
        with self._making:
            for _, stand_in in reversed(self._made.values()):
                stand_in._release()

    def _changes_to(self, agent: Any) -> dict[str, Any]:
        outer = {} if self._outer is None else self._outer._changes_to(agent)
        return _merged(outer, self._changes) if agent is self._agent else outer

    def _children(self, agent: Any) -> list[Any]:
        tools = self._changes_to(agent).get("tools", agent._arguments["tools"])
        return [tool.origin for tool in tools if _is_subagent(tool)]

    def _affects(self, agent: Any) -> bool:
        return agent is self._agent or any(map(self._affects, self._children(agent)))


def _is_subagent(tool: object) -> bool:
    return isinstance(tool, tuple) and hasattr(tool, "origin")  # a Subagent, whose module imports this one


def _merged(arguments: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    changed = {*map(camel, changes)}  # `from_config` gives arguments in the wire's spelling
    return {**{name: value for name, value in arguments.items() if camel(name) not in changed}, **changes}


def _priced(arguments: dict[str, Any], real: Mapping[str, Any]) -> dict[str, Any]:
    """Give a function or a script the price of the model that it replaces. A budget on cost needs one."""
    replaced, model = real.get("model"), arguments["model"]
    price = replaced.get("price") if isinstance(replaced, dict) else real.get("callbackPrice")
    if price is not None and callable(model):
        return _merged({"callback_price": price}, arguments)
    if price is not None and isinstance(model, Mapping) and model.get("provider") == "script":
        return arguments | {"model": {"price": price, **model}}
    return arguments


@contextmanager
def overriding(
    in_force: ContextVar[Override | None], agent: Any, changes: Mapping[str, Any], make: Make
) -> Iterator[None]:
    outer = in_force.get()
    override = Override(agent, changes, make, outer)
    override.stand_in(agent)  # a bad argument is refused here, as in a constructor
    in_force.set(override)
    try:
        yield
    finally:
        in_force.set(outer)  # a token would be refused if a fixture ends the block in another context
        override.release()
