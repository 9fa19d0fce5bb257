"""Drives a run on an asyncio loop, once it has to wait for something."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Generator
from contextvars import copy_context
from types import coroutine
from typing import Any

from ._abi import ANSWER_NONE, TASK_CANCEL, TASK_DONE, TASK_EVENT, TASK_PART, TASKS, CTask
from ._blocking import Driver
from ._inline import NOT_WAITING, Lane, lane, overdue, renew_budget
from ._jobs import Jobs
from ._queue import Queue
from ._run import CANCELLED, Answer, Run
from ._watch import Watch
from .parts import Batch
from .result import Result


class Scheduler:
    """A lone task is awaited inline. Those that become ready meanwhile get asyncio tasks of their own.

    A stream's reader must not wait behind a tool, so there every task gets its own.
    """

    queue: Queue | None = None
    waiter: asyncio.Future[None] | None = None  # set while the driver has nothing to do
    host: asyncio.Task[Any] | None = None  # set while an inline task waits, to the asyncio task that it is in
    inline_id = 0
    called_off = False  # the library has cancelled the inline task
    intact = False  # the caller was cancelled between tasks: the driver's is still to be done
    ending: asyncio.Task[Result[Any] | None] | None = None

    def __init__(self, run: Run) -> None:
        self.run = run
        self.loop = asyncio.get_running_loop()
        self.context = copy_context()
        self.jobs = Jobs(run, self.loop, self.wake)

    async def take_over(self, steps: Lane, waiting: Any) -> None:
        """Drive the run to its last task, from where the fast path left off."""
        run = self.run
        try:
            while True:
                if waiting is not NOT_WAITING:
                    await self._follow(steps, waiting)
                await self.advance(inline=True)
                if run.at_end():
                    return
                steps = lane(run)
                waiting = next(steps, NOT_WAITING)
        except GeneratorExit:
            self.leave()
            raise
        except BaseException as error:
            await self.break_off(error)

    async def advance(self, inline: bool = False) -> Batch | None:
        """Do tasks until a part of the stream, the last task or, with `inline`, one for the lane."""
        run = self.run
        address = run.slots.next.value
        while True:
            if address is None and (address := run.take()) is None:
                await self._sleep()
                continue
            if overdue():
                renew_budget()
                self.intact = True
                await asyncio.sleep(0)
                self.intact = False
                renew_budget()
            task = TASKS[address]
            if task.kind == TASK_DONE:
                self._stop()
                return None
            if task.kind == TASK_PART:
                return run.read_part(task)
            if inline and task.kind != TASK_CANCEL and not run.cancelled and run.agent.handlers[task.user].inline:
                return None
            run.slots.next.value = None
            self._dispatch(task)
            address = None

    async def _sleep(self) -> None:
        self._listen()
        self.run.idle()
        self.waiter = self.loop.create_future()
        try:
            await self.waiter
        finally:
            self.waiter = None

    def _listen(self) -> None:
        if self.queue is None:
            self.queue = Queue.of(self.loop)
            self.queue.add(self.run, self.wake)

    def _stop(self) -> None:
        self.jobs.cancel_all()
        if self.queue is not None:
            self.queue.remove(self.run)

    def wake(self) -> None:
        """Tasks may have become ready."""
        if self.host is not None:
            self._dispatch_ready()
        elif self.waiter is not None and not self.waiter.done():
            self.waiter.set_result(None)

    def _dispatch_ready(self) -> None:
        while (address := self.run.poll()) is not None:
            task = TASKS[address]
            if task.kind == TASK_DONE:
                self._call_off()
                return
            # The loop's callbacks do not run in the context of the caller, whose variables its tools must see.
            self.context.copy().run(self._dispatch, task)

    def _dispatch(self, task: CTask) -> None:
        run = self.run
        if task.kind == TASK_CANCEL:
            target = run.call_off(task)
            if self.host is not None and target == self.inline_id:
                self._call_off()
            else:
                self.jobs.cancel(target)
        if task.kind >= TASK_PART:
            run.answer(task.id, ANSWER_NONE, b"")
        elif run.cancelled and task.kind != TASK_EVENT:
            run.answer(task.id, *CANCELLED)
        else:
            copy_context().run(self.jobs.start, task)

    def _call_off(self) -> None:
        if self.host is not None and not self.called_off:
            self.called_off = True
            self.host.cancel()

    async def _follow(self, steps: Lane, waiting: Any) -> None:
        """Await the rest of the inline task, as `await` would, and answer it.

        The task may have bound itself to the caller's asyncio task, by asyncio.timeout for one, so it stays
        there. It is cancelled as asyncio.timeout would do it: by cancelling that, and taking it back afterwards.
        """
        run = self.run
        host = self.host = asyncio.current_task(self.loop)
        assert host is not None
        task_id = self.inline_id = TASKS[run.slots.next.value].id  # type: ignore[index]
        watch = Watch(host)
        thrown: BaseException | None = None
        answer: Answer
        run.suspended = True
        try:
            self._listen()
            self._dispatch_ready()
            while True:
                try:
                    sent = await _pass_up(watch.over(waiting))  # type: ignore[misc]
                except GeneratorExit:
                    steps.close()
                    raise
                except BaseException as error:
                    thrown = error
                    watch.note(error)
                    waiting = steps.throw(error)
                else:
                    waiting = steps.send(sent)
        except StopIteration as stop:
            answer = stop.value
        except asyncio.CancelledError as error:
            if self.called_off:
                answer = CANCELLED
            elif watch.may_be_cancelled():
                raise
            else:  # nobody cancelled the caller, so this is the function's own
                answer = run.failure(task_id, error)
        finally:
            if self.called_off and sys.version_info >= (3, 11):
                host.uncancel()
            self.host = None
            self.called_off = run.suspended = False

        if isinstance(thrown, asyncio.CancelledError) and watch.is_cancelled() and not _from_task_group(thrown):
            # The caller was cancelled, and the function answered all the same. That answer is recorded.
            run.cancel()
            run.reply(task_id, *answer)
            self.intact = True
            raise thrown
        run.reply(task_id, *answer)

    async def break_off(self, error: BaseException) -> None:
        """End the run after an exception has torn the driver from it, and raise that again."""
        if not self.intact:
            self.run.break_off()
        await self.wind_down()
        raise error

    async def wind_down(self) -> Result[Any] | None:
        """Cancel the run and wait for its end, unless that has to wait for a thread, which cannot be stopped."""
        ending = self._begin_ending()
        if self.jobs.threads:
            return None
        return await asyncio.shield(ending)

    def leave(self) -> None:
        """Cancel the run, which ends in the background. This is for finalizers, on any thread."""
        if self.run.over or self.ending is not None or sys.is_finalizing():
            return
        if self.loop.is_closed():
            self.run.abandon()
        elif asyncio._get_running_loop() is self.loop:
            self._begin_ending()
        else:
            self.run.cancel()
            self.loop.call_soon_threadsafe(self._begin_ending)

    def _begin_ending(self) -> asyncio.Task[Result[Any] | None]:
        if self.ending is None:
            self.run.cancel()
            self.ending = self.context.copy().run(self.loop.create_task, self._end())
            self.ending.add_done_callback(self._ended)
        return self.ending

    async def _end(self) -> Result[Any] | None:
        while await self.advance() is not None:
            pass
        return self.run.conclude()

    def _ended(self, ending: asyncio.Task[Result[Any] | None]) -> None:
        if not self.run.over:  # the loop is shutting down, but a stored run must not be left unfinished
            self._stop()
            Driver(self.run).end_in_background()


@coroutine
def _pass_up(waiting: Any) -> Generator[Any, Any, Any]:
    """Hand what a coroutine has yielded to the asyncio task."""
    return (yield waiting)


def _from_task_group(error: BaseException) -> bool:
    """Before Python 3.13, a TaskGroup whose child failed does not take back the cancellation that it caught."""
    trace = error.__traceback__  # starts at the frame that caught it
    return trace is not None and trace.tb_frame.f_globals.get("__name__") == "asyncio.taskgroups"
