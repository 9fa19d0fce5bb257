"""One run of the pull interface: its calls, and what the binding remembers about it."""

from __future__ import annotations

import sys
from _thread import RLock
from collections.abc import Callable
from ctypes import byref, c_int64, c_size_t, c_uint64, c_void_p
from typing import TYPE_CHECKING, Any

from ._abi import (
    ANSWER_ERROR,
    ANSWER_FAIL,
    ANSWER_NONE,
    OUTCOMES,
    TASK_DONE,
    TASK_PART,
    TASKS,
    CCancellation,
    CTask,
    whole,
)
from ._json import utf8
from ._raw import INVALID_ARGUMENT, PAUSED, bare, call, lib, take_error, waiting
from .errors import Error, Paused, ToolError
from .parts import Batch
from .result import Result

if TYPE_CHECKING:
    from weakref import ref

    from ._native import NativeAgent
    from .records import Message
    from .request import Request

Answer = tuple[int, bytes]
CANCELLED: Answer = (ANSWER_FAIL, b"cancelled")
_AT_ONCE = c_int64(0)


def function_errors() -> tuple[type[BaseException], ...]:
    """Give what counts as a function's failure where nobody can have cancelled it. Importing asyncio is slow."""
    return Exception, getattr(sys.modules.get("asyncio"), "CancelledError", Exception)


class _Slots:
    """The ctypes objects that a driver's calls need. Making them costs as much as a call, so runs pass them on."""

    __slots__ = ("error", "error_ref", "length", "next", "next_ref", "task_id")

    def __init__(self) -> None:
        self.next, self.error = c_void_p(), c_void_p()
        self.next_ref, self.error_ref = byref(self.next), byref(self.error)
        self.task_id, self.length = c_uint64(), c_size_t()


_spare: list[_Slots] = []
_settling = RLock()


