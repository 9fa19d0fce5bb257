"""The raw layer: loads libpraxo on first use, calls it, owns its handles and reads its structs.

`header` has the declarations. A function costs nothing until it is first called:

    answer = call_text(lib.praxo_path_normalize, c_text(path))
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from ctypes import Structure, byref, c_size_t, c_void_p, string_at
from functools import cache
from sys import is_finalizing, platform
from typing import Any, TypeVar

from .._json import loads
from ..errors import Error
from ..records import Pending
from .header import FORKED, SIGNATURES, CTask

S = TypeVar("S")


def library_path() -> str:
    """Give the file to load: $PRAXO_LIBRARY, or the one in the package."""
    package = os.path.dirname(os.path.dirname(__file__))
    name = {"win32": "libpraxo-1.dll", "darwin": "libpraxo.1.dylib"}.get(platform, "libpraxo.so.1")
    return os.environ.get("PRAXO_LIBRARY") or os.path.join(package, "lib", name)


@cache
def _load() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(library_path())
    except OSError as error:
        raise Error(
            "FEATURE_UNAVAILABLE",
            f"cannot load libpraxo: {error}. Install the package with pip, or set PRAXO_LIBRARY to the "
            "library's file. Systems with musl, such as Alpine, cannot load a Go library",
        ) from error


class _Functions:
    """The declared functions as attributes, each bound when it is first used."""

    def __init__(self, prototype: Callable[..., Any], converts: bool = True) -> None:
        self._prototype = prototype
        self._converts = converts

    def __getattr__(self, name: str) -> Any:
        if name not in SIGNATURES:
            raise AttributeError(name)
        result, *parameters = SIGNATURES[name]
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


class Handle(c_void_p):
    """Owns one of the library's handles, and frees it when closed or collected.

    The library refuses a freed handle and ignores a second free, so any thread may close it at any time.
    """

    __slots__ = ("_free",)
    __hash__ = object.__hash__

    def __init__(self, free: Callable[[Handle], None]) -> None:
        self._free = free

    def close(self) -> None:
        self._free(self)

    def __del__(self) -> None:
        if not is_finalizing():
            self.close()


def c_text(text: str, name: str = "the text") -> bytes:
    """Encode a text argument. C would cut it short at a NUL, so that is refused."""
    if not isinstance(text, str):
        raise TypeError(f"{name} must be a str, not {type(text).__name__}")
    if "\0" in text:
        raise Error("INVALID_ARGUMENT", f"{name} holds a NUL character")
    return text.encode("utf-8", "surrogatepass")


def _as_keywords(message: str) -> str:
    """Spell an unknown key and the nearest known one as the caller wrote them. The library saw only camelCase."""
    import re

    found = re.search(r'[ .]([A-Za-z0-9]+) is an unknown key; the nearest known one is "(\w+)"$', message)
    if not found or "".join(found.groups()).islower():
        return ""
    key, nearest = (re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower() for name in found.groups())
    return f" (as Python keywords: {nearest}, not {key})"


def take_error(status: int, error: c_void_p) -> Error:
    """Turn the outputs of a failed call into an exception, and free the praxo_error."""
    code, message = lib.praxo_error_code(error).decode(), lib.praxo_error_message(error).decode()
    run_id = lib.praxo_error_run_id(error)
    pending = loads(read(lib.praxo_error_pending, error)) if run_id else ()
    lib.praxo_error_free(error)
    if status == FORKED:
        message = (
            "this process was forked after libpraxo was loaded, and cannot use it: fork before the first run, "
            "giving check=False to an agent that is made before then, "
            "or use multiprocessing's 'spawn' or 'forkserver' start method"
        )
    elif code == "AGENT_INVALID_OPTIONS":
        message += _as_keywords(message)
    made = Error(code, message)
    if run_id:
        made._run_id, made._pending = run_id.decode(), [*map(Pending, pending)]
    return made


def call(function: Any, *arguments: Any) -> None:
    """Call a function whose last parameter is its error, and raise that."""
    error = c_void_p()
    status = function(*arguments, byref(error))
    if status:
        raise take_error(status, error)


def call_handle(function: Any, *arguments: Any, free: Any) -> Handle:
    """As `call`, for a function whose last output before the error is a handle, which `free` frees."""
    handle = Handle(free)
    call(function, *arguments, byref(handle))
    return handle


def call_text(function: Any, *arguments: Any) -> bytes:
    """As `call`, for a function whose last output before the error is a praxo_text."""
    text = c_void_p()
    call(function, *arguments, byref(text))
    try:
        return read(bare.praxo_text_data, text)
    finally:
        bare.praxo_text_free(text)


def read(getter: Any, *arguments: Any) -> bytes:
    """Copy the text of a getter whose last parameter is the length."""
    length = c_size_t()
    address = getter(*arguments, byref(length))
    if not address:
        raise Error("INVALID_HANDLE", "the object is closed, or belongs to the process that this one was forked from")
    return string_at(address, length.value)


class Views(dict[int, S]):
    """Views of one kind of struct, by address. The library reuses its blocks, so most are made only once.

    A view owns nothing: read it only while its task is valid.
    """

    def __init__(self, struct: type[S]) -> None:
        self._view: Callable[[int], S] = struct.from_address  # type: ignore[attr-defined]

    def __missing__(self, address: int) -> S:
        if len(self) >= 4096:
            self.clear()
        view = self[address] = self._view(address)
        return view


TASKS = Views(CTask)


def whole(view: Structure, field: str) -> bytes:
    """Read a text by its length, for when the plain field stopped at a NUL inside it."""
    pointer = c_void_p.from_buffer(view, getattr(type(view), field).offset)
    return string_at(pointer, getattr(view, f"{field}_length"))
