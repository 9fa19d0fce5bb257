"""Drives a run on the calling thread."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from contextvars import copy_context
from ctypes import byref, c_void_p
from functools import partial
from time import monotonic
from types import AsyncGeneratorType, GeneratorType
from typing import TYPE_CHECKING, Any, TypeVar

from ._abi import ANSWER_NONE, TASK_CANCEL, TASK_DONE, TASK_EVENT, TASK_PART, TASKS, CTask
from ._handlers import delta
from ._raw import call, lib
from ._run import CANCELLED, Run, function_errors
from .errors import Error
from .parts import Batch
from .result import Result

if TYPE_CHECKING:
    from ._jobs import BackgroundJobs

# Python sees Ctrl-C only between foreign calls, and only on the main thread.
_MAIN_SLICE_MS = 20
_OTHER_SLICE_MS = 500
# How long Ctrl-C is held back for the run to end in order. After that, a thread sees to it.
_GRACE = 0.05

enders: set[threading.Thread] = set()

T = TypeVar("T")


def interruptibly(work: Callable[[], T]) -> T:
    """Wait for a long foreign call in a way that Ctrl-C can end. The call itself goes on."""
    from concurrent.futures import Future

    outcome: Future[T] = Future()

    def perform() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=perform, daemon=True).start()
    return outcome.result()


class Driver:
    """Calls plain functions on this thread, and hands async ones to an event loop in the background."""

    jobs: BackgroundJobs | None = None

    def __init__(self, run: Run) -> None:
        self.run = run

    def batches(self) -> Generator[Batch, None, None]:
        """Do the run's tasks up to the last, giving the parts of its stream. Closing this cancels the run."""
        try:
            yield from self._work()
        except GeneratorExit:
            if not sys.is_finalizing():
                self.run.cancel()
                self._end()
            raise
        except BaseException:
            self.run.break_off()
            if not self._end(monotonic() + _GRACE):
                self.end_in_background()
            raise

    def _end(self, deadline: float | None = None) -> bool:
        """Take a cancelled run to its last task, unless the deadline comes first."""
        try:
            for _ in self._work(deadline):
                pass
        except BaseException:
            self.run.abandon()
            raise
        return self.run.at_end()

    def end_in_background(self) -> None:
        def end() -> None:
            try:
                with suppress(Error):
                    self._end()
                    self.run.finish()
            finally:
                enders.discard(thread)

        self.run.interrupt = None
        self.run.detached = True
        thread = threading.Thread(target=end, name="praxo-cancel", daemon=True)
        enders.add(thread)
        thread.start()

    def _work(self, deadline: float | None = None) -> Iterator[Batch]:
        run = self.run
        handlers = run.agent.handlers
        address = run.slots.next.value
        while True:
            if address is None:
                if deadline is not None and monotonic() > deadline:
                    return
                address = self._wait()
                continue
            task = TASKS[address]
            kind, task_id = task.kind, task.id
            if kind == TASK_DONE:
                if self.jobs is not None:
                    self.jobs.cancel_all()
                return
            if kind == TASK_PART:
                yield run.read_part(task)
                address = None
            elif kind == TASK_CANCEL:
                target = run.call_off(task)
                if self.jobs is not None:
                    self.jobs.cancel(target)
                address = run.reply(task_id, ANSWER_NONE, b"")
            elif run.cancelled and kind != TASK_EVENT:
                address = run.reply(task_id, *CANCELLED)
            else:
                handler, answer = handlers[task.user], None
                in_context = copy_context().run  # what a function sets stays its own
                try:
                    if handler.background:
                        work = in_context(handler.defer, run, task)
                        in_context(self._background().spawn, task_id, handler, work, handler.threaded)
                    elif hasattr(value := in_context(handler.apply, handler.function, run, task), "__await__") or (
                        type(value) is AsyncGeneratorType
                    ):
                        in_context(self._background().spawn, task_id, handler, partial(_same, value), threaded=False)
                    elif type(value) is GeneratorType and handler.is_model:
                        answer = handler.encode((yield from self._stream(task_id, value, in_context)))
                    else:
                        answer = handler.encode(value)
                except function_errors() as error:
                    answer = run.failure(task_id, error, handler.is_tool)
                address = run.take() if answer is None else run.reply(task_id, *answer)

    def _wait(self) -> int | None:
        run = self.run
        address = run.take()
        if address is not None:
            return address
        run.idle()
        return run.wait(_MAIN_SLICE_MS if threading.current_thread() is threading.main_thread() else _OTHER_SLICE_MS)

    def _background(self) -> BackgroundJobs:
        if self.jobs is None:
            from ._jobs import BackgroundJobs

            self.jobs = BackgroundJobs(self.run)
        return self.jobs

    def _stream(
        self, task_id: int, model: Generator[Any, None, Any], in_context: Callable[..., Any]
    ) -> Generator[Batch, None, Any]:
        """Pass on the deltas of a model that is a generator, and return its answer."""
        run, part = self.run, c_void_p()
        answer: Any = {}
        try:
            while True:
                try:
                    item = in_context(next, model)
                except StopIteration as stop:
                    return answer if stop.value is None else stop.value
                piece = delta(item)
                if piece is None:
                    answer = item
                    continue
                kind, text = piece
                call(lib.praxo_run_delta, run.handle, task_id, kind, text, len(text), byref(part))
                if part.value is not None:
                    task: CTask = TASKS[part.value]
                    batch = Batch(task)
                    run.answer(task.id, ANSWER_NONE, b"")
                    yield batch
        finally:
            in_context(model.close)


def _same(value: object) -> object:
    return value


def complete(run: Run) -> Result[Any]:
    """Drive a run to its end, and give its Result."""
    try:
        for _ in Driver(run).batches():
            pass
    except BaseException:
        run.conclude()
        raise
    return run.finish()
