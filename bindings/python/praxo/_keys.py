"""Functions as `api_key`. The library knows each by a name, under which it keeps the model and its key."""

from __future__ import annotations

import os
from collections.abc import Callable
from types import MethodType
from typing import Any
from weakref import WeakMethod, ref

KeyFunction = Callable[[], Any]

# A name lasts as long as its function and is never used again, so that no function gets the key of another.
_names: dict[tuple[int, ...], str] = {}
_functions: dict[str, Callable[[], KeyFunction | None]] = {}


class KeyName(str):
    """The value of apiKeyFunction. A configuration that holds it keeps the function alive."""

    function: KeyFunction


def name_of(function: KeyFunction) -> KeyName:
    """Give a function's name: the same each time, so that runs which bring it in their options share a key."""
    identity = (id(function.__self__), id(function.__func__)) if isinstance(function, MethodType) else (id(function),)
    name = KeyName(_names.get(identity) or _register(function, identity))
    name.function = function
    return name


def _register(function: KeyFunction, identity: tuple[int, ...]) -> str:
    name, names, functions = os.urandom(8).hex(), _names, _functions  # at exit, the globals may go first

    def forget(_: object) -> None:
        names.pop(identity, None)
        functions.pop(name, None)

    try:
        functions[name] = WeakMethod(function, forget) if isinstance(function, MethodType) else ref(function, forget)
    except TypeError:  # it takes no weak reference, and so is kept
        functions[name] = lambda: function
    return names.setdefault(identity, name)


def fetch(name: str) -> Any:
    """Call the function that has a name."""
    weak = _functions.get(name)
    if weak is None or (function := weak()) is None:
        raise LookupError(f"no function is named {name!r}: give the function itself as api_key")
    return function()
