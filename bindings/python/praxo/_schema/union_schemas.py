"""The unions in a schema, ours and pydantic's alike: a model must be able to say which member it means."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, count
from typing import Any

Schema = dict[Any, Any]
Converter = Callable[[Any], Any]

# The key under which a schema holds the class that it was made from, until it is published.
CLASS = object()

_HOLD_ONE = ("items", "additionalProperties", "propertyNames")
_HOLD_LIST = ("anyOf", "oneOf", "allOf", "prefixItems")
_HOLD_NAMED = ("properties", "patternProperties", "$defs")
# These do not show in a value that has all its keys.
_UNSEEN = frozenset((CLASS, "title", "description", "default", "examples", "deprecated", "required"))


class Unions:
    """Reads schemas whose references lead into `definitions`."""

    def __init__(self, definitions: Schema) -> None:
        self._definitions = definitions
        self._wanted: list[str] = []  # the definitions that what is being published refers to

    def _target(self, schema: Schema) -> Schema:
        target: Schema = self._definitions.get(schema.get("$ref", "").rpartition("/")[2], schema)
        return target

    def members(self, schemas: Iterable[Any]) -> list[Schema]:
        """Give the schemas that a value may follow, with references and unions resolved."""
        found, seen, left = [], set(), [*schemas][::-1]
        while left:
            if isinstance(schema := left.pop(), dict) and id(schema := self._target(schema)) not in seen:
                seen.add(id(schema))
                if branches := schema.get("anyOf") or schema.get("oneOf"):
                    left += reversed(branches)
                else:
                    found.append(schema)
        return found

    def _choices(self, schema: Schema) -> list[Schema]:
        return [member for member in self.members([schema]) if member.get("type") != "null"]

    def takes_null(self, schema: Schema) -> bool:
        return any(not each or each.get("type") == "null" for each in self.members([schema]))

    def _reach(self, schema: Schema) -> Iterator[Schema]:
        """Give a schema and all those inside it."""
        seen, left = set(), [schema]
        while left:
            if isinstance(each := left.pop(), dict) and id(each := self._target(each)) not in seen:
                seen.add(id(each))
                yield each
                left += [each[key] for key in _HOLD_ONE if key in each]
                left += [inner for key in _HOLD_LIST for inner in each.get(key, ())]
                left += [inner for key in _HOLD_NAMED for inner in each.get(key, {}).values()]

    def occur(self, schema: Schema) -> bool:
        """Say whether there is a choice anywhere in a schema, beyond that of null."""
        return any(len(self._choices(each)) > 1 for each in self._reach(schema))

    def publish(self, root: Schema) -> Schema:
        """Give a schema as the model and the library get it, or raise TypeError for members that are alike."""
        shown: Schema = self._publish(root, named=False)
        while self._wanted:
            name = self._wanted.pop()
            if name not in shown.setdefault("$defs", {}):
                shown["$defs"][name] = self._publish(self._definitions[name], named=True)
        return shown

    def _publish(self, schema: Any, named: bool, rivals: Iterable[Schema] = ()) -> Any:
        """With `named`, classes show their names and docstrings. `rivals` are the members of the union around."""
        if not isinstance(schema, dict):
            return schema
        if "anyOf" in schema and not rivals and len(choices := self._choices(schema)) > 1:
            self._refuse_twins(choices)
            named, rivals = True, choices
        if limits := _limits(self._target(schema), rivals):
            schema = {**schema, **({"$ref": self._variant(schema["$ref"], limits)} if "$ref" in schema else limits)}
        if (name := schema.get("$ref", "").rpartition("/")[2]) in self._definitions:
            self._wanted.append(name)
        shown = _label(schema[CLASS]) if named and CLASS in schema else {}
        for key, value in schema.items():
            if key in _HOLD_ONE:
                shown[key] = self._publish(value, named)
            elif key in _HOLD_LIST:
                shown[key] = [self._publish(each, named, rivals if key == "anyOf" else ()) for each in value]
            elif key in _HOLD_NAMED:
                shown[key] = {name: self._publish(each, named) for name, each in value.items()}
            elif key is not CLASS:
                shown[key] = value
        return shown

    def _variant(self, reference: str, limits: Schema) -> str:
        """Refer to a copy of a definition with more keywords. Outside this union the original holds."""
        name = reference.rpartition("/")[2]
        variant = {**self._definitions[name], **limits}
        name = next(each for n in count(1) if self._definitions.setdefault(each := f"{name}.{n}", variant) == variant)
        return f"#/$defs/{name}"

    def _refuse_twins(self, members: list[Schema]) -> None:
        """Members such as `str | Path` are one thing in two types. Classes stand for different things."""
        for first, second in combinations(members, 2):
            if self._alike(first, second, set()):
                classes = [self._classes(first), self._classes(second)]
                if all(classes) and classes[0] != classes[1]:
                    names = " and ".join(_name(each[0]) for each in classes)
                    raise TypeError(
                        f"the union's members {names} cannot be told apart in JSON: give enums different values, "
                        'and each class a field such as `kind: Literal["its name"]`'
                    )

    def _classes(self, schema: Schema) -> list[Schema]:
        return [each for each in self._reach(schema) if "properties" in each or ("enum" in each and _name(each))]

    def _alike(self, first: Any, second: Any, assumed: set[tuple[int, int]]) -> bool:
        """Say whether two schemas describe the same values. Pairs in `assumed` are being compared already."""
        if not (isinstance(first, dict) and isinstance(second, dict)):
            return bool(first == second)
        first, second = self._target(first), self._target(second)
        if (id(first), id(second)) in assumed:
            return True
        assumed.add((id(first), id(second)))
        keys = (first.keys() | second.keys()) - _UNSEEN - ({"additionalProperties"} if "properties" in first else set())
        for key in keys:
            one, other = _comparable(key, first), _comparable(key, second)
            if one.keys() != other.keys() or not all(self._alike(one[at], other[at], assumed) for at in one):
                return False
        return True


def closed(schema: Any) -> Any:
    """Give a schema whose objects and tuples take only what they name. pydantic's take more, and ignore it."""
    if not isinstance(schema, dict):
        return schema
    made = dict(schema)
    for key, value in schema.items():
        if key in _HOLD_ONE:
            made[key] = closed(value)
        elif key in _HOLD_LIST:
            made[key] = [*map(closed, value)]
        elif key in _HOLD_NAMED:
            made[key] = {name: closed(each) for name, each in value.items()}
    for named, rest in (("properties", "additionalProperties"), ("prefixItems", "items")):
        if named in schema:
            made.setdefault(rest, False)
    return made


