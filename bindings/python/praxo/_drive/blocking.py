"""Drives a run on the calling thread."""

from __future__ import annotations

import sys
from collections.abc import Generator, Iterator
from contextlib import suppress
from contextvars import copy_context
from threading import Thread, current_thread, get_ident, main_thread
from time import monotonic
from typing import TYPE_CHECKING

from .._ffi import TASKS
from .._ffi.header import TASK_CANCEL, TASK_DONE, TASK_PART
from ..errors import Error
from ..parts import Batch
from .dispatch import ANSWERED, BLOCKING, NEEDS_JOB, dispatch
from .handlers import NO_ANSWER
from .run import Run, ending_threads

if TYPE_CHECKING:
    from .jobs import BackgroundJobs

# Python sees Ctrl-C only between foreign calls, and only on the main thread.
_MAIN_SLICE_MS = 20
_OTHER_SLICE_MS = 500
# How long Ctrl-C is held back for the run to end in order. After that, a thread sees to it.
_GRACE = 0.05


class Driver:
    """Calls plain functions on this thread, and hands async ones to an event loop in the background."""

    jobs: BackgroundJobs | None = None

    def __init__(self, run: Run) -> None:
        self.run = run
        run.thread = get_ident()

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
            self.run.cancel_current()
            if not self._end(monotonic() + _GRACE):
                self.end_in_background()
            raise

    def _end(self, deadline: float | None = None) -> bool:
        """Take a cancelled run to its last task, unless the deadline comes first."""
        try:
            for _ in self._work(deadline):
                pass
        except BaseException:
            self.run.free_unfinished()
            raise
        return self.run.at_end()

    def end_in_background(self) -> None:
        def end() -> None:
            try:
                with suppress(Error):
                    self._end()
                    self.run.finish()
            finally:
                ending_threads.discard(thread)

        self.run.interrupt = None
        self.run.detached = True
        thread = Thread(target=end, name="praxo-cancel", daemon=True)
        ending_threads.add(thread)
        thread.start()

    def _work(self, deadline: float | None = None) -> Iterator[Batch]:
        run = self.run
        handlers = run.agent.handlers
        while True:
            if (address := run.slots.next.value) is None:
                if deadline is not None and monotonic() > deadline:
                    return
                if run.take() is None:
                    run.idle()
                    run.wait(_MAIN_SLICE_MS if current_thread() is main_thread() else _OTHER_SLICE_MS)
                continue
            task = TASKS[address]
            kind = task.kind
            if kind == TASK_DONE:
                if self.jobs is not None:
                    self.jobs.cancel_all()
                return
            if kind == TASK_PART:
                yield run.read_part(task)
            elif kind == TASK_CANCEL:
                target = run.note_cancellation(task)
                if self.jobs is not None:
                    self.jobs.cancel(target)
                run.reply(task.id, NO_ANSWER)
            else:
                steps, context = dispatch(run, handlers[task.user], task, BLOCKING), copy_context()
                try:
                    while type(step := context.run(next, steps, ANSWERED)) is Batch:
                        yield step
                except BaseException:
                    context.run(steps.close)
                    raise
                if step is NEEDS_JOB:
                    if self.jobs is None:
                        from .jobs import BackgroundJobs

                        self.jobs = BackgroundJobs(run)
                    self.jobs.spawn(task.id, steps, context)
