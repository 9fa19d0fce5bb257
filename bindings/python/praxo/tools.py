"""Tools: functions that a model may call."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import WRAPPER_ASSIGNMENTS, partial
from types import MethodType
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, overload

from ._config import keywords
from .records import Sealed, SessionIds

if TYPE_CHECKING:
    import typing_extensions
    from typing_extensions import Unpack

    from ._keywords import CallKeywords, ToolKeywords
    from ._schema import Signature

    # With a default, `Context` alone is a whole annotation. `typing` has defaults only from Python 3.13.
    Deps = typing_extensions.TypeVar("Deps", covariant=True, default=Any)
else:
    Deps = TypeVar("Deps", covariant=True)

P = ParamSpec("P")
R = TypeVar("R")
WHOLE_RUN = 0  # among the ids of cancelled tasks, which start at 1


class TaskContext(Sealed, Generic[Deps]):
    """What a tool or a hook may know of its run.

    `deps` is the caller's own object. `session` has the `id`, `tenant_id` and `workspace_id`.
    """

    deps: Deps
    session: SessionIds
    run_id: str
    _cancelled_tasks: set[int]
    _task_id: int

    def _fill(self, deps: object, session: SessionIds, run_id: str, task_id: int, cancelled_tasks: set[int]) -> Any:
        """Set what every context has, and give the dict for its other fields."""
        fields = vars(self)
        fields["deps"], fields["session"], fields["run_id"] = deps, session, run_id
        fields["_task_id"], fields["_cancelled_tasks"] = task_id, cancelled_tasks
        return fields

    def _fill_outside_run(self, deps: object, ids: tuple[str, str, str], run_id: str, cancelled: bool) -> Any:
        session = SessionIds(id=ids[0], tenantId=ids[1], workspaceId=ids[2])
        return self._fill(deps, session, run_id, WHOLE_RUN, {WHOLE_RUN} if cancelled else set())

    @property
    def cancelled(self) -> bool:
        """Whether a plain function should stop early. An async one is cancelled as asyncio does it."""
        return WHOLE_RUN in self._cancelled_tasks or self._task_id in self._cancelled_tasks


class Context(TaskContext[Deps], Generic[Deps]):
    """What a tool may know of its call. A parameter of this type is filled in, and hidden from the model.

    It has `deps`, `session` and `run_id`. `idempotency_key` is the same for every attempt at this call, in any process.
    A test makes one to call a tool directly: `refund(7, Context(deps, tenant_id="acme"))`.
    """

    call_id: str
    name: str
    idempotency_key: str
    traceparent: str

    def __init__(
        self,
        deps: Deps = None,  # type: ignore[assignment]
        *,
        session: str = "session",
        tenant_id: str = "",
        workspace_id: str = "",
        run_id: str = "run",
        call_id: str = "call",
        name: str = "",
        idempotency_key: str | None = None,
        traceparent: str = "",
        cancelled: bool = False,
    ) -> None:
        fields = self._fill_outside_run(deps, (session, tenant_id, workspace_id), run_id, cancelled)
        key = os.urandom(16).hex() if idempotency_key is None else idempotency_key  # as two calls never share one
        fields.update(call_id=call_id, name=name, idempotency_key=key, traceparent=traceparent)

    def __repr__(self) -> str:
        return f"Context(name={self.name!r}, call_id={self.call_id!r}, run_id={self.run_id!r})"


def _body(function: Any) -> Any:
    """Give the function that a call ends up in."""
    import inspect

    while isinstance(function, (partial, Tool)):
        function = function.func if isinstance(function, partial) else function.function
    return function if inspect.isroutine(function) or inspect.isclass(function) else type(function).__call__


def _inner_tool(function: Any) -> Tool[..., Any] | None:
    """Give the Tool that a function is, or that it has inside its decorators and partials."""
    import inspect

    while isinstance(function := inspect.unwrap(function, stop=lambda each: isinstance(each, Tool)), partial):
        function = function.func
    return function if isinstance(function, Tool) else None


def is_async(function: Callable[..., Any]) -> bool:
    import inspect

    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(_body(function))


def is_async_generator(function: Callable[..., Any]) -> bool:
    import inspect

    return inspect.isasyncgenfunction(_body(function))


class Tool(Sealed, Generic[P, R]):
    """A function with the `spec` that a model is shown. It can still be called as before. See `tool`."""

    function: Callable[P, R]
    name: str
    description: str
    parameters: dict[str, Any]
    spec: dict[str, Any]
    _signature: Signature
    _is_method: bool
    _options: dict[str, Any]
    _given_parameters: Mapping[str, Any] | None

    def __init__(
        self,
        function: Callable[P, R],
        *,
        name: str | None = None,
        description: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        **options: Unpack[CallKeywords],
    ) -> None:
        from ._schema import Signature

        if not callable(function):
            raise TypeError(f"a tool must be a function, not {type(function).__name__}")
        named = function.func if isinstance(function, partial) else function
        settings = keywords(options)
        if (inner := _inner_tool(function)) is not None:  # a wrapper must not shed `requires_approval`, or its rules
            settings = inner._options | settings
            if parameters is None and named is function:  # a partial has bound some of them
                parameters = inner._given_parameters
            if description is None and named.__doc__ == inner.__doc__:
                description = inner.description
            if not name and getattr(named, "__name__", None) == getattr(inner, "__name__", None):
                name = inner.name
        name = name or getattr(named, "__name__", type(named).__name__)
        if name == "<lambda>":
            raise TypeError("a lambda has no name: give it one with praxo.tool(function, name=...)")
        try:
            signature = Signature(function, _body(function), Context, named, parameters)
        except TypeError as error:
            raise TypeError(f"tool {name}: {error}") from None
        description = signature.summary if description is None else description
        shown = {"name": name, "description": description, "parameters": signature.schema}
        fields = vars(self)  # update_wrapper would take each through Sealed
        fields.update({key: getattr(named, key) for key in WRAPPER_ASSIGNMENTS if hasattr(named, key)})
        fields.update(shown, function=function, spec={**shown, "parallel": is_async(function), **settings})
        fields.update(__wrapped__=function, _signature=signature, _is_method=signature.is_method, _options=settings)
        fields["_given_parameters"] = parameters

    def __call__(self, *arguments: P.args, **named: P.kwargs) -> R:
        return self.function(*arguments, **named)

    def __get__(self, instance: object, owner: type | None = None) -> Tool[..., R]:
        if instance is None or not self._is_method:
            return self
        method: Tool[..., R] = object.__new__(Tool)
        vars(method).update(vars(self), function=MethodType(self.function, instance), _is_method=False)
        return method

    def __repr__(self) -> str:
        return f"Tool({self.name!r})"


@overload
def tool(function: Callable[P, R], /, **options: Unpack[ToolKeywords]) -> Tool[P, R]: ...
@overload
def tool(**options: Unpack[ToolKeywords]) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Make a tool of a function, as `@tool` or `@tool(...)`. Its signature and docstring give the schema.

    `name`, `description` and `parameters` (a JSON Schema) replace what the function says. The other options
    are `requires_approval`, `idempotent`, `risk`, `timeout_ms`, `max_concurrent` and `parallel`, which is
    the default for an async function. With `final`, its result is the run's answer. With `pinned`, an agent with
    `tool_search` offers it from the start.
    An annotation that JSON Schema cannot express is a TypeError.
    """
    return partial(Tool, **options) if function is None else Tool(function, **options)


def wire_spec(tool: Any) -> Mapping[str, Any]:
    """Give what a model is shown of a Tool or a function. A spec stays as it is."""
    if isinstance(tool, Mapping):
        return tool
    spec = (tool if isinstance(tool, Tool) else Tool(tool)).spec
    return {key: spec[key] for key in ("name", "description", "parameters")}
