"""Distinguishes a cancellation of an asyncio task from a CancelledError that a function in it has met by itself."""

from __future__ import annotations

import asyncio
import sys
from typing import Any


class CancelWatch:
    """Watches a task while one function waits in it. Python 3.10 does not count a task's cancellations."""

    def __init__(self, task: asyncio.Task[Any]) -> None:
        self._task = task
        if sys.version_info >= (3, 11):  # its cancellations so far, less one that is yet to be delivered
            self._before = task.cancelling() - getattr(task, "_must_cancel", False)
        self._awaited: Any = None
        self.seen = False  # on 3.10: the task was cancelled, perhaps only by a timeout inside the function

    def is_cancelled(self) -> bool:
        return sys.version_info >= (3, 11) and self._task.cancelling() > self._before

    def wrap(self, awaited: Any) -> Any:
        """Give what to hand to the task in place of what the function has yielded."""
        if sys.version_info >= (3, 11):
            return awaited
        self._awaited = awaited
        return _Watched(awaited, self) if asyncio.isfuture(awaited) else awaited

    def note(self, thrown: BaseException) -> None:
        """Take note of what the task throws in. With no cancelled future behind it, a CancelledError is the task's."""
        if sys.version_info < (3, 11) and isinstance(thrown, asyncio.CancelledError):
            self.seen |= not (asyncio.isfuture(self._awaited) and self._awaited.cancelled())


class _Watched:
    """Stands for a future before the task, which passes its own cancellation on by calling `cancel`."""

    _asyncio_future_blocking = True

    def __init__(self, future: asyncio.Future[Any], watch: CancelWatch) -> None:
        future._asyncio_future_blocking = False  # as the task would have set it
        self._future = future
        self._watch = watch

    def cancel(self, msg: Any = None) -> bool:
        self._watch.seen = True
        return self._future.cancel(msg)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._future, name)
