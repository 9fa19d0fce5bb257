"""Tasks that are done beside the driver, each in an asyncio task that answers it."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import aclosing
from contextvars import copy_context
from functools import partial
from types import AsyncGeneratorType, GeneratorType
from typing import Any

from ._abi import CTask
from ._handlers import Handler, delta
from ._raw import call, lib
from ._run import CANCELLED, Answer, Run, function_errors

# How many deltas a model function may be ahead of the stream's reader.
_DELTAS_AHEAD = 256


class Jobs:
    """The jobs of one run on one loop. `wake` tells the driver that tasks may have become ready."""

    def __init__(self, run: Run, loop: asyncio.AbstractEventLoop, wake: Callable[[], None]) -> None:
        self._run = run
        self._loop = loop
        self._wake = wake
        self._jobs: dict[int, asyncio.Task[Answer]] = {}
        self.threads: set[int] = set()  # the tools that are running in threads

    def start(self, task: CTask) -> None:
        """Do a task: at once if its function is a quick one, else as a job."""
        run, task_id = self._run, task.id
        handler = run.agent.handlers[task.user]
        try:
            if handler.may_block or handler.awaits:
                self.spawn(task_id, handler, handler.defer(run, task), handler.threaded)
                return
            value = handler.apply(handler.function, run, task)
            if hasattr(value, "__await__"):
                self.spawn(task_id, handler, lambda: value, threaded=False)
                return
            answer = handler.encode(value)
        except function_errors() as error:
            answer = run.failure(task_id, error, handler.is_tool)
        except BaseException as error:
            answer = self._interrupted(error)
        run.answer(task_id, *answer)

    def spawn(self, task_id: int, handler: Handler, work: Callable[[], Any], threaded: bool) -> None:
        job = self._jobs[task_id] = self._loop.create_task(self._perform(task_id, handler, work, threaded))
        job.add_done_callback(partial(self._done, task_id))

    def cancel(self, task_id: int) -> None:
        """Stop a job. A thread cannot be stopped, so a cancelled run waits to record what its tool gives."""
        if task_id in self._jobs and not (task_id in self.threads and self._run.cancelled):
            self._jobs[task_id].cancel()

    def cancel_all(self) -> None:
        for job in self._jobs.values():
            job.cancel()

    def _done(self, task_id: int, job: asyncio.Task[Answer]) -> None:
        del self._jobs[task_id]
        try:
            answer = CANCELLED if job.cancelled() else job.result()
        except GeneratorExit as error:
            answer = self._interrupted(error)
        self._run.answer(task_id, *answer)
        self._wake()

    def _interrupted(self, error: BaseException) -> Answer:
        """Carry a KeyboardInterrupt or the like to the run's caller."""
        self._run.interrupt = error
        self._run.cancel()
        return CANCELLED

    async def _perform(self, task_id: int, handler: Handler, work: Callable[[], Any], threaded: bool) -> Answer:
        try:
            value = await self._in_thread(task_id, handler, work) if threaded else work()
            if hasattr(value, "__await__"):
                value = await value
            elif type(value) is AsyncGeneratorType and handler.is_model:
                value = await self._stream(task_id, value)
            elif type(value) is GeneratorType and handler.is_model:
                value = await self._stream(task_id, _from_threads(value))
            return handler.encode(value)
        except Exception as error:
            return self._run.failure(task_id, error, handler.is_tool)
        except asyncio.CancelledError as error:
            if self._run.cancelled or self._run.over or task_id in self._run.stopped:
                raise
            return self._run.failure(task_id, error)
        except GeneratorExit:
            raise
        except BaseException as error:
            return self._interrupted(error)

    async def _in_thread(self, task_id: int, handler: Handler, work: Callable[[], Any]) -> Any:
        run = self._run

        def guarded() -> Any:
            if run.cancelled:  # while this waited for a free thread
                raise RuntimeError("the run was cancelled")
            try:
                return work()
            except StopIteration as error:  # a future cannot carry this one
                raise RuntimeError("the function raised StopIteration") from error

        if handler.is_tool:
            self.threads.add(task_id)
        try:
            return await asyncio.to_thread(guarded)
        finally:
            self.threads.discard(task_id)

    async def _stream(self, task_id: int, model: AsyncGenerator[Any, None]) -> Any:
        """Pass on the deltas of a model that is a generator, and return its answer."""
        run, answer, count = self._run, {}, 0
        async with aclosing(model):
            async for item in model:
                piece = delta(item)
                if piece is None:
                    answer = item
                    continue
                count += 1
                room = self._room() if count % _DELTAS_AHEAD == 0 else None
                kind, text = piece
                call(lib.praxo_run_delta, run.handle, task_id, kind, text, len(text), None)
                if run.streams_text:
                    self._wake()
                if room is not None:
                    await room
        return answer

    def _room(self) -> asyncio.Future[None]:
        """Give a future that is done when the stream's reader has caught up."""
        room = self._loop.create_future()

        def resolve() -> None:
            if not room.done():
                room.set_result(None)

        if self._run.streams_text:
            self._run.on_idle.append(partial(self._loop.call_soon_threadsafe, resolve))
        else:
            self._loop.call_soon(resolve)
        return room


async def _from_threads(model: Generator[Any, None, Any]) -> AsyncGenerator[Any, None]:
    """Iterate over a generator that may block. What it returns comes last."""

    def step() -> tuple[bool, Any]:
        try:
            return True, next(model)
        except StopIteration as stop:
            return False, stop.value

    more, context = True, copy_context()
    while more:
        more, item = await asyncio.to_thread(context.run, step)
        if more or item is not None:
            yield item if more or not isinstance(item, str) else {"content": item}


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
            loop = _loops[depth] = asyncio.new_event_loop()

            def serve() -> None:
                _this_thread.depth = depth + 1
                loop.run_forever()

            threading.Thread(target=serve, name="praxo-async", daemon=True).start()
        return _loops[depth]


class BackgroundJobs:
    """Jobs for a blocking driver, which the library itself wakes when they answer."""

    def __init__(self, run: Run) -> None:
        self._loop = _background_loop()
        self._jobs = Jobs(run, self._loop, lambda: None)

    def spawn(self, task_id: int, handler: Handler, work: Callable[[], Any], threaded: bool) -> None:
        self._loop.call_soon_threadsafe(self._jobs.spawn, task_id, handler, work, threaded)

    def cancel(self, task_id: int) -> None:
        # One turn later, so that a job that was just spawned has begun: its coroutine must be awaited.
        self._loop.call_soon_threadsafe(self._loop.call_soon, self._jobs.cancel, task_id)

    def cancel_all(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.call_soon, self._jobs.cancel_all)
