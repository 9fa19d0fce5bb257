"""Turns an annotation into a JSON Schema, and into a function that makes that type from JSON's values.

The library checks values against the schema. A converter still raises ValueError for a value that is not its
own, which is how a union finds its members. The text of that error is for the model.
"""

from __future__ import annotations

import collections.abc as abc
import enum
import sys
import types
import typing
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import isfinite
from typing import Any, NamedTuple

from .._json import LongNumber, dumps, loads, with_plain_floats
from .annotations import resolve
from .union_schemas import CLASS, Converter, Schema, Unions


class Codec(NamedTuple):
    """How a type is written in JSON, and read back."""

    schema: Schema
    convert: Converter


class Field(NamedTuple):
    """A parameter of a function, or a member of a class."""

    name: str
    annotation: Any
    required: bool
    default: Any = ...
    description: str = ""


class ByPydantic:
    """The converter of a type that pydantic reads. It reads text, so a caller that has the text can spare a step."""

    def __init__(self, adapter: Any, refusal: Any) -> None:
        self._adapter, self._refusal = adapter, refusal

    def __call__(self, value: Any) -> Any:
        return self.of_json(dumps(value))

    def of_json(self, text: bytes) -> Any:
        try:
            return self._adapter.validate_json(text)
        except self._refusal as error:
            # Its own text quotes each input, into which a validator may have put what the model must not see.
            reasons = [(".".join(map(str, each["loc"])), each["msg"]) for each in error.errors()]
            raise ValueError("; ".join(f"{at}: {why}" if at else why for at, why in reasons)) from error


def _expect(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"expected {kind.__name__}, not {type(value).__name__}")
    return value


def _collect(kind: Callable[[list[Any]], Any], items: list[Any]) -> Any:
    try:
        return kind(items)
    except TypeError as error:
        raise ValueError("a set cannot hold an array or an object") from error


def _digits(value: Any) -> str:
    """Give a number as it was written."""
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        raise ValueError(f"expected a number, not {type(value).__name__}")
    return value.text if isinstance(value, LongNumber) else repr(value)


def _integer(value: Any) -> int:
    if type(value) is int:
        return value
    from fractions import Fraction

    number = Fraction(_digits(value))
    if number.denominator != 1:
        raise ValueError(f"{value} is not an integer")
    return number.numerator


def _float(value: Any) -> float:
    number = float(_digits(value))
    if number in (float("inf"), float("-inf")):
        raise ValueError("the number is too large")
    return number


_PLAIN = {
    int: Codec({"type": "integer"}, _integer),
    float: Codec({"type": "number"}, _float),
    str: Codec({"type": "string"}, lambda value: _expect(value, str)),
    bool: Codec({"type": "boolean"}, lambda value: _expect(value, bool)),
    type(None): Codec({"type": "null"}, lambda value: _expect(value, type(None))),
}
_QUALIFIERS = ("Required", "NotRequired", "ReadOnly")
_LISTS = {
    list: list,
    abc.Sequence: list,
    abc.MutableSequence: list,
    abc.Collection: list,
    abc.Iterable: list,
    set: set,
    abc.MutableSet: set,
    frozenset: frozenset,
    abc.Set: frozenset,
}


