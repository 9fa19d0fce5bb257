"""The fast path under asyncio: tasks are awaited one after another in the caller's own asyncio task.

The scheduler comes in only when something has to wait. Until then, asyncio is not involved at all.
Each function has a copy of the caller's context variables, as it would in an asyncio task of its own.
"""

from __future__ import annotations

from collections.abc import Awaitable, Generator
from contextvars import copy_context
from functools import partial
from time import monotonic
from types import coroutine
from typing import TYPE_CHECKING, Any, cast

from ._abi import TASK_DONE, TASK_PART, TASKS
from ._run import Answer, Run, function_errors
from .result import Result

if TYPE_CHECKING:
    from ._scheduler import Scheduler

# How long runs that never wait may keep the event loop from its other work. A turn of the loop gives up
# the GIL, which a busy thread then keeps for 5 ms, so turns must not be much more frequent than this.
_BUDGET = 0.02
_due = 0.0

NOT_WAITING = object()
_BETWEEN_TASKS = object()
Lane = Generator[Any, Any, "Answer | None"]


def overdue() -> bool:
    return monotonic() > _due


def renew_budget() -> None:
    global _due
    _due = monotonic() + _BUDGET


def lane(run: Run) -> Lane:
    """Do the driver's tasks for as long as they can be done here and now.

    Once one has had to wait, return its answer unsent: the scheduler must first see what happened meanwhile.
    """
    steps = _tasks(run)
    waiting = _BETWEEN_TASKS
    while waiting is _BETWEEN_TASKS:
        in_context = copy_context().run
        waiting = in_context(next, steps, NOT_WAITING)
    if waiting is NOT_WAITING:
        return None
    while True:  # as `yield from steps`, with each step in the context of the task that waits
        try:
            step = partial(steps.send, (yield waiting))
        except GeneratorExit:
            in_context(steps.close)
            raise
        except BaseException as error:
            step = partial(steps.throw, error)
        try:
            waiting = in_context(step)
        except StopIteration as stop:
            return cast("Answer | None", stop.value)


@coroutine
def _tasks(run: Run) -> Lane:
    handlers = run.agent.handlers
    address = run.slots.next.value
    while address is not None:
        task = TASKS[address]
        if not TASK_DONE < task.kind < TASK_PART:
            break
        handler = handlers[task.user]
        if not handler.inline or monotonic() > _due:
            break
        task_id = task.id
        try:
            value = handler.apply(handler.function, run, task)
            if handler.awaits:
                value = yield from value
            elif hasattr(value, "__await__"):
                value = yield from value.__await__()
            answer, data = handler.encode(value)
        except function_errors() as error:
            if run.suspended and not isinstance(error, Exception):
                raise  # the scheduler knows whose cancellation it is
            answer, data = run.failure(task_id, error, handler.is_tool)
        if run.suspended:
            return answer, data
        address = run.reply(task_id, answer, data)
        yield _BETWEEN_TASKS
    return None


def hurry(run: Run) -> Awaitable[None] | None:
    """Drive a run as far as it goes without waiting. Unless that is its last task, give the rest to await."""
    steps = lane(run)
    try:
        waiting = next(steps, NOT_WAITING)
    except BaseException as error:
        return _scheduler(run).break_off(error)
    address = run.slots.next.value
    if address is not None and TASKS[address].kind == TASK_DONE and monotonic() <= _due:
        return None
    return _scheduler(run).take_over(steps, waiting)


async def complete(run: Run) -> Result[Any]:
    """Drive a run to its end, and give its result."""
    if (rest := hurry(run)) is not None:
        await rest
    return run.finish()


def _scheduler(run: Run) -> Scheduler:
    from ._scheduler import Scheduler

    return Scheduler(run)
