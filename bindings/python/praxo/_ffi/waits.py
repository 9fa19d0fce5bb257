"""Long foreign calls, made on a thread so that their caller can stop waiting. The call itself then goes on."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from ..errors import Error

P = ParamSpec("P")
T = TypeVar("T")


def in_background(work: Callable[[], object]) -> Any:
    """Give a thread that has begun the work, or None in an exit hook, which can start none.

    The interpreter's exit does not wait for it, as it would for an executor's.
    """
    from threading import Thread

    thread = Thread(target=work, name="praxo-wait", daemon=True)
    try:
        thread.start()
    except RuntimeError:
        return None
    return thread


class _Call:
    def __init__(self, work: Callable[[], Any]) -> None:
        self._work = work
        self._value: Any = None
        self._errors: list[BaseException] = []

    def perform(self) -> None:
        try:
            self._value = self._work()
        except BaseException as error:
            self._errors.append(error)

    def result(self) -> Any:
        if self._errors:
            raise self._errors.pop()
        return self._value


def _late() -> Error:
    return Error("AGENT_TIMEOUT", "the run passed its deadline before it could begin")


def interruptibly(work: Callable[[], T], deadline: float | None = None) -> T:
    """Wait in a way that Ctrl-C can end. Python sees that only between foreign calls, and only on the main thread.

    `deadline` is that of a run that needs the work, in seconds from now.
    """
    from threading import current_thread, main_thread

    call = _Call(work)
    if (deadline is None and current_thread() is not main_thread()) or (thread := in_background(call.perform)) is None:
        return work()
    thread.join(deadline)
    if thread.is_alive():
        raise _late()
    value: T = call.result()
    return value


def interruptible(function: Callable[P, T]) -> Callable[P, T]:
    """Make a function wait as `interruptibly` does."""

    @wraps(function)
    def wrapper(*arguments: P.args, **keywords: P.kwargs) -> T:
        return interruptibly(partial(function, *arguments, **keywords))

    return wrapper


async def cancellably(work: Callable[[], T], deadline: float | None = None) -> T:
    """Wait without stalling the event loop, or taking a thread that tools may need."""
    import asyncio

    loop, call, done = asyncio.get_running_loop(), _Call(work), asyncio.Event()

    def perform() -> None:
        call.perform()
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(done.set)

    if in_background(perform) is None:
        return work()
    try:
        await asyncio.wait_for(done.wait(), deadline)
    except asyncio.TimeoutError:
        raise _late() from None
    value: T = call.result()
    return value