class SchemaBuilder:
    """Makes the codecs of one schema, and collects the definitions that they refer to."""

    def __init__(self) -> None:
        self._definitions: Schema = {}
        self._open: dict[Any, list[Codec]] = {}  # the types being made, each with a place for its codec
        self._names: dict[Any, str] = {}  # those that turned out to hold themselves
        self._unions = Unions(self._definitions)
        self._has_pydantic = False

    def root(self, schema: Schema) -> Schema:
        """Complete the outermost schema. Providers want an object there, not a reference."""
        if "$ref" in schema:
            schema = self._definitions[schema["$ref"].rpartition("/")[2]]
        return self._unions.publish(schema)

    def lossless(self, schema: Schema, convert: Converter) -> Converter:
        """Complete an outermost converter. Only pydantic ignores keys, so only its values need the check."""
        if not (self._has_pydantic and self._unions.occur(schema)):
            return convert
        from .union_values import lossless

        return lossless(self._unions, schema, convert)

    def of(self, annotation: Any) -> Codec:
        """Give the codec of an annotation, or raise TypeError."""
        if annotation is None:
            annotation = type(None)
        if annotation is Any or annotation is object:
            return Codec({}, with_plain_floats)
        if isinstance(annotation, typing.TypeVar):
            return self.of(annotation.__bound__ or Any)
        origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
        if origin is typing.Annotated:
            return self._annotated(annotation)
        if origin in (typing.Union, types.UnionType):
            return self._union([self.of(member) for member in arguments])
        if origin is typing.Literal:
            return _choice(arguments)
        if hasattr(annotation, "__supertype__"):
            return self.of(annotation.__supertype__)
        if type(annotation).__name__ == "TypeAliasType":
            return self._named(annotation, lambda: self.of(annotation.__value__))
        if type(origin).__name__ == "TypeAliasType":
            given = dict(zip(origin.__type_params__, arguments, strict=False))
            return self._named(annotation, lambda: self.of(_substitute(origin.__value__, given)))
        if isinstance(origin, type):
            codec = self._of_class(annotation, origin, arguments)
            if codec is not None:
                return codec
        raise TypeError(f"{annotation!r} cannot be expressed in JSON Schema")

    def _of_class(self, annotation: Any, cls: type, arguments: tuple[Any, ...]) -> Codec | None:
        if cls in _PLAIN:
            return _PLAIN[cls]
        if hasattr(cls, "__get_pydantic_core_schema__") or hasattr(cls, "__pydantic_core_schema__"):
            return self._by_pydantic(annotation)
        if issubclass(cls, enum.Enum):
            schema, convert = _choice(cls)
            return Codec({**schema, CLASS: cls}, convert)
        if cls is tuple and arguments and arguments[-1] is not ...:
            return self._tuple(arguments)
        if cls is tuple or cls in _LISTS:
            make = _LISTS.get(cls, tuple)
            items, convert = self.of(arguments[0] if arguments else Any)
            return Codec(
                {"type": "array", "items": items}, lambda value: _collect(make, [*map(convert, _expect(value, list))])
            )
        if cls in (dict, abc.Mapping, abc.MutableMapping):
            return self._mapping(*(arguments or (str, Any)))
        if hasattr(cls, "__dataclass_fields__") or hasattr(cls, "__required_keys__") or hasattr(cls, "_field_defaults"):
            return self._named(annotation, lambda: self._record(cls, arguments))
        return _scalar(cls)

    def members(self, fields: Iterable[Field]) -> tuple[Schema, dict[str, Converter]]:
        """Give the schema of an object with these fields and no others, and the converter of each."""
        properties, required, converters = {}, [], {}
        for field in fields:
            try:
                codec = self.of(field.annotation)
            except TypeError as error:
                raise TypeError(f"{field.name}: {error}") from None
            if field.default is None and not self._unions.takes_null(codec.schema):  # as in `name: str = None`
                codec = self._union([codec, _PLAIN[type(None)]])
            schema, converters[field.name] = codec
            if field.description:
                schema = {"description": field.description, **schema}
            if field.required:
                required.append(field.name)
            elif isinstance(field.default, (str, int, float, enum.Enum)):
                with suppress(TypeError, ValueError):  # such as infinity, which JSON cannot show
                    schema = {**schema, "default": loads(dumps(field.default))}
            properties[field.name] = schema
        schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
        return schema, converters

    def _named(self, key: Any, make: Callable[[], Codec]) -> Codec:
        """Make the codec of a type that may hold itself. Only then does it become a definition."""
        if key in self._open:
            place = self._open[key]
            name = self._names.setdefault(key, f"{key.__name__}_{len(self._names)}")
            return Codec({"$ref": f"#/$defs/{name}"}, lambda value: place[0].convert(value))
        place = self._open[key] = []
        place.append(make())
        if key not in self._names:
            del self._open[key]
            return place[0]
        self._definitions[self._names[key]] = place[0].schema
        return self._named(key, make)

    def _record(self, cls: type, arguments: tuple[Any, ...]) -> Codec:
        """A dataclass, a TypedDict or a NamedTuple."""
        given = dict(zip(getattr(cls, "__parameters__", ()), arguments, strict=False))
        schema, converters = self.members(
            field._replace(annotation=_substitute(field.annotation, given)) for field in _fields(cls)
        )
        required = set(schema["required"])
        # Tags come first, so that a union does not descend into the wrong member.
        order = sorted(converters, key=lambda name: "enum" not in schema["properties"][name])

        def convert(value: Any) -> Any:
            if not required <= _expect(value, dict).keys() <= converters.keys():
                raise ValueError(f"the keys are not those of {cls.__name__}")
            try:
                return cls(**{name: converters[name](value[name]) for name in order if name in value})
            except AssertionError as error:  # in __post_init__, where pydantic too takes it for a refusal
                raise ValueError(str(error)) from error

        return Codec({**schema, CLASS: cls}, convert)

    def _union(self, codecs: list[Codec]) -> Codec:
        from .union_values import choosing  # slow to import, and most tools have no union

        convert = choosing(self._unions, codecs, recursive=bool(self._names))
        return Codec({"anyOf": [codec.schema for codec in codecs]}, convert)

    def _tuple(self, members: tuple[Any, ...]) -> Codec:
        codecs = [self.of(member) for member in members]
        size = {"minItems": len(codecs), "maxItems": len(codecs)}
        return Codec(
            {"type": "array", "prefixItems": [codec.schema for codec in codecs], **size},
            lambda value: tuple(codec.convert(item) for codec, item in zip(codecs, _expect(value, list), strict=True)),
        )

    def _mapping(self, key: Any, item: Any) -> Codec:
        names, convert_key = Codec({"type": "string", "pattern": "^-?[0-9]+$"}, int) if key is int else self.of(key)
        if names.get("type") != "string" and names:
            raise TypeError(f"{key!r} cannot be the key of a JSON object")
        items, convert = self.of(item)
        schema = {"type": "object", "additionalProperties": items or True}
        if len(names) > 1:
            schema["propertyNames"] = names
        return Codec(schema, lambda value: {convert_key(k): convert(v) for k, v in _expect(value, dict).items()})

    def _annotated(self, annotation: Any) -> Codec:
        """A text describes, a dict adds keywords to the schema, and pydantic reads its own metadata."""
        inner, *metadata = typing.get_args(annotation)
        for_pydantic = any(type(item).__module__.startswith(("pydantic", "annotated_types")) for item in metadata)
        schema, convert = self._by_pydantic(annotation) if for_pydantic else self.of(inner)
        for item in metadata:
            if isinstance(item, str):
                schema = {**schema, "description": item}
            elif isinstance(item, dict):
                schema = {**schema, **item}
        return Codec(schema, convert)

    def _by_pydantic(self, annotation: Any) -> Codec:
        import importlib

        try:
            pydantic = importlib.import_module("pydantic")
        except ImportError as error:
            raise TypeError(f"{annotation!r} needs pydantic") from error
        # Two classes of the same name must not share a definition.
        prefix = f"p{len(self._definitions)}." if self._definitions else ""
        try:
            adapter = pydantic.TypeAdapter(annotation)
            schema = _finite(adapter.json_schema(ref_template=f"#/$defs/{prefix}{{model}}"))
        except pydantic.PydanticUserError as error:
            raise TypeError(f"{annotation!r} cannot be expressed in JSON Schema: {error.message}") from error
        self._definitions.update({prefix + name: value for name, value in schema.pop("$defs", {}).items()})
        self._has_pydantic = True
        return Codec(schema, ByPydantic(adapter, pydantic.ValidationError))


