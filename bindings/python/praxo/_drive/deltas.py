"""Streams the answer of a model function that is a generator."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping
from contextvars import copy_context
from ctypes import byref, c_size_t, c_uint64, c_void_p
from functools import partial
from types import AsyncGeneratorType, coroutine
from typing import Any

from .._ffi import TASKS, bare, take_error
from .._ffi.header import ANSWER_NONE, DELTA_DISCARD, DELTA_REASONING, DELTA_TEXT
from .._json import utf8
from ..parts import Batch
from .run import Run

# How many deltas a job may be ahead of the stream's reader.
_DELTAS_AHEAD = 256


@coroutine
def stream(
    run: Run, task_id: int, model: Any, in_job: bool, wake: Callable[[], None] | None
) -> Generator[Any, Any, Any]:
    """Send the deltas of a plain or async generator, and return its answer.

    A job wakes the driver, which reads the parts. Outside a job this runs in the driver, and yields them to it.
    """
    is_async, context = type(model) is AsyncGeneratorType, copy_context()
    c_task_id, length, part, error = c_uint64(task_id), c_size_t(), c_void_p(), c_void_p()
    send, reply, part_ref, error_ref = bare.praxo_run_delta, bare.praxo_run_reply, byref(part), byref(error)
    part_id, empty = c_uint64(), c_size_t()
    answer: Any = {}
    count = 0
    try:
        while True:
            if is_async:
                try:
                    more, item = True, (yield from model.__anext__())
                except StopAsyncIteration:
                    return answer
            elif in_job:  # it may block
                from asyncio import to_thread

                more, item = yield from to_thread(context.run, _advance, model).__await__()
            else:
                more, item = _advance(model)
            if not more:
                return answer if item is None else item
            if isinstance(item, str):
                kind, text = DELTA_TEXT, utf8(item)
            elif (delta := _delta(item)) is not None:
                kind, text = delta
            else:
                answer = item
                continue
            count += 1
            caught_up = None if count % _DELTAS_AHEAD or not in_job else _caught_up(run)
            # A reader who is waiting gets the part from here, which spares the queue's descriptor two system calls.
            sleeper = run.sleeper if in_job else None
            takes = not in_job or (sleeper is not None and not sleeper.done())
            length.value = len(text)
            if status := send(run.handle, c_task_id, kind, text, length, part_ref if takes else None, error_ref):
                raise take_error(status, error)
            if takes and (address := part.value) is not None:
                task = TASKS[address]
                batch, part_id.value = Batch(task), task.id
                reply(run.handle, part_id, ANSWER_NONE, None, empty, None, None)
                if sleeper is None:
                    yield batch
                else:
                    sleeper.set_result(batch)
            elif wake is not None and run.on_idle is not None:
                wake()
            if caught_up is not None:
                yield from caught_up.wait().__await__()
    finally:
        if is_async:
            yield from model.aclose()
        elif not in_job:  # a job's may still be running in its thread
            model.close()


def _advance(model: Generator[Any, None, Any]) -> tuple[bool, Any]:
    """Give True and the next item, or False and what was returned. A future cannot carry a StopIteration."""
    try:
        return True, next(model)
    except StopIteration as stop:
        return False, stop.value


def _delta(item: Any) -> tuple[int, bytes] | None:
    """Give the kind and text of a dict that a model function yielded, or None if that is its whole answer."""
    if not isinstance(item, Mapping):
        raise TypeError(f"a model must yield a str or a dict, not {type(item).__name__}")
    if item.keys() == {"reasoning"}:
        return DELTA_REASONING, utf8(item["reasoning"])
    return (DELTA_DISCARD, b"") if item == {"discard": True} else None


def _caught_up(run: Run) -> Any:
    """Give an asyncio.Event that is set when the stream's reader has nothing left to read."""
    from asyncio import Event, get_running_loop

    loop, event = get_running_loop(), Event()
    if run.on_idle is not None:
        run.on_idle.append(partial(loop.call_soon_threadsafe, event.set))
    else:
        loop.call_soon(event.set)
    return event
