"""The fast path under asyncio: tasks are done one after another in the caller's own asyncio task.

The scheduler comes in only when something has to wait. Until then, asyncio is not involved at all.
"""

from __future__ import annotations

from contextvars import Context, copy_context
from time import monotonic
from typing import Any

from .._ffi import TASKS
from .._ffi.header import TASK_DONE
from .dispatch import ANSWERED, INLINE, Steps, dispatch
from .run import Run

# A call that has to wait: its steps, its context variables, and what it awaits.
Suspended = tuple[Steps, Context, Any]

# How long runs that never wait may keep the event loop from its other work. A turn of the loop gives up
# the GIL, which a busy thread then keeps for 5 ms, so turns must not be much more frequent than this.
_BUDGET = 0.02
_due = _NOT_STARTED = -1.0


def overdue() -> bool:
    """Say whether the event loop should have a turn. The budget starts with the process's first run."""
    if _due == _NOT_STARTED:
        renew_budget()
    return monotonic() > _due


def renew_budget() -> None:
    global _due
    _due = monotonic() + _BUDGET


def do_tasks(run: Run) -> Suspended | bool:
    """Do the tasks that can be done here and now. Give the call that has to wait, or else whether the run is over."""
    handlers, next_task = run.agent.handlers, run.slots.next
    while (address := next_task.value) is not None:
        task = TASKS[address]
        if monotonic() > _due and overdue():  # the first test spares the call
            break
        handler = handlers.get(task.user)  # the other kinds of task have no user
        if handler is None or not handler.inline:
            return bool(task.kind == TASK_DONE)
        steps = dispatch(run, handler, task, INLINE)
        context = copy_context()
        awaited = context.run(next, steps, ANSWERED)
        if awaited is not ANSWERED:
            return steps, context, awaited
    return False
