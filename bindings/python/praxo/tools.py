"""Tools: functions that a model may call."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial, update_wrapper
from types import MethodType
from typing import TYPE_CHECKING, Annotated, Any, Generic, ParamSpec, TypeVar, overload

from ._config import keywords
from ._sealed import Sealed

if TYPE_CHECKING:
    from ._abi import CToolCall
    from ._run import Run
    from .records import Record

P = ParamSpec("P")
R = TypeVar("R")
Deps = TypeVar("Deps")


class Context(Sealed, Generic[Deps]):
    """What a tool may know of its call. A parameter of this type is filled in, and hidden from the model.

    `deps` is the caller's own object. `session` has the `id`, `tenant_id` and `workspace_id`.
    `idempotency_key` is the same for every attempt at this call, in any process.
    """

    deps: Deps
    session: Record
    run_id: str
    call_id: str
    name: str
    idempotency_key: str
    traceparent: str
    _run: Run
    _task_id: int

    def __init__(self, run: Run, task_id: int, call: CToolCall, session: Record) -> None:
        vars(self).update(
            _run=run,
            _task_id=task_id,
            deps=run.deps,
            session=session,
            run_id=call.run_id.decode(),
            call_id=call.id.decode(),
            name=call.name.decode(),
            idempotency_key=call.idempotency_key.decode(),
            traceparent=call.traceparent.decode(),
        )

    @property
    def cancelled(self) -> bool:
        """Whether a plain function should stop early. An async one is cancelled as asyncio does it."""
        return self._run.cancelled or self._task_id in self._run.stopped

    def __repr__(self) -> str:
        return f"Context(name={self.name!r}, call_id={self.call_id!r}, run_id={self.run_id!r})"


def _body(function: Any) -> Any:
    """Give the function that a call ends up in."""
    import inspect

    while isinstance(function, (partial, Tool)):
        function = function.func if isinstance(function, partial) else function.function
    return function if inspect.isroutine(function) or inspect.isclass(function) else type(function).__call__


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

    def __init__(
        self,
        function: Callable[P, R],
        *,
        name: str | None = None,
        description: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        import inspect

        from ._docstring import parse

        if not callable(function):
            raise TypeError(f"a tool must be a function, not {type(function).__name__}")
        named = function.func if isinstance(function, partial) else function
        update_wrapper(self, named, updated=())
        self.__wrapped__ = function
        name = name or getattr(named, "__name__", type(named).__name__)
        if name == "<lambda>":
            raise TypeError("a lambda has no name: give it one with praxo.tool(function, name=...)")
        summary, described = parse(inspect.getdoc(named) or "")
        vars(self).update(function=function, name=name, description=summary if description is None else description)

        self._context = ""  # the parameter that takes the Context
        self._converters: list[tuple[str, type | None, Callable[[Any], Any]]] = []
        self._convert_other: Callable[[Any], Any] | None = None  # for **keywords
        self._defaults: dict[str, Callable[[], Any]] = {}
        try:
            vars(self)["parameters"] = self._read_signature(described, parameters)
        except TypeError as error:
            raise TypeError(f"tool {self.name}: {error}") from None
        vars(self)["spec"] = {
            "name": self.name,
            "description": self.description,
            "parameters": self.parameters,
            "parallel": is_async(function),
            **keywords(options),
        }

    def _read_signature(self, described: dict[str, str], given: Mapping[str, Any] | None) -> dict[str, Any]:
        """Learn how to call the function, and give the schema of its arguments."""
        import inspect

        from ._annotations import of_parameter, parameters_of
        from ._types import Field, Shapes, expressible

        body = inspect.unwrap(_body(self.function))
        if inspect.isgeneratorfunction(body) or inspect.isasyncgenfunction(body):
            if body is _body(self.function):
                raise TypeError("a generator cannot be a tool: return its result")
        parameters = parameters_of(self.function)
        self._is_method = inspect.isfunction(self.function) and bool(parameters) and parameters[0].name == "self"
        if self._is_method:
            del parameters[0]  # __get__ binds it
        bound = self.function.keywords if isinstance(self.function, partial) else {}
        fields, others = [], None
        for parameter in parameters:
            name, default = parameter.name, parameter.default
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.POSITIONAL_ONLY):
                raise TypeError(f"{name}: a model passes its arguments by name")
            if name in bound:
                continue
            annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
            annotation = of_parameter(annotation, getattr(body, "__globals__", {}))
            if annotation is Context:
                self._context = name
                continue
            if given is not None and not expressible(annotation):
                annotation = Any
            if parameter.kind is parameter.VAR_KEYWORD:
                others = None if bound else annotation  # a model must not replace what partial has bound
                continue
            required = default is parameter.empty
            if type(default).__name__ == "FieldInfo":  # as in `count: int = pydantic.Field(5, ge=1)`
                annotation, required = Annotated[annotation, default], default.is_required()
                if not required:
                    self._defaults[name] = partial(default.get_default, call_default_factory=True)
                default = None if default.default is None else default
            fields.append(Field(name, annotation, required, default, described.get(name, "")))

        shapes = Shapes()
        schema, converters = shapes.members(fields)
        for field in fields:
            exact = field.annotation if field.annotation in (int, float, str, bool) else None
            self._converters.append(
                (field.name, exact, shapes.lossless(schema["properties"][field.name], converters[field.name]))
            )
        if others is not None:
            other_schema, convert = shapes.of(others)
            self._convert_other = shapes.lossless(other_schema, convert)
            schema["additionalProperties"] = other_schema or True
        schema = shapes.root(schema)
        return schema if given is None else dict(given)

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
def tool(function: Callable[P, R], /, **options: Any) -> Tool[P, R]: ...
@overload
def tool(**options: Any) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Make a tool of a function, as `@tool` or `@tool(...)`. Its signature and docstring give the schema.

    `name`, `description` and `parameters` (a JSON Schema) replace what the function says. The other options
    are `requires_approval`, `idempotent`, `risk`, `timeout_ms`, `max_concurrent` and `parallel`, which is
    the default for an async function. An annotation that JSON Schema cannot express is a TypeError.
    """
    return partial(Tool, **options) if function is None else Tool(function, **options)