def _finite(schema: Any) -> Any:
    """Leave out each keyword that JSON cannot show, as a default of infinity."""
    if isinstance(schema, dict):
        return {key: _finite(item) for key, item in schema.items() if not isinstance(item, float) or isfinite(item)}
    return [*map(_finite, schema)] if isinstance(schema, list) else schema


def expressible(annotation: Any) -> bool:
    try:
        SchemaBuilder().of(annotation)
    except TypeError:
        return False
    return True


def _substitute(annotation: Any, given: dict[Any, Any]) -> Any:
    """Put the arguments of a generic class in place of its type variables."""
    if isinstance(annotation, typing.TypeVar):
        return given.get(annotation, annotation)
    variables = getattr(annotation, "__parameters__", ()) if typing.get_origin(annotation) else ()
    return annotation[tuple(given.get(variable, variable) for variable in variables)] if variables else annotation


def _fields(cls: Any) -> Iterable[Field]:
    import dataclasses
    import inspect

    annotations = {}
    for base in reversed(cls.__mro__):
        names = {**vars(base), **{variable.__name__: variable for variable in getattr(base, "__type_params__", ())}}
        own = {name: value for name, value in names.items() if isinstance(value, (type, typing.TypeVar))}
        module = getattr(sys.modules.get(base.__module__), "__dict__", {})
        for name, annotation in inspect.get_annotations(base).items():
            annotations[name] = (annotation, module, {**own, base.__name__: base})

    if hasattr(cls, "__dataclass_fields__"):
        for name, parameter in inspect.signature(cls).parameters.items():
            annotation = resolve(*annotations[name])
            annotation = annotation.type if isinstance(annotation, dataclasses.InitVar) else annotation
            yield Field(name, annotation, parameter.default is parameter.empty, parameter.default)
    elif hasattr(cls, "_field_defaults"):
        for name in cls._fields:
            annotation = resolve(*annotations[name]) if name in annotations else Any
            yield Field(name, annotation, name not in cls._field_defaults, cls._field_defaults.get(name, ...))
    else:
        for name, source in annotations.items():
            annotation, required = resolve(*source), name in cls.__required_keys__
            # __required_keys__ cannot see these in an annotation that was a string.
            while (qualifier := getattr(typing.get_origin(annotation), "_name", "")) in _QUALIFIERS:
                annotation = typing.get_args(annotation)[0]
                required = required if qualifier == "ReadOnly" else qualifier == "Required"
            yield Field(name, annotation, required)


