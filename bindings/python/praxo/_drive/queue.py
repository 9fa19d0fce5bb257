"""The praxo_queue of an event loop: one descriptor for all of its runs, or on Windows one thread."""

from __future__ import annotations

import sys
from asyncio import AbstractEventLoop
from collections.abc import Callable
from contextlib import suppress
from ctypes import byref, c_int64, c_void_p
from weakref import WeakValueDictionary

from .._ffi import bare, call, call_handle, lib, waiting
from .._ffi.waits import in_background
from ..errors import Error
from .run import Run

# A loop's reader or thread keeps its queue alive, so closing the loop frees the queue.
_queues: WeakValueDictionary[int, Queue] = WeakValueDictionary()
_AT_ONCE = c_int64(0)
# How long a queue's thread may outlive its loop.
_LINGER_MS = 250


class Queue:
    def __init__(self, loop: AbstractEventLoop) -> None:
        self._wakers: dict[int | None, Callable[[], None]] = {}
        self._handle = call_handle(lib.praxo_queue_new, None, None, None, free=lib.praxo_queue_free)
        if sys.platform == "win32":
            if in_background(lambda: self._relay(loop)) is None:
                raise Error("FEATURE_UNAVAILABLE", "asyncio needs one thread for libpraxo, and none could be started")
            return
        descriptor = lib.praxo_queue_fd(self._handle)
        if descriptor < 0:
            raise Error("FEATURE_UNAVAILABLE", "asyncio needs one file descriptor for libpraxo, and none could be had")
        loop.add_reader(descriptor, self._read)

    @classmethod
    def of(cls, loop: AbstractEventLoop) -> Queue:
        queue = _queues.get(id(loop))
        if queue is None:
            queue = _queues[id(loop)] = cls(loop)
        return queue

    def add(self, run: Run, wake: Callable[[], None]) -> None:
        """Call `wake` whenever the run has made progress in the background."""
        self._wakers[run.handle.value] = wake
        call(lib.praxo_queue_add, self._handle, run.handle, None)

    def remove(self, run: Run) -> None:
        self._wakers.pop(run.handle.value, None)

    def _read(self) -> None:
        run = c_void_p()
        out = byref(run)
        while not bare.praxo_queue_next(self._handle, _AT_ONCE, out, None, None) and run.value is not None:
            self._wake(run.value)

    def _relay(self, loop: AbstractEventLoop) -> None:
        """Wait for runs on a thread. A callback would wait for the GIL, which the library's callers may hold."""
        run = c_void_p()
        while not loop.is_closed() and not waiting.praxo_queue_next(self._handle, _LINGER_MS, byref(run), None, None):
            if run.value is not None:
                with suppress(RuntimeError):  # the loop has closed
                    loop.call_soon_threadsafe(self._wake, run.value)

    def _wake(self, run: int) -> None:
        wake = self._wakers.get(run)
        if wake is not None:
            wake()