class Run:
    """A run has one driver, which alone calls `start`, `begin`, `take`, `wait`, `reply` and `finish`.

    These leave the address of the driver's task, or None, in `slots.next`. The library writes it, so
    not even a KeyboardInterrupt can lose a task. The other methods are for any thread.
    """

    streams_text = False
    cancelled = False
    detached = False  # its caller has gone, and it ends in the background
    failures: dict[int, BaseException] | None = None  # by task
    stopped: frozenset[int] = frozenset()  # the tasks that the library has called off
    on_idle: list[Callable[[], object]]  # with streams_text: each is called once the driver has nothing to read

    def __init__(self, agent: NativeAgent, deps: Any) -> None:
        self.agent = agent
        self.deps = deps
        self.handle = c_void_p()
        self.lent: dict[int, ref[Request]] = {}  # the requests that model functions have, by task
        self.histories: dict[tuple[bytes, int], list[Message]] | None = None  # see Request
        self.convert: Callable[[str], Any] | None = None  # makes the typed output
        self.interrupt: BaseException | None = None  # to raise in place of the outcome
        self.suspended = False  # the task that is being done inline has had to wait
        self.over = False
        self.result_handle: c_void_p | None = None
        try:
            self.slots = _spare.pop()
        except IndexError:
            self.slots = _Slots()

    def start(self, session: c_void_p | None, prompt: bytes | None, options: bytes | None) -> None:
        agent, slots = self.agent, self.slots
        agent.runs.add(self)
        status = bare.praxo_run_start(
            agent.handle, session, prompt, options, byref(self.handle), slots.next_ref, slots.error_ref
        )
        if status:
            agent.runs.discard(self)
            raise take_error(status, slots.error)

    def begin(self, function: Any, *arguments: bytes | None) -> None:
        """Start a resume, a replay or a generation."""
        call(function, self.agent.handle, *arguments, byref(self.handle), self.slots.next_ref)
        self.agent.runs.add(self)

    def take(self) -> int | None:
        """Move on to the next ready task."""
        slots = self.slots
        status = bare.praxo_run_next(self.handle, _AT_ONCE, slots.next_ref, slots.error_ref)
        if status:
            raise take_error(status, slots.error)
        return slots.next.value

    def wait(self, timeout_ms: int) -> int | None:
        call(waiting.praxo_run_next, self.handle, timeout_ms, self.slots.next_ref)
        return self.slots.next.value

    def reply(self, task_id: int, answer: int, data: bytes) -> int | None:
        """Answer the driver's task, and move on to the next."""
        if self.lent:
            request = self.lent.pop(task_id, _nothing)()
            if request is not None:
                request._keep()
        slots = self.slots
        slots.task_id.value = task_id
        slots.length.value = len(data)
        status = bare.praxo_run_reply(
            self.handle, slots.task_id, answer, data, slots.length, slots.next_ref, slots.error_ref
        )
        if status:
            error = take_error(status, slots.error)
            if status != INVALID_ARGUMENT:
                raise error
            return self.take()  # the run has ended without this answer
        return slots.next.value

    def read_part(self, task: CTask) -> Batch:
        """Copy and answer the driver's task, a part. No next one is taken, as a tool's time runs from then."""
        batch = Batch(task)
        self.slots.next.value = None
        self.answer(task.id, ANSWER_NONE, b"")
        return batch

    def poll(self) -> int | None:
        """Take a ready task beside the driver's."""
        task = c_void_p()
        bare.praxo_run_next(self.handle, _AT_ONCE, byref(task), None)
        return task.value

    def answer(self, task_id: int, answer: int, data: bytes) -> None:
        """Answer a task beside the driver's. It is no fault if the run has ended meanwhile."""
        request = self.lent.pop(task_id, _nothing)()
        if request is not None:
            request._keep()
        lib.praxo_run_reply(self.handle, task_id, answer, data, len(data), None, None)

    def failure(self, task_id: int, error: BaseException, of_tool: bool = False) -> Answer:
        """Give the answer that stands for an exception, and remember that as a possible cause."""
        if of_tool and isinstance(error, ToolError):
            return ANSWER_ERROR, utf8(str(error))
        vars(self).setdefault("failures", {})[task_id] = error  # in one step: jobs may fail on two threads at once
        return ANSWER_FAIL, utf8(f"{type(error).__name__}: {error}")

    def call_off(self, cancellation: CTask) -> int:
        """Note which task a cancellation is about, and give its id."""
        task_id: int = CCancellation.from_address(cancellation.body).task_id
        self.stopped |= {task_id}
        return task_id

    def idle(self) -> None:
        """Let the model functions that wait for the reader of the stream go on."""
        while self.streams_text and self.on_idle:
            self.on_idle.pop()()

    def cancel(self) -> None:
        self.cancelled = True
        lib.praxo_run_cancel(self.handle)

    def break_off(self) -> None:
        """Cancel the run after an exception has torn the driver from its task."""
        self.cancel()
        address = self.slots.next.value
        if address is not None and TASK_DONE < TASKS[address].kind < TASK_PART:
            self.reply(TASKS[address].id, *CANCELLED)

    def finish(self) -> Result[Any]:
        """Give the result of a run whose driver has reached the last task, or raise its error."""
        slots = self.slots
        outcome = OUTCOMES[TASKS[slots.next.value].body]  # type: ignore[index]
        output = outcome.output
        if len(output) != outcome.output_length:
            output = whole(outcome, "output")
        error = self._error(outcome.failed_task) if outcome.status else None
        if self.lent:
            self._recall()
        self.deps = self.histories = None
        self.over = True  # from here on, closing the agent frees the run
        if len(_spare) < 64:
            _spare.append(slots)
        result: Result[Any] = Result(self, output.decode())
        if self.failures is not None:
            result.exceptions = tuple(vars(self).pop("failures").values())
        if error is not None:
            error.result = result if self.settle().value is not None else None  # a store may refuse to start it
            raise self.interrupt or error
        if self.agent.closed:
            self.settle()
        if self.interrupt is not None:
            raise self.interrupt
        if self.convert is not None:
            try:
                result.output = self.convert(result.text)
            except (TypeError, ValueError) as cause:
                raise Error("AGENT_STRUCTURED_OUTPUT", f"the output does not fit its type: {cause}", result) from cause
        return result

    def _error(self, failed_task: int) -> Error:
        handle = c_void_p()
        status = lib.praxo_run_result(self.handle, None, byref(handle))
        error = take_error(status, handle)
        if status == PAUSED:
            error = Paused(error.code, error.message)
        error.__cause__ = (self.failures or {}).get(failed_task)
        return error

    def at_end(self) -> bool:
        """Say whether the driver has the last task."""
        address = self.slots.next.value
        return address is not None and TASKS[address].kind == TASK_DONE

    def conclude(self) -> Result[Any] | None:
        """Let go of a run that was cancelled on the way out, and give what it had reached."""
        if self.over or self.detached:
            return None
        if not self.at_end():
            self.abandon()
            return None
        self.interrupt = self.convert = None
        try:
            return self.finish()
        except Error as error:
            return error.result

    def settle(self) -> c_void_p:
        """Trade a finished run for its praxo_result, which does not keep the agent from ending.

        Most results are read for their output alone, so this is put off until more is wanted.
        """
        with _settling:
            if self.result_handle is None:
                handle = c_void_p()
                lib.praxo_run_result(self.handle, byref(handle), None)
                self.result_handle = handle
        self.free()
        return self.result_handle

    def abandon(self) -> None:
        """Free a run that nobody can drive to its end. If it is stored, it can be resumed."""
        if not self.over:
            self._recall()
            self.over = True
            self.agent.runs.discard(self)
            waiting.praxo_run_free(self.handle)

    def free(self) -> None:
        agent = self.agent
        agent.runs.discard(self)
        # The last run of a closed agent ends it, which waits for its servers.
        (waiting if agent.closed else bare).praxo_run_free(self.handle)

    def _recall(self) -> None:
        while self.lent:
            request = self.lent.popitem()[1]()
            if request is not None:
                request._keep()


def _nothing() -> None:
    return None
