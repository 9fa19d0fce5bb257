"""What the operations share: objects that can be closed, texts with a length, and callbacks."""

from __future__ import annotations

import operator
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE
from typing import Any, NoReturn, TypeVar

from .._exact import dumps
from .._json import utf8
from ..errors import Error
from ..records import Sealed
from . import Handle, call_text, lib, waiting
from .header import FAILED, OK, SIGNATURES

_LONG_TEXT = 64 << 10  # from here on a call may take a millisecond, which is worth letting other threads run

Self = TypeVar("Self", bound="Resource")


class Resource(Sealed):
    """An object that lives in the library. Any number of threads may share it."""

    _handle: Handle
    _at_exit = False

    @classmethod
    def _adopt(cls: type[Self], handle: Handle, *, at_exit: bool) -> Self:
        """Make one around a handle. One that keeps an agent from ending must be closed when the interpreter exits."""
        resource = cls.__new__(cls)
        resource._handle, resource._at_exit = handle, at_exit
        if at_exit:
            weakref.finalize(resource, handle.close)
        return resource

    def close(self) -> None:
        """Let go now, rather than when the object is collected."""
        self._handle.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} lives in the library, and cannot be copied or pickled")


def encoded(text: str | bytes, name: str) -> bytes:
    """Encode a text that goes in with its length, and so may hold NULs."""
    if isinstance(text, str):
        return text.encode("utf-8", "surrogatepass")
    if isinstance(text, bytes):
        return text
    raise TypeError(f"{name} must be a str or bytes, not {type(text).__name__}")


def int64(number: int) -> int:
    """Give the nearest integer of 64 bits. ctypes would wrap a larger one round, to a small limit or to none."""
    return max(-(2**63), min(operator.index(number), 2**63 - 1))


def functions_for(data: bytes) -> Any:
    """Give the library's functions for work on `data`: for a long text, those that release the GIL."""
    return waiting if len(data) >= _LONG_TEXT else lib


def over_text(function: str, data: bytes, *after: Any, on: tuple[Any, ...] = ()) -> bytes:
    """Call a function that takes the handles `on`, then a text and its length, and gives a praxo_text."""
    return call_text(getattr(functions_for(data), function), *on, data, len(data), *after)


def names(given: str | Iterable[str] | None, name: str) -> bytes | None:
    """Write a list of names, keeping None (no list) apart from an empty one."""
    return None if given is None else dumps([given] if isinstance(given, str) else list(given), name)


class _Thread(threading.local):
    raised: BaseException | None = None  # by a callback of the call that this thread is in


_thread = _Thread()


def callback(c_type: str, work: Callable[[Any], bytes]) -> Any:
    """Make a callback that replies with `work` of its argument, or keeps the exception for `calling_back`."""
    return CFUNCTYPE(*SIGNATURES[c_type])(lambda _, argument, reply: _answer(reply, work, argument))


def _answer(reply: int, work: Callable[[Any], bytes], argument: Any) -> int:
    first = _thread.raised
    if first is not None and not isinstance(first, Exception):
        return FAILED  # after a KeyboardInterrupt, nothing more is tried
    try:
        lib.praxo_reply_text(reply, work(argument))
    except BaseException as error:
        _thread.raised = error if first is None or not isinstance(error, Exception) else first
        lib.praxo_reply_fail(reply, utf8(f"{type(error).__name__}: {error}"))
        return FAILED
    return OK


@contextmanager
def calling_back() -> Iterator[None]:
    """Surround a call that has callbacks. The first exception of theirs is the cause of its Error."""
    outer, _thread.raised = _thread.raised, None
    try:
        yield
    except Error as error:
        cause: BaseException | None = _thread.raised
        if cause is None:
            raise
        if isinstance(cause, Exception):
            raise error from cause
        raise cause from None
    finally:
        _thread.raised = outer
