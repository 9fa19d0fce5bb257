"""Loads libpraxo on first use and calls it.

A module declares the functions that it needs, which costs nothing until one is called:

    declare("praxo_thing", STATUS, TEXT, OUT, OUT)
    answer = call_text(lib.praxo_thing, c_text(name))
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from ctypes import byref, c_size_t, c_void_p, string_at
from typing import Any

from .errors import Error

STATUS = ctypes.c_int  # praxo_status, and the other enums
HANDLE = ctypes.c_void_p  # a handle, or any other pointer that is passed in
OUT = ctypes.c_void_p  # a pointer to an output
TEXT = ctypes.c_char_p
SIZE = ctypes.c_size_t
INT64 = ctypes.c_int64
UINT64 = ctypes.c_uint64

OK, FAILED, PAUSED, INVALID_ARGUMENT, INVALID_HANDLE, NOT_FOUND, WRONG_TYPE, FORKED = range(8)

signatures: dict[str, tuple[Any, tuple[Any, ...]]] = {}


def declare(name: str, result: Any, *parameters: Any) -> None:
    """Give the C types of a function, for `lib`, `waiting` and `bare`."""
    signatures[name] = (result, parameters)


def library_path() -> str:
    """Give the file to load: $PRAXO_LIBRARY, or the one in the package."""
    return os.environ.get("PRAXO_LIBRARY") or os.path.join(os.path.dirname(__file__), "lib", "libpraxo.so.1")


_loaded: ctypes.CDLL | None = None


def _load() -> ctypes.CDLL:
    global _loaded
    if _loaded is None:
        try:
            _loaded = ctypes.CDLL(library_path())
        except OSError as error:
            raise Error(
                "FEATURE_UNAVAILABLE",
                f"cannot load libpraxo: {error}. Install the package with pip, or set PRAXO_LIBRARY to the "
                "library's file. Systems with musl, such as Alpine, cannot load a Go library",
            ) from error
    return _loaded


class _Functions:
    """The declared functions as attributes, each bound when it is first used."""

    def __init__(self, prototype: Callable[..., Any], converts: bool = True) -> None:
        self._prototype = prototype
        self._converts = converts

    def __getattr__(self, name: str) -> Any:
        if name not in signatures:
            raise AttributeError(name)
        result, parameters = signatures[name]
        function = self._prototype(result)((name, _load()))
        function.argtypes = parameters if self._converts else None
        setattr(self, name, function)
        return function


# For calls that return at once. They keep the GIL: beside a busy thread, winning it back takes milliseconds.
lib = _Functions(ctypes.PYFUNCTYPE)
# For calls that wait, do I/O or compute for long. They release the GIL.
waiting = _Functions(ctypes.CFUNCTYPE)
# As lib, for the calls of every step. Converting arguments would triple their cost, so each must already
# be None, bytes, a byref, an int for a C int, or an instance of its ctypes type.
bare = _Functions(ctypes.PYFUNCTYPE, converts=False)

declare("praxo_error_code", TEXT, HANDLE)
declare("praxo_error_message", TEXT, HANDLE)
declare("praxo_error_free", None, HANDLE)
declare("praxo_text_data", HANDLE, HANDLE, OUT)
declare("praxo_text_free", None, HANDLE)


def c_text(text: str, name: str = "the text") -> bytes:
    """Encode a text argument. C would cut it short at a NUL, so that is refused."""
    if not isinstance(text, str):
        raise TypeError(f"{name} must be a str, not {type(text).__name__}")
    if "\0" in text:
        raise Error("INVALID_ARGUMENT", f"{name} holds a NUL character")
    return text.encode("utf-8", "surrogatepass")


def take_error(status: int, error: c_void_p) -> Error:
    """Turn the outputs of a failed call into an exception, and free the praxo_error."""
    code, message = lib.praxo_error_code(error).decode(), lib.praxo_error_message(error).decode()
    lib.praxo_error_free(error)
    if status == FORKED:
        message = (
            "this process was forked after libpraxo was loaded, and cannot use it: fork before the first run, "
            "or use multiprocessing's 'spawn' or 'forkserver' start method"
        )
    elif code == "AGENT_INVALID_OPTIONS":
        message = _with_keywords(message)
    return Error(code, message)


# What other agent libraries call our keywords.
_KNOWN_ELSEWHERE = {"instructions": "system_prompt", "messageHistory": "session", "maxTurns": "max_steps"}


def _with_keywords(message: str) -> str:
    """Add to the library's report of an unknown key how Python spells it and its nearest neighbour."""
    import re

    keys = re.search(r'(\w+) is an unknown key; the nearest known one is "(\w+)"', message)
    if keys is not None and keys[1] in _KNOWN_ELSEWHERE:
        return f"{message[: keys.start()]}{keys[1]} is an unknown key; here that is {_KNOWN_ELSEWHERE[keys[1]]}"
    if keys is None or "".join(keys.groups()).islower():
        return message
    given, nearest = (re.sub("(?<=[a-z])(?=[A-Z])", "_", key).lower() for key in keys.groups())
    return f"{message} (as keywords: {nearest}, not {given})"


def call(function: Any, *arguments: Any) -> None:
    """Call a function whose last parameter is its error, and raise that."""
    error = c_void_p()
    status = function(*arguments, byref(error))
    if status:
        raise take_error(status, error)


def call_handle(function: Any, *arguments: Any) -> c_void_p:
    """As `call`, for a function whose last output before the error is a handle, which the caller frees."""
    handle = c_void_p()
    call(function, *arguments, byref(handle))
    return handle


def call_text(function: Any, *arguments: Any) -> bytes:
    """As `call`, for a function whose last output before the error is a praxo_text."""
    text = call_handle(function, *arguments)
    try:
        return read(lib.praxo_text_data, text)
    finally:
        lib.praxo_text_free(text)


def read(getter: Any, *arguments: Any) -> bytes:
    """Copy the text of a getter whose last parameter is the length. Declare its result as HANDLE."""
    length = c_size_t()
    address = getter(*arguments, byref(length))
    if not address:
        raise Error("INVALID_HANDLE", "the object is closed, or belongs to the process that this one was forked from")
    return string_at(address, length.value)
