"""Read-only objects. The wire's are dicts under their wire keys, which also have snake_case attributes."""

from __future__ import annotations

from _thread import RLock
from collections.abc import Callable
from operator import methodcaller
from typing import TYPE_CHECKING, Any, Literal, NoReturn

if TYPE_CHECKING:
    from decimal import Decimal

    from .types import EventType, PendingKind, Role

loading = RLock()  # held while the rest of a task is read, so that no other thread answers the task meanwhile


def camel(name: str) -> str:
    """Spell a snake_case name as the wire does."""
    if "_" not in name:
        return name
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def optional(key: str, default: object) -> Any:
    """Make the attribute of a key that the wire leaves out when it is empty."""
    return property(methodcaller("get", key, default))


def from_wire(key: str, doc: str | None = None) -> Any:
    """Make the attribute of a key in an object's `_wire`. The wire leaves out a text that is empty."""
    return property(lambda self: self._wire.get(key, ""), doc=doc)


class Sealed:
    """An object that reads its settings once, when it is made. Its own code sets them through `vars`.

    What the class defines can be replaced, as when a test patches a method, and so can a private name.
    """

    if not TYPE_CHECKING:  # a type checker takes a __setattr__ for leave to assign anything

        def __setattr__(self, name: str, value: object) -> None:
            if not name.startswith("_") and not hasattr(type(self), name):
                kind = type(self).__name__
                raise AttributeError(f"cannot assign to {kind}.{name}: it would have no effect. Make a new {kind}")
            object.__setattr__(self, name, value)


class Record(dict[str, Any]):
    """A JSON object in which `record.run_id` is `record["runId"]`. `dict(record)` is a copy to change."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        if not name.startswith("_") and camel(name) in self:
            return self[camel(name)]
        raise AttributeError(f"{type(self).__name__} has no {name!r}")

    def __missing__(self, key: str) -> Any:
        if isinstance(key, str) and camel(key) in self:
            return self[camel(key)]
        raise KeyError(key)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in self.items())})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)

    # A run's requests share their messages, so a change to one would turn up in the next.
    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} is read-only: change a copy, made by dict()")

    if not TYPE_CHECKING:
        __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


if TYPE_CHECKING:

    class Declared(dict[str, Any]):
        """A Record whose attributes are all declared. Its __getattr__ would hide a mistyped one from a type checker."""

else:
    Declared = Record


class SessionIds(Declared):
    """The ids of a run's session."""

    __slots__ = ()
    id: str
    tenant_id: str
    workspace_id: str


class Message(Declared):
    """One turn of a conversation. The content of a tool's message is JSON text."""

    __slots__ = ()
    role: Role = optional("role", "")
    content: str = optional("content", "")
    reasoning: str = optional("reasoning", "")
    tool_id: str = optional("toolId", "")
    is_error: bool = optional("isError", False)
    synthetic: bool = optional("synthetic", False)  # libpraxo wrote it, as it does a request for a repair
    final: bool = optional("final", False)  # a final tool or a handoff gave this answer
    provider_data: dict[str, Any]  # this and the next two are there only where the wire has them
    edited_arguments: dict[str, Any]
    summary: dict[str, Any]

    @property
    def tool_calls(self) -> list[Record]:
        return [Record(call) for call in self.get("toolCalls", ())]

    @property
    def content_blocks(self) -> list[Record]:
        return [Record(block) for block in self.get("contentBlocks", ())]


class Usage(Declared):
    """Token counts. The input includes the cache's reads and writes, and the output includes the reasoning."""

    __slots__ = ()
    input_tokens: int
    output_tokens: int
    cached_tokens: int = optional("cachedTokens", 0)
    cache_write_tokens: int = optional("cacheWriteTokens", 0)
    reasoning_tokens: int = optional("reasoningTokens", 0)
    estimated: bool = optional("estimated", False)

    @property
    def cost(self) -> Decimal | None:
        """The exact cost, or None if a model that answered has no price."""
        from decimal import Decimal

        if (cost := self.get("cost")) is None:
            return None
        number, _, divisor = str(getattr(cost, "text", cost)).partition("/")
        return Decimal(number) / Decimal(divisor) if divisor else Decimal(number)


class Event(Declared):
    """What a sink receives. `at` is an RFC 3339 time."""

    __slots__ = ()
    type: EventType
    session_id: str
    run_id: str = optional("runId", "")
    at: str

    @property
    def data(self) -> Record:
        return Record(self.get("data", ()))


class Action(Declared):
    """What a policy decides on: a "model.generate" or a "tool.invoke". The session holds only its ids.

    `agent` names the agent or subagent that acts, `risk` is the tool's, and `model` is "provider:name" for a model.
    """

    __slots__ = ("__weakref__", "_facts")
    _facts: Record | Callable[[], Record]
    type: Literal["model.generate", "tool.invoke"]
    name: str
    arguments: dict[str, Any]
    run_id: str
    session: SessionIds
    attributes: dict[str, Any]
    agent: str = optional("agent", "")
    risk: str = optional("risk", "")
    model: str = optional("model", "")

    @property
    def labels(self) -> list[str]:
        return list(self.get("labels", ()))

    @property
    def facts(self) -> Record:
        """The session's facts: a list of values for each name. They are read from the library when first wanted."""
        return self._load()

    def _load(self) -> Record:
        with loading:
            facts = self._facts if hasattr(self, "_facts") else Record(self.get("facts", ()))
            self._facts = facts = facts if isinstance(facts, Record) else facts()
            return facts

    def __missing__(self, key: str) -> Any:
        return self.facts if key == "facts" else Record.__missing__(self, key)  # type: ignore[arg-type]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),), (None, {"_facts": self.facts})


class Pending(Declared):
    """A call that waits for a decision: an "approval", or an "outcome_unknown" that a crash cut off."""

    __slots__ = ()
    id: str
    kind: PendingKind
    name: str
    arguments: dict[str, Any]
    rule: str = optional("rule", "")
    reason: str = optional("reason", "")
    run_id: str  # for an approver, and from `Store.pending`
    session: SessionIds  # for an approver
    session_id: str  # from `Store.pending`
