"""Chooses a union's member for a value, as pydantic's smart mode does for JSON, but never at the loss of a field."""

from __future__ import annotations

import enum
from collections import deque
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from datetime import datetime
from typing import Any

from .union_schemas import Converter, Schema, Unions, listed_values

# How far a value is from the JSON that it was made of, in pydantic's words.
_LAX, _STRICT, _EXACT = range(3)


class _Fit:
    """How well a value stands for the JSON that it was made of."""

    def __init__(self, unions: Unions, schema: Schema, given: Any, made: Any) -> None:
        self._unions = unions
        self.made = made
        self.exactness = _EXACT
        self.fields = 0  # of classes, at any depth, that the JSON sets
        self.has_class = False
        self.ignores = False  # a key of the JSON
        self.lost: list[str] = []  # the ignored keys that another member declares
        self._compare([schema], given, made, contested=False)

    def beats(self, earlier: _Fit) -> bool:
        if self.ignores != earlier.ignores and not (self.has_class and earlier.has_class):
            return earlier.ignores
        if self.has_class and earlier.has_class and self.fields != earlier.fields:
            return self.fields > earlier.fields
        return self.exactness > earlier.exactness

    def _compare(self, schemas: list[Any], given: Any, made: Any, contested: bool) -> None:
        members = self._unions.members(schemas)
        if getattr(made, "__pydantic_root_model__", False):
            made = made.root
        self.exactness = min(self.exactness, _exactness(members, given, made))
        if isinstance(given, (dict, list)):
            contested = contested or sum(member.get("type") != "null" for member in members) > 1
        if isinstance(given, dict):
            self._compare_object(members, given, made, contested)
        elif isinstance(given, list) and isinstance(made, (list, tuple, deque)):
            for at, pair in enumerate(zip(given, made, strict=False)):
                inner = [(each.get("prefixItems", [])[at : at + 1] or [each.get("items")])[0] for each in members]
                self._compare(inner, *pair, contested)

    def _compare_object(self, members: list[Schema], given: dict[str, Any], made: Any, contested: bool) -> None:
        is_class = any("properties" in member for member in members)
        if isinstance(made, dict):  # a mapping's keys may have been converted, and keep their order
            kept = made if is_class else dict(zip(given, made.values(), strict=False))
        elif any(hasattr(type(made), mark) for mark in ("model_fields", "__dataclass_fields__", "_fields")):
            kept = dict(_attributes(made))
        else:  # a validator has made something else of it
            return
        self.has_class |= is_class
        for key, value in given.items():
            declared = [member["properties"][key] for member in members if key in member.get("properties", ())]
            if key in kept:
                self.fields += is_class
                others = [member.get("additionalProperties") for member in members]
                self._compare(declared or others, value, kept[key], contested)
            elif is_class and value is not None:
                self.ignores = True
                # A class that lacks a field which all members declare comes from a validator, not from a choice.
                if contested and declared and _lacked(members, key):
                    self.lost.append(key)


def _lacked(members: list[Schema], key: str) -> bool:
    return any(key not in member["properties"] for member in members if "properties" in member)


def _attributes(made: Any) -> Iterator[tuple[str, Any]]:
    """Give the fields of a model, a dataclass or a NamedTuple, under every key that sets them."""
    cls = type(made)
    for name in getattr(cls, "__dataclass_fields__", getattr(cls, "_fields", ())):
        yield name, getattr(made, name, None)
    for name, field in (getattr(cls, "__pydantic_fields__", None) or getattr(cls, "model_fields", {})).items():
        alias = field.validation_alias or name
        for choice in getattr(alias, "choices", [alias]):
            yield getattr(choice, "path", [choice])[0], getattr(made, name, None)
    yield from (getattr(made, "__pydantic_extra__", None) or {}).items()


def _exactness(members: list[Schema], given: Any, made: Any) -> int:
    if any(not member for member in members):  # Any gives way to a type that fits as it is
        return _STRICT
    if isinstance(made, enum.Enum):
        return _LAX
    if isinstance(given, str):
        if any(made in listed_values(member) for member in members):  # a Literal
            return _EXACT
        is_day_as_time = isinstance(made, datetime) and ":" not in given
        return _LAX if is_day_as_time or isinstance(made, (int, float)) else _STRICT
    if isinstance(given, dict) and given and not any("properties" in member for member in members):
        return _STRICT  # as its keys are strings
    if isinstance(made, int) or isinstance(given, bool):
        return _EXACT if type(given) is type(made) else _LAX
    if isinstance(given, (int, float)):
        return _EXACT if isinstance(given, float) and isinstance(made, float) else _STRICT
    return _EXACT if type(given) is type(made) else _STRICT


# Members that hold their own union would each convert the same parts again, twice as often with every level.
_outcomes: ContextVar[dict[tuple[int, int], tuple[Any, str | None]]] = ContextVar("outcomes")
_LONGEST_REFUSAL = 2000


def choosing(unions: Unions, members: Sequence[tuple[Schema, Converter]], recursive: bool) -> Converter:
    """Give the converter of a union."""

    def choose(value: Any) -> Any:
        fitting, reasons = [], []
        for schema, convert in members:
            try:
                fitting.append((schema, convert(value)))
            except ValueError as error:
                reasons.append(str(error))
        if not fitting:
            raise ValueError("; or ".join(dict.fromkeys(reasons))[:_LONGEST_REFUSAL])
        if len(fitting) == 1:
            return fitting[0][1]
        best, *others = (_Fit(unions, schema, value, made) for schema, made in fitting)
        for fit in others:
            best = fit if fit.beats(best) else best
        return best.made

    def choose_once(value: Any) -> Any:
        if not isinstance(value, (dict, list)):
            return choose(value)
        known = _outcomes.get(None)
        if known is None:
            token = _outcomes.set({})
            try:
                return choose(value)
            finally:
                _outcomes.reset(token)
        if (key := (id(members), id(value))) not in known:
            try:
                known[key] = choose(value), None
            except ValueError as error:
                known[key] = None, str(error)
        made, refusal = known[key]
        if refusal is not None:
            raise ValueError(refusal)
        return made

    return choose_once if recursive else choose


def lossless(unions: Unions, schema: Schema, convert: Converter) -> Converter:
    """Make a converter refuse a value that fits one member only by ignoring a field of another."""

    def checked(value: Any) -> Any:
        fit = _Fit(unions, schema, value, convert(value))
        if fit.lost:
            keys = ", ".join(dict.fromkeys(fit.lost))
            raise ValueError(
                f"no member of the union that has {keys} takes this value, and the others would ignore that"
            )
        return fit.made

    return checked
