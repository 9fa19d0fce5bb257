"""Drives a run on an asyncio loop, once it has to wait for something."""

from __future__ import annotations

import asyncio
import sys
from _thread import get_ident
from collections.abc import Generator
from contextvars import Context, copy_context
from types import coroutine
from typing import Any

from .._ffi import TASKS
from .._ffi.header import TASK_CANCEL, TASK_DONE, TASK_PART, CTask
from ..parts import Batch
from ..result import Result
from .dispatch import Steps
from .handlers import HANDLED, NO_ANSWER, Answer
from .inline import Suspended, do_tasks, overdue, renew_budget
from .jobs import Jobs
from .queue import Queue
from .run import CANCELLED, Run
from .watch import CancelWatch


class Scheduler:
    """A lone task is awaited inline. Those that become ready meanwhile get asyncio tasks of their own.

    A stream's reader must not wait behind a tool, so there every task gets its own.
    """

    queue: Queue | None = None
    caller: asyncio.Task[Any] | None = None  # set while an inline task waits, to the asyncio task that it is in
    quiet = False  # nothing has woken the driver since it found no task
    inline_id = 0
    inline_cancelled = False  # the library has cancelled the inline task
    between_tasks = False  # the caller was cancelled between tasks: the driver's is still to be done
    ending: asyncio.Task[Result[Any] | None] | None = None

    def __init__(self, run: Run) -> None:
        self.run = run
        run.thread = get_ident()
        self.loop = asyncio.get_running_loop()
        self.context = copy_context()
        self.jobs = Jobs(run, self.loop, self.wake)

    async def take_over(self, reached: Suspended | bool) -> None:
        """Drive the run to its last task, from where the fast path left off."""
        run = self.run
        try:
            while True:
                if isinstance(reached, tuple):
                    await self._await_inline(*reached)  # type: ignore[misc]
                    if not run.cancelled and isinstance(reached := do_tasks(run), tuple):
                        continue
                await self.advance(inline=True)
                if run.at_end():
                    return
                reached = do_tasks(run)
        except GeneratorExit:
            self.cancel_in_background()
            raise
        except BaseException as error:
            await self.cancel_and_raise(error)

    async def complete_beside(self) -> Result[Any]:
        """Drive the run with no inline task, so that cancelling the caller interrupts none of its functions."""
        try:
            while await self.advance() is not None:
                pass
        except GeneratorExit:
            self.cancel_in_background()
            raise
        except BaseException:
            await self.cancel_and_wait()
            raise
        return self.run.finish()

    async def advance(self, inline: bool = False) -> Batch | None:
        """Do tasks until a part of the stream, the last task or, with `inline`, one that can be done inline."""
        run = self.run
        address = run.slots.next.value
        while True:
            if address is None and (self.quiet or (address := run.take()) is None):
                if self.queue is None:
                    self._listen()
                if run.on_idle:
                    run.idle()
                sleeper: asyncio.Future[Batch | None] = self.loop.create_future()
                run.sleeper, self.quiet = sleeper, True
                try:
                    if (batch := await sleeper) is not None:
                        return batch
                finally:
                    run.sleeper = None
                continue
            if overdue():
                renew_budget()
                self.between_tasks = True
                await asyncio.sleep(0)
                self.between_tasks = False
                renew_budget()
            task = TASKS[address]
            if task.kind == TASK_DONE:
                self._detach()
                return None
            if task.kind == TASK_PART:
                return run.read_part(task)
            if inline and task.kind != TASK_CANCEL and not run.cancelled and run.agent.handlers[task.user].inline:
                return None
            run.slots.next.value = None
            self._start(task)
            address = None

    def _listen(self) -> None:
        self.queue = Queue.of(self.loop)
        self.queue.add(self.run, self.wake)

    def _detach(self) -> None:
        self.jobs.cancel_all()
        if self.queue is not None:
            self.queue.remove(self.run)

    def wake(self) -> None:
        """Tasks may have become ready."""
        self.quiet = False
        if self.caller is not None:
            self._start_ready()
        elif self.run.orphaned and self.ending is not None:
            self.ending.cancel()  # a thread takes over
        elif (sleeper := self.run.sleeper) is not None and not sleeper.done():
            sleeper.set_result(None)

    def _start_ready(self) -> None:
        while (address := self.run.poll()) is not None:
            task = TASKS[address]
            if task.kind == TASK_DONE:
                self._cancel_inline()
                return
            # The loop's callbacks do not run in the context of the caller, whose variables its tools must see.
            self.context.copy().run(self._start, task)

    def _start(self, task: CTask) -> None:
        run = self.run
        if task.kind in HANDLED:
            return copy_context().run(self.jobs.start, task)
        if task.kind == TASK_CANCEL:
            target = run.note_cancellation(task)
            if self.caller is not None and target == self.inline_id:
                self._cancel_inline()
            else:
                self.jobs.cancel(target)
        run.answer(task.id, NO_ANSWER)

    def _cancel_inline(self) -> None:
        if self.caller is not None and not self.inline_cancelled:
            self.inline_cancelled = True
            self.caller.cancel()

    @coroutine
    def _await_inline(self, steps: Steps, context: Context, waiting: Any) -> Generator[Any, Any, None]:
        """Await the rest of the inline task, as `await` would, and answer it.

        The task may have bound itself to the caller's asyncio task, by asyncio.timeout for one, so it stays
        there. It is cancelled as asyncio.timeout would do it: by cancelling that, and taking it back afterwards.
        """
        run = self.run
        caller = self.caller = asyncio.current_task(self.loop)
        assert caller is not None
        task_id = self.inline_id = TASKS[run.slots.next.value].id  # type: ignore[index]
        watch = CancelWatch(caller)
        thrown: BaseException | None = None
        answer: Answer
        run.suspended = True
        try:
            if self.queue is None:
                self._listen()
            self._start_ready()
            while True:
                try:
                    sent = yield watch.wrap(waiting)
                except GeneratorExit:
                    context.run(steps.close)
                    raise
                except BaseException as error:
                    thrown = error
                    watch.note(error)
                    waiting = context.run(steps.throw, error)
                else:
                    waiting = context.run(steps.send, sent)
        except StopIteration as stop:
            answer = stop.value
        except asyncio.CancelledError as error:
            if self.inline_cancelled:
                answer = CANCELLED
            elif watch.seen or watch.is_cancelled():
                raise
            else:  # nobody cancelled the caller, so this is the function's own
                answer = run.failure(task_id, error)
        finally:
            if self.inline_cancelled and sys.version_info >= (3, 11):
                caller.uncancel()
            self.caller = None
            self.inline_cancelled = run.suspended = False

        if isinstance(thrown, asyncio.CancelledError) and watch.is_cancelled() and not _from_task_group(thrown):
            # The caller was cancelled, and the function answered all the same. That answer is recorded.
            run.cancel()
            run.reply(task_id, answer)
            self.between_tasks = True
            raise thrown
        run.reply(task_id, answer)

    async def cancel_and_raise(self, error: BaseException) -> None:
        """End the run after an exception has interrupted the driver, and raise that again."""
        if not self.between_tasks:
            self.run.cancel_current()
        await self.cancel_and_wait()
        raise error

    async def cancel_and_wait(self) -> Result[Any] | None:
        """Cancel the run and wait for its end, unless that has to wait for a thread, which cannot be stopped."""
        ending = self._begin_ending()
        if self.run.tools_in_threads:
            return None
        return await asyncio.shield(ending)

    def cancel_in_background(self) -> None:
        """Cancel the run, which ends in the background. This is for finalizers, on any thread."""
        if self.run.finished or self.ending is not None or sys.is_finalizing():
            return
        if self.loop.is_closed():
            self.run.free_unfinished()
        elif asyncio._get_running_loop() is self.loop:
            self._begin_ending()
        else:
            self.run.cancel()
            self.loop.call_soon_threadsafe(self._begin_ending)

    def _begin_ending(self) -> asyncio.Task[Result[Any] | None]:
        if self.ending is None:
            self.run.cancel()
            self.quiet = False
            self.ending = self.context.copy().run(self.loop.create_task, self._end())
            self.ending.add_done_callback(self._ended)
        return self.ending

    async def _end(self) -> Result[Any] | None:
        while await self.advance() is not None:
            pass
        return self.run.finish_cancelled()

    def _ended(self, ending: asyncio.Task[Result[Any] | None]) -> None:
        if not self.run.finished:  # the loop is shutting down, but a stored run must not be left unfinished
            self._detach()
            from .blocking import Driver

            Driver(self.run).end_in_background()


def _from_task_group(error: BaseException) -> bool:
    """Before Python 3.13, a TaskGroup whose child failed does not take back the cancellation that it caught."""
    trace = error.__traceback__  # starts at the frame that caught it
    return trace is not None and trace.tb_frame.f_globals.get("__name__") == "asyncio.taskgroups"
