"""Makes JSON Schemas from Python's types and functions, and values of those types from JSON."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Union

from .._json import _scan, may_overflow, scan_exactly
from .annotations import of_parameter, parameters_of
from .builder import ByPydantic, Field, SchemaBuilder, expressible
from .docstring import parse


def structured_output(annotation: Any) -> tuple[dict[str, Any], Callable[[str], Any]]:
    """Give the configuration for an `output_type`, and the function that makes a value of it from an answer's text."""
    if isinstance(annotation, (list, tuple)):  # any one of them
        annotation = Union[tuple(annotation)]  # noqa: UP007
    builder = SchemaBuilder()
    schema, convert = builder.of(annotation)
    convert = builder.lossless(schema, convert)
    config: dict[str, Any] = {"schema": builder.root(schema)}
    if isinstance(annotation, type) and annotation.__name__.isidentifier() and annotation.__name__.isascii():
        config["name"] = annotation.__name__

    def read(text: str) -> Any:
        if isinstance(convert, ByPydantic) and not may_overflow(data := text.encode()):
            return convert.of_json(data)
        try:
            value, end = scan_exactly(text := text.strip(), 0)
        except StopIteration:  # a stored run may have had no type
            value, end = None, -1
        if end != len(text):
            raise ValueError("it is not JSON")
        return convert(value)

    return config, read


def input_schema(annotation: Any) -> dict[str, Any]:
    """Give the parameters of a subagent that takes an `input_type`."""
    schema: dict[str, Any] = structured_output(annotation)[0]["schema"]
    if schema.get("type") != "object":
        raise TypeError(f"input_type must be a class with fields, such as a dataclass, not {annotation!r}")
    return schema


class Signature:
    """The schema of a tool's arguments, and what is needed to call its function with them."""

    def __init__(self, function: Callable[..., Any], body: Any, context: type, documented: Any, given: Any) -> None:
        """`body` is where a call of `function` ends up, and `context` the class of the parameter that is filled in.

        `documented` has the docstring. `given` is a schema to show in place of the signature's, or None.
        """
        self.summary, texts = parse(inspect.getdoc(documented) or "")
        unwrapped = inspect.unwrap(body)
        if body is unwrapped and (inspect.isgeneratorfunction(body) or inspect.isasyncgenfunction(body)):
            raise TypeError("a generator cannot be a tool: return its result")
        self.scan = scan_exactly  # reads the arguments
        self.context = ""  # the parameter that takes the Context
        self.converters: list[tuple[str, type | None, Callable[[Any], Any]]] = []
        self.convert_other: Callable[[Any], Any] | None = None  # for **keywords
        self.defaults: dict[str, Callable[[], Any]] = {}
        parameters = parameters_of(function)
        self.is_method = inspect.isfunction(function) and bool(parameters) and parameters[0].name == "self"
        if self.is_method:
            del parameters[0]  # Tool.__get__ binds it
        bound = function.keywords if isinstance(function, partial) else {}
        fields, others = [], None
        for parameter in parameters:
            name, kind, default = parameter.name, parameter.kind, parameter.default
            if kind is parameter.VAR_POSITIONAL or kind is parameter.POSITIONAL_ONLY:
                raise TypeError(f"{name}: a model passes its arguments by name")
            if name in bound:
                continue
            annotation = of_parameter(parameter.annotation, getattr(unwrapped, "__globals__", {}), context)
            if annotation is context:
                self.context = name
                continue
            if given is not None and annotation is not Any and not expressible(annotation):
                annotation = Any
            if kind is parameter.VAR_KEYWORD:
                others = None if bound else annotation  # a model must not replace what partial has bound
                continue
            required = default is parameter.empty
            if type(default).__name__ == "FieldInfo":  # as in `count: int = pydantic.Field(5, ge=1)`
                annotation, required = Annotated[annotation, default], default.is_required()
                if not required:
                    self.defaults[name] = partial(default.get_default, call_default_factory=True)
                default = None if default.default is None else default
            fields.append(Field(name, annotation, required, default, texts.get(name, "")))

        if given is not None and others in (None, Any) and all(field.annotation is Any for field in fields):
            self.schema, self.scan = dict(given), _scan  # the function takes JSON's values as they are
            return
        builder = SchemaBuilder()
        schema, converters = builder.members(fields)
        for field in fields:
            exact = field.annotation if field.annotation in (int, float, str, bool) else None
            self.converters.append(
                (field.name, exact, builder.lossless(schema["properties"][field.name], converters[field.name]))
            )
        if others is not None:
            other_schema, convert = builder.of(others)
            self.convert_other = builder.lossless(other_schema, convert)
            schema["additionalProperties"] = other_schema or True
        schema = builder.root(schema)
        self.schema = schema if given is None else dict(given)
