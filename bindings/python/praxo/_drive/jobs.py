"""Tasks that are done beside the driver, each in an asyncio task that answers it."""

from __future__ import annotations

import asyncio
import sys
import threading
from collections.abc import Callable
from contextvars import Context, copy_context
from functools import partial

from .._ffi import TASKS
from .._ffi.header import CTask
from .dispatch import ANSWERED, CONCURRENT, NEEDS_JOB, Steps, dispatch
from .handlers import HANDLED, Answer
from .run import CANCELLED, Run


class Jobs:
    """The jobs of one run on one loop. `wake` signals to the driver that tasks may have become ready."""

    def __init__(self, run: Run, loop: asyncio.AbstractEventLoop, wake: Callable[[], None]) -> None:
        self._run = run
        self._loop = loop
        self._wake = wake
        self._jobs: dict[int, asyncio.Task[Answer | asyncio.CancelledError]] = {}
        run.tools_in_threads = set()

    def start(self, task: CTask) -> None:
        """Do a task: at once if its function is a quick one, else as a job."""
        task_id = task.id
        if (steps := self.begin(task)) is not None:
            self.spawn(task_id, steps)

    def begin(self, task: CTask) -> Steps | None:
        """Take a task's first step, and give the others if they need a job."""
        run, task_id = self._run, task.id
        steps = dispatch(run, run.agent.handlers[task.user], task, CONCURRENT, self._wake)
        try:
            if next(steps, ANSWERED) is NEEDS_JOB:
                return steps
        except BaseException as error:
            run.answer(task_id, self._interrupted(error))
        return None

    def spawn(self, task_id: int, steps: Steps) -> None:
        self._watch(task_id, self._loop.create_task(self._perform(steps)))

    def attempt(self, task_id: int, steps: Steps, context: Context) -> Answer | None:
        """Begin a job at once. If it ends with no wait, give its answer for the caller to send."""
        if sys.version_info < (3, 12):  # no task can begin at once
            return context.run(self.spawn, task_id, steps)
        job = asyncio.Task(self._perform(steps), loop=self._loop, context=context, eager_start=True)
        if job.done() and not job.cancelled() and job.exception() is None and isinstance(answer := job.result(), tuple):
            return answer
        self._watch(task_id, job)
        return None

    def _watch(self, task_id: int, job: asyncio.Task[Answer | asyncio.CancelledError]) -> None:
        self._jobs[task_id] = job
        job.add_done_callback(partial(self._done, task_id))

    def cancel(self, task_id: int) -> None:
        """Stop a job. A thread cannot be stopped, so a cancelled run waits to record what its tool gives."""
        if task_id in self._jobs and not (task_id in self._run.tools_in_threads and self._run.cancelled):
            self._jobs[task_id].cancel()

    def cancel_all(self) -> None:
        for job in self._jobs.values():
            job.cancel()

    def _done(self, task_id: int, job: asyncio.Task[Answer | asyncio.CancelledError]) -> None:
        del self._jobs[task_id]
        try:
            answer = CANCELLED if job.cancelled() else job.result()
        except GeneratorExit as error:
            answer = self._interrupted(error)
        if isinstance(answer, asyncio.CancelledError):
            # Only now is it clear whose it is: a loop that shuts down cancels a job and its driver in any order.
            run = self._run
            stopped = run.cancelled or run.finished or task_id in run.cancelled_tasks
            answer = CANCELLED if stopped else run.failure(task_id, answer)
        self._run.answer(task_id, answer)
        self._wake()

    def _interrupted(self, error: BaseException) -> Answer:
        """Carry a KeyboardInterrupt or the like to the run's caller."""
        self._run.interrupt = error
        self._run.cancel()
        return CANCELLED

    async def _perform(self, steps: Steps) -> Answer | asyncio.CancelledError:
        try:
            answer: Answer = await steps  # type: ignore[misc]
            return answer
        except asyncio.CancelledError as error:
            return error
        except GeneratorExit:
            raise
        except BaseException as error:
            return self._interrupted(error)


# Seconds. A function may block the loop, and then the driver must still see to timeouts and the other tasks.
_LONGEST_LOAN = 0.005

_loops: dict[int, asyncio.AbstractEventLoop] = {}
_starting = threading.Lock()
_this_thread = threading.local()


def _background_loop() -> asyncio.AbstractEventLoop:
    """Give the loop for the async functions of blocking runs.

    It lives on, as clients such as httpx's are bound to the first loop that they meet. A blocking run
    that is started on that loop holds it up, and so gets the next.
    """
    depth = getattr(_this_thread, "depth", 0)
    with _starting:
        if depth not in _loops:
            empty = Context()  # or the loop would keep the variables of its first caller for ever
            loop = _loops[depth] = empty.run(asyncio.new_event_loop)

            def serve() -> None:
                _this_thread.depth = depth + 1
                loop.run_forever()

            empty.run(threading.Thread(target=serve, name="praxo-async", daemon=True).start)
        return _loops[depth]


class BackgroundJobs:
    """Jobs for a blocking driver, which the library itself wakes when they answer.

    A change of threads costs ten times what a task does. So until one of the run's functions has had to wait, the
    driver lends its place to the loop, which goes on for as long as one async function follows another.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._loop = _background_loop()
        self._jobs = Jobs(run, self._loop, lambda: None)
        self._lends = True
        self._place = threading.Lock()  # held by the loop while it acts as the driver
        self._loan: object = None  # stands for the loan that is in force

    def spawn(self, task_id: int, steps: Steps, context: Context) -> None:
        """Give the driver's task to the loop. Afterwards the driver may have another, or none."""
        next_task = self._run.slots.next  # cleared only once the loop has the task, so that Ctrl-C cannot lose it
        if not self._lends:
            self._loop.call_soon_threadsafe(self._jobs.spawn, task_id, steps, context=context)
            next_task.value = None
            return
        returned = threading.Lock()
        returned.acquire()
        try:
            with self._place:
                self._loan = returned
                self._loop.call_soon_threadsafe(self._drive, task_id, steps, context, returned)
                next_task.value = None
            returned.acquire(timeout=_LONGEST_LOAN)
        finally:
            self._loan = None
            with self._place:
                pass

    def _drive(self, task_id: int, steps: Steps, context: Context, loan: threading.Lock) -> None:
        """Act as the driver while the loan lasts. This runs in a copy of the caller's context variables."""
        run = self._run
        try:
            while (answer := self._jobs.attempt(task_id, steps, context)) is not None:
                with self._place:
                    if self._loan is not loan:
                        return run.answer(task_id, answer)
                    run.reply(task_id, answer)
                    if (address := run.slots.next.value) is None:
                        return None
                    task = TASKS[address]
                    if task.kind not in HANDLED or not run.agent.handlers[task.user].awaits:
                        return None
                    run.slots.next.value, task_id, context = None, task.id, copy_context()
                    if (following := context.run(self._jobs.begin, task)) is None:
                        return None
                    steps = following
            self._lends = False
        finally:
            loan.release()

    def cancel(self, task_id: int) -> None:
        # One turn later, so that a job that was just spawned has begun: its coroutine must be awaited.
        self._loop.call_soon_threadsafe(self._loop.call_soon, self._jobs.cancel, task_id)

    def cancel_all(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.call_soon, self._jobs.cancel_all)
