"""Writes a value of the caller's types as the JSON that its converter reads."""

from __future__ import annotations

import dataclasses
import math
import sys
from collections.abc import Mapping, Set
from decimal import Decimal
from typing import Any

from .._json import Exact, _plain, json_answer

_COLLECTIONS = (list, tuple, Set)
_SCALARS = frozenset((str, int, float, bool, type(None)))


def to_json(value: Any) -> bytes:
    """Give the JSON, or raise TypeError or ValueError."""
    return json_answer(_as_input(value))


def as_answer(value: Any, typed: bool) -> Any:
    """Give a final tool's result the form of its schema. Only an answer that is `typed` gets computed fields back.

    A pydantic model keeps its own dump, since later turns show the answer to a model.
    """
    if type(value) in _SCALARS:
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {each.name: getattr(value, each.name) for each in dataclasses.fields(value) if each.init or not typed}
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()  # pyright: ignore[reportAttributeAccessIssue]
    elif isinstance(value, Set):
        value = _plain(value)
    if isinstance(value, Mapping):
        return {key: as_answer(item, typed) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [as_answer(item, typed) for item in value]
    return Exact(value) if isinstance(value, Decimal) else value


def _as_input(value: Any, in_model: bool = False) -> Any:
    """Leave out what a class works out by itself, and give each value the form that its schema has."""
    if hasattr(type(value), "model_fields"):
        return _of_model(value)
    if hasattr(value, "get_secret_value"):
        value = value.get_secret_value()
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        members = [(field, getattr(value, field.name)) for field in dataclasses.fields(value) if field.init]
        value = {field.name: item for field, item in members if not _is_unwritable_default(item, field.default)}
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()  # pyright: ignore[reportAttributeAccessIssue]
    if isinstance(value, Mapping):
        return {key: _as_input(item, in_model) for key, item in value.items()}
    if isinstance(value, _COLLECTIONS):
        return [_as_input(item, in_model) for item in value]
    if in_model:
        return sys.modules["pydantic_core"].to_jsonable_python(value, fallback=_plain)
    return Exact(value) if isinstance(value, Decimal) else value


def _is_unwritable_default(value: Any, default: Any) -> bool:
    """JSON has no infinity and no NaN, but a field that is left out gets its default again."""
    return isinstance(value, float) and not math.isfinite(value) and repr(value) == repr(default)


def _of_model(model: Any) -> Any:
    """A pydantic model's own dump is for showing: it masks secrets, leaves out fields, and has other aliases."""
    if getattr(model, "__pydantic_root_model__", False):
        return _as_input(model.root, in_model=True)
    shown = model.model_dump(mode="json", by_alias=False, round_trip=True, warnings=False)
    written = _as_input(model.model_extra or {}, in_model=True)
    for name, field in type(model).model_fields.items():
        value, alias = getattr(model, name), field.validation_alias
        if _is_unwritable_default(value, field.default):
            continue
        alias = getattr(alias, "choices", [alias])[0]
        # What a serializer of the field has made one text or number of, its validator reads back.
        is_scalar = isinstance(shown, dict) and not isinstance(shown.get(name, {}), (dict, list))
        use_shown = is_scalar and not hasattr(value, "get_secret_value")
        written[alias if isinstance(alias, str) else name] = shown[name] if use_shown else _as_input(value, True)
    return written