def _choice(members: Iterable[Any]) -> Codec:
    """A Literal or an Enum."""
    pairs = [(loads(dumps(member)), member) for member in members]
    schema: Schema = {"enum": [plain for plain, _ in pairs]}
    kinds = {type(plain) for plain, _ in pairs}
    if len(kinds) == 1 and kinds <= _PLAIN.keys():
        schema = {**_PLAIN[kinds.pop()].schema, **schema}

    def convert(value: Any) -> Any:
        for plain, member in pairs:
            if plain == value and isinstance(plain, bool) == isinstance(value, bool):
                return member
        raise ValueError(f"{value!r} is not one of {schema['enum']}")

    return Codec(schema, convert)


def _scalar(cls: Any) -> Codec | None:
    """A class of the standard library that is written as a string."""
    import datetime
    import decimal
    import pathlib
    import uuid

    formats = {datetime.datetime: "date-time", datetime.date: "date", datetime.time: "time"}
    if cls in formats:
        # Python 3.10 does not read the Z.
        return Codec(
            {"type": "string", "format": formats[cls]},
            lambda value: cls.fromisoformat(_expect(value, str).replace("Z", "+00:00")),
        )
    if cls is uuid.UUID:
        return Codec({"type": "string", "format": "uuid"}, lambda value: cls(_expect(value, str)))
    if issubclass(cls, pathlib.PurePath):
        return Codec({"type": "string", "format": "path"}, lambda value: cls(_expect(value, str)))
    if cls is decimal.Decimal:
        return Codec({"type": "number"}, lambda value: cls(_digits(value)))
    return None
