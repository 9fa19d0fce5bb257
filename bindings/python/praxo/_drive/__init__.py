"""Drives runs: takes their tasks from the library, has the caller's functions do them, and sends the answers.

`handlers` has the table of task kinds, and `dispatch` is the one place that calls a function. The drivers only choose
when and where: `blocking` on the calling thread, `inline` and `scheduler` on asyncio, and `jobs` beside either.
The drivers that need threading or asyncio are imported when first used, as those are slow to import.
"""

from __future__ import annotations

from collections.abc import Awaitable
from typing import Any

from ..result import Result
from .inline import do_tasks
from .run import Run


def complete(run: Run) -> Result[Any]:
    """Drive a run to its end on this thread, and give its result."""
    from .blocking import Driver

    try:
        for _ in Driver(run).batches():
            pass
    except BaseException:
        run.finish_cancelled()
        raise
    return run.finish()


async def acomplete(run: Run) -> Result[Any]:
    """As `complete`, on asyncio."""
    if (rest := run_inline(run)) is not None:
        await rest
    return run.finish()


def run_inline(run: Run) -> Awaitable[None] | None:
    """Drive a run as far as it goes without waiting. Unless that is its last task, give the rest to await."""
    try:
        reached = do_tasks(run)
    except BaseException as error:
        from .scheduler import Scheduler

        return Scheduler(run).cancel_and_raise(error)
    if reached is True:
        return None
    from .scheduler import Scheduler

    return Scheduler(run).take_over(reached)
