"""Writes a value of the caller's types as the JSON that its converter reads."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Set
from decimal import Decimal
from typing import Any

from .._json import Exact, json_answer


def to_json(value: Any) -> bytes:
    """Give the JSON, or raise TypeError or ValueError."""
    return json_answer(_as_input(value))


def _as_input(value: Any) -> Any:
    """Leave out what a class works out by itself, and give each value the form that its schema has."""
    if hasattr(type(value), "model_dump"):
        return value.model_dump(mode="json", by_alias=True, round_trip=True)
    if isinstance(value, Decimal):
        return Exact(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: _as_input(item) for key, item in value.items()}
    return [*map(_as_input, value)] if isinstance(value, (list, tuple, Set)) else value
