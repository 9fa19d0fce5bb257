"""The praxo_queue of an event loop: one descriptor for all of its runs."""

from __future__ import annotations

from asyncio import AbstractEventLoop
from collections.abc import Callable
from ctypes import byref, c_int64, c_void_p
from weakref import WeakValueDictionary

from .._ffi import bare, call, call_handle, lib
from ..errors import Error
from .run import Run

# A loop's reader keeps its queue alive, so closing the loop frees the queue.
_queues: WeakValueDictionary[int, Queue] = WeakValueDictionary()
_AT_ONCE = c_int64(0)


class Queue:
    def __init__(self, loop: AbstractEventLoop) -> None:
        self._wakers: dict[int | None, Callable[[], None]] = {}
        self._handle = call_handle(lib.praxo_queue_new, None, None, None, free=lib.praxo_queue_free)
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
            wake = self._wakers.get(run.value)
            if wake is not None:
                wake()