def _comparable(key: str, schema: Schema) -> dict[Any, Any]:
    """Give the parts of a keyword by their places."""
    if key in ("enum", "const"):
        return dict.fromkeys(map(repr, listed_values(schema)))
    if key in _HOLD_LIST:
        return dict(enumerate(schema.get(key, ())))
    return dict(schema.get(key, {})) if key in _HOLD_NAMED else {key: schema.get(key)}


def listed_values(schema: Any) -> list[Any]:
    """Give the only values that a schema takes, if it lists them."""
    if not isinstance(schema, dict):
        return []
    return [schema["const"]] if "const" in schema else list(schema.get("enum", ()))


def _limits(member: Schema, rivals: Iterable[Schema]) -> Schema:
    """Give the keywords that keep a member from passing a value that was meant for another."""
    limits: Schema = {}
    own, required = member.get("properties", {}), member.get("required", [])
    for rival in rivals if "properties" in member else ():
        other = rival.get("properties")
        if rival is member or other is None or not other.keys() >= set(required):
            continue
        tags = [
            name
            for name in own
            if (mine := listed_values(own[name])) and (theirs := listed_values(other.get(name)))
            if not any(value in theirs for value in mine)
        ]
        needed = {*required, *rival.get("required", ())}
        if tags and needed.isdisjoint(tags) and needed <= own.keys():
            limits["required"] = [*required, tags[0]]
        elif not tags and other.keys() - own.keys() and "additionalProperties" not in member:
            limits["additionalProperties"] = False
    return limits


def _name(schema: Schema) -> str:
    return str(schema[CLASS].__name__ if CLASS in schema else schema.get("title", ""))


def _label(cls: type) -> Schema:
    text = inspect.cleandoc(cls.__doc__ or "")
    generated = text.startswith(f"{cls.__name__}(") or text == "An enumeration."
    return {"title": cls.__name__} | ({"description": text} if text and not generated else {})
