"""The dispatcher: the one place that calls a handler's function and makes an answer of what it does."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator
from contextvars import copy_context
from functools import partial
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import TYPE_CHECKING, Any, ParamSpec

from .._ffi.header import ANSWER_JSON, CTask
from ..files import attach
from .handlers import Handler
from .run import CANCELLED, Run

if TYPE_CHECKING:  # the steps stay a generator, which typeshed's `coroutine` hides from pyright
    P = ParamSpec("P")

    def coroutine(function: Callable[P, Steps]) -> Callable[P, Steps]: ...

else:
    from types import coroutine

# Who dispatches: the caller's asyncio task, which can await; a blocking driver; or an event loop's callback.
INLINE, BLOCKING, CONCURRENT = "inline", "blocking", "concurrent"

Steps = Generator[Any, Any, Any]
NEEDS_JOB = object()
ANSWERED = object()  # for a driver to pass to `next`, as what the end of the steps gives


@coroutine
def dispatch(run: Run, handler: Handler, task: CTask, mode: str, wake: Callable[[], None] | None = None) -> Steps:
    """Do a task, as steps that the driver takes in a fresh copy of the caller's context variables.

    A step gives NEEDS_JOB if an asyncio task must await the remaining ones. Otherwise it gives what the function
    awaits (INLINE) or a Batch for the stream's reader (BLOCKING). An answer that needed no waiting is sent here.
    Any other is returned, since the driver must first see what happened to the run meanwhile.
    """
    task_id, kind, in_job = task.id, handler.kind, False
    apply, encode = kind.apply, kind.encode  # calling them as attributes is slower
    if run.cancelled and not kind.after_cancel:
        if handler.tool is not None:
            run.defer_tool(task_id)
        answer = CANCELLED
    else:
        try:
            if mode is INLINE or (handler.quick if mode is CONCURRENT else not handler.background):
                value = apply(handler.function, handler, run, task_id, task.body)
                if encode is None:
                    value, encode = value
            else:  # the task is read now, as it may be gone by the time that the job starts
                work = apply(partial(partial, handler.function), handler, run, task_id, task.body)
                if encode is None:
                    work, encode = work
                if handler.threaded and handler.tool is not None:
                    run.defer_tool(task_id)
                in_job = True
                yield NEEDS_JOB
                value = (yield from _in_thread(run, task_id, handler, work).__await__()) if handler.threaded else work()

            is_coroutine = type(value) is CoroutineType
            if is_coroutine or hasattr(value, "__await__"):
                if mode is not INLINE and not in_job:
                    in_job = True
                    yield NEEDS_JOB
                value = yield from (value if is_coroutine else value.__await__())  # pyright: ignore
            elif kind.streams and type(value) in (GeneratorType, AsyncGeneratorType):
                from .deltas import stream

                if type(value) is AsyncGeneratorType and not in_job:
                    in_job = True
                    yield NEEDS_JOB
                value = yield from stream(run, task_id, value, in_job, wake)  # pyright: ignore
            try:
                answer = encode(value)
            except TypeError:  # as for a File
                if handler.tool is None:
                    raise
                answer = ANSWER_JSON, attach(run.handle, task_id, value)
        except _failures() as error:
            if not isinstance(error, Exception) and (in_job or (run.suspended and mode is INLINE)):
                raise  # whoever awaits this knows whose cancellation it is
            answer = run.failure(task_id, error, kind.refusals)
    if in_job or (run.suspended and mode is INLINE):
        return answer
    if mode is CONCURRENT:
        run.answer(task_id, answer)
    else:
        run.reply(task_id, answer)
    return None


def _failures() -> tuple[type[BaseException], ...]:
    """Give the exceptions that can be a function's failure, without importing asyncio, which is slow."""
    return Exception, getattr(sys.modules.get("asyncio"), "CancelledError", Exception)


async def _in_thread(run: Run, task_id: int, handler: Handler, work: Callable[[], Any]) -> Any:
    from asyncio import CancelledError, get_running_loop, shield

    def guarded() -> Any:
        if run.cancelled if handler.tool is None else not run.begin_tool(task_id):
            raise RuntimeError("the run stopped while this waited for a free thread")
        try:
            return work()
        except StopIteration as error:  # a future cannot carry this one
            raise RuntimeError("the function raised StopIteration") from error

    outcome = get_running_loop().run_in_executor(None, copy_context().run, guarded)
    if handler.tool is None:
        return await outcome
    run.tools_in_threads.add(task_id)
    try:
        while not outcome.done():
            try:
                return await shield(outcome)
            except CancelledError:
                if outcome.done():
                    break
                if run.finished or (task_id in run.cancelled_tasks and not run.cancelled):
                    raise
                run.orphaned = True  # the loop has to wait for the thread anyway, so its result need not be lost
        return outcome.result()
    finally:
        outcome.cancel()
        run.tools_in_threads.discard(task_id)
