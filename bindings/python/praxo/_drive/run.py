"""An agent and its runs, as the pull interface has them: their calls, and what the binding remembers about them."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from ctypes import byref, c_int, c_int64, c_size_t, c_uint64, c_void_p
from time import monotonic
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from .._ffi import TASKS, Handle, Views, bare, call, lib, take_error, waiting, whole
from .._ffi.header import (
    ANSWER_FAIL,
    ANSWER_INTERRUPTED,
    INVALID_ARGUMENT,
    PAUSED,
    TASK_DONE,
    CCancellation,
    COutcome,
    CTask,
)
from .._json import utf8
from ..errors import Error, Paused
from ..parts import Batch
from ..result import Result, RunHandle
from ..tools import WHOLE_RUN
from .handlers import HANDLED, NO_ANSWER, Answer, Handler, Registration, RunData

if TYPE_CHECKING:
    from asyncio import Future

CANCELLED: Answer = (ANSWER_INTERRUPTED, b"cancelled")
_AT_ONCE = c_int64(0)
_OUTCOMES = Views(COutcome)
_EXIT_WAIT = 1.0

ending_threads: set[Any] = set()  # those that take a cancelled run to its end, for the exit to wait for
_agents: WeakSet[NativeAgent] = WeakSet()


class NativeAgent(Handle):
    """A praxo_agent, with the handlers that its tasks name and the runs that hold it."""

    __slots__ = ("closed", "finished_runs", "handlers", "output", "runs", "stored")

    def __init__(
        self,
        config: bytes,
        registrations: Iterable[Registration],
        children: Iterable[tuple[bytes, NativeAgent]],
        output: object,
        stored: bool,
    ) -> None:
        self.output, self.stored = output, stored
        self.handlers: dict[int, Handler] = {}
        self.runs: set[Run] = set()
        self.finished_runs: set[RunHandle] = set()
        self.closed = True  # until there is something to free
        super().__init__(waiting.praxo_agent_free)
        call(waiting.praxo_agent_draft, config, byref(self))
        self.closed = False
        try:
            for function, json, handler in registrations:
                if handler is not None:
                    self.handlers[handler.id] = handler
                call(getattr(lib, function), self, *json, None, handler and handler.id, None)
            for spec, child in children:
                call(lib.praxo_agent_add_subagent, self, spec, child)
                self.handlers.update(child.handlers)
        except BaseException:
            self.close()
            raise
        _agents.add(self)

    def check(self) -> None:
        call(lib.praxo_agent_check, self)

    def close(self) -> None:
        """End the agent, now or with its last run in flight."""
        if not self.closed:
            self.closed = True
            for run in self.finished_runs.copy():
                run.to_result()
            super().close()


@atexit.register
def _close_all() -> None:
    """Stop MCP servers, send traces and release leases while the interpreter still works."""
    deadline = monotonic() + _EXIT_WAIT
    for thread in ending_threads.copy():
        thread.join(max(0.0, deadline - monotonic()))
    # Another thread may be reading a task of its run, which then is left as a crash would leave it.
    alone = len(sys._current_frames()) == 1
    for agent in list(_agents):
        agent.close()
        for run in agent.runs.copy() if alone else ():
            run.free_unfinished()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_agents.clear)


class _Slots:
    """The ctypes objects that a driver's calls need. Making them costs as much as a call, so runs pass them on."""

    __slots__ = ("error", "error_ref", "length", "next", "next_ref", "reply", "task_id")

    def __init__(self) -> None:
        self.next, self.error = c_void_p(), c_void_p()
        self.next_ref, self.error_ref = byref(self.next), byref(self.error)
        self.task_id, self.length = c_uint64(), c_size_t()
        self.reply = bare.praxo_run_reply


_spare: list[_Slots] = []


class Run(RunData):
    """A run has one driver, which alone calls `start`, `begin`, `take`, `wait`, `reply` and `finish`.

    These leave the address of the driver's task, or None, in `slots.next`. The library writes it, so
    not even a KeyboardInterrupt can lose a task. The other methods are for any thread.
    """

    detached = False  # its caller has gone, and it ends in the background
    recovered = False  # it is not its caller's to end: cancelling it drains it
    orphaned = False  # its loop is shutting down, and waits only for a tool's thread
    thread = 0  # of its driver, unless that has never had to wait
    failures: dict[int, BaseException] | None = None  # by task
    on_idle: list[Callable[[], object]] | None = None  # if text is streamed: to call once the driver has read it all
    sleeper: Future[Batch | None] | None = None  # what an asyncio driver awaits while it has nothing to do
    tools_in_threads: set[int]  # once the run has jobs

    def __init__(self, agent: NativeAgent, deps: Any = None, convert: Callable[[str], Any] | None = None) -> None:
        self.agent = agent
        self.deps = deps
        self.handle = RunHandle()
        self.cancelled_tasks = set()
        self.histories = {}
        self.requests = {}
        self.convert = convert
        self.interrupt: BaseException | None = None  # to raise in place of the outcome
        self.suspended = False  # the task that is being done inline has had to wait
        self.cancelled = self.finished = False
        try:
            self.slots = _spare.pop()
        except IndexError:
            self.slots = _Slots()

    @property
    def output(self) -> object:  # type: ignore[override]
        return self.agent.output

    def streams(self, kinds: object) -> None:
        """Take note of the run's option `stream`."""
        if kinds is True or (isinstance(kinds, list) and "messages" in kinds):
            self.on_idle = []

    def start(self, session: c_void_p | None, prompt: bytes | None, options: bytes | None) -> None:
        agent, slots = self.agent, self.slots
        agent.runs.add(self)
        status = bare.praxo_run_start(
            agent, session, prompt, options, byref(self.handle), slots.next_ref, slots.error_ref
        )
        if status:
            agent.runs.discard(self)
            raise take_error(status, slots.error)

    def begin(self, function: Any, *arguments: bytes | None) -> Run:
        """Start a run in any way but with a prompt."""
        call(function, self.agent, *arguments, byref(self.handle), self.slots.next_ref)
        self.agent.runs.add(self)
        return self

    def take(self) -> int | None:
        """Move on to the next ready task."""
        slots = self.slots
        status = bare.praxo_run_next(self.handle, _AT_ONCE, slots.next_ref, slots.error_ref)
        if status:
            raise take_error(status, slots.error)
        return slots.next.value

    def wait(self, timeout_ms: int) -> None:
        call(waiting.praxo_run_next, self.handle, timeout_ms, self.slots.next_ref)

    def reply(self, task_id: int, answer: Answer) -> None:
        """Answer the driver's task, and move on to the next."""
        if self.requests and (weak := self.requests.pop(task_id, None)) is not None and (request := weak()) is not None:
            request._load()
        slots = self.slots
        kind, data = answer
        slots.task_id.value = task_id
        slots.length.value = len(data)
        status = slots.reply(self.handle, slots.task_id, kind, data, slots.length, slots.next_ref, slots.error_ref)
        if status:
            error = take_error(status, slots.error)
            if status != INVALID_ARGUMENT:
                raise error
            self.take()  # the run has ended without this answer

    def read_part(self, task: CTask) -> Batch:
        """Copy and answer the driver's task, a part. No next one is taken, as a tool's time runs from then."""
        batch = Batch(task)
        self.slots.next.value = None
        self.answer(task.id, NO_ANSWER)
        return batch

    def poll(self) -> int | None:
        """Take a ready task beside the driver's."""
        task = c_void_p()
        bare.praxo_run_next(self.handle, _AT_ONCE, byref(task), None)
        return task.value

    def answer(self, task_id: int, answer: Answer) -> None:
        """Answer a task beside the driver's. It is no fault if the run has ended meanwhile."""
        if (weak := self.requests.pop(task_id, None)) is not None and (request := weak()) is not None:
            request._load()
        kind, data = answer
        bare.praxo_run_reply(self.handle, c_uint64(task_id), kind, data, c_size_t(len(data)), None, None)

    def defer_tool(self, task_id: int) -> None:
        """Say that a tool has not begun, and will not without `begin_tool`."""
        lib.praxo_run_defer_tool(self.handle, task_id, None)

    def begin_tool(self, task_id: int) -> bool:
        """Say whether a deferred tool may begin."""
        wanted = c_int()
        lib.praxo_run_begin_tool(self.handle, task_id, byref(wanted), None)
        return bool(wanted.value)

    def failure(
        self, task_id: int, error: BaseException, refusals: Mapping[type[Exception], int] | None = None
    ) -> Answer:
        """Give the answer that stands for an exception, and remember that as a possible cause."""
        for refusal, answer in (refusals or {}).items():
            if isinstance(error, refusal):
                return answer, utf8(str(error))
        self.keep("failures", task_id, error)
        return ANSWER_FAIL, utf8(f"{type(error).__name__}: {error}")

    def note_cancellation(self, cancellation: CTask) -> int:
        """Note which task a cancellation is about, and give its id."""
        task_id: int = CCancellation.from_address(cancellation.body).task_id
        self.cancelled_tasks.add(task_id)
        return task_id

    def idle(self) -> None:
        """Let the model functions that wait for the reader of the stream go on."""
        while self.on_idle:
            self.on_idle.pop()()

    def cancel(self) -> None:
        self.cancelled = True
        if self.recovered:
            lib.praxo_run_drain(self.handle)
        else:
            self.cancelled_tasks.add(WHOLE_RUN)
            lib.praxo_run_cancel(self.handle)

    def cancel_current(self) -> None:
        """Cancel the run and the driver's task, which an exception has interrupted."""
        self.cancel()
        address = self.slots.next.value
        if address is not None and TASKS[address].kind in HANDLED:
            self.reply(TASKS[address].id, CANCELLED)

    def finish(self) -> Result[Any]:
        """Give the result of a run whose driver has reached the last task, or raise its error."""
        agent, handle, slots = self.agent, self.handle, self.slots
        outcome = _OUTCOMES[TASKS[slots.next.value].body]  # type: ignore[index]
        output = outcome.output
        if len(output) != outcome.output_length:
            output = whole(outcome, "output")
        run_id = outcome.run_id if self.convert is not None else b""
        error = self._error(outcome.failed_task) if outcome.status else None
        if self.requests:
            self._load_requests()
        self.deps, self.histories, self.finished = None, {}, True  # a stream keeps its run
        handle.result, handle.siblings = None, agent.finished_runs
        agent.finished_runs.add(handle)
        agent.runs.discard(self)
        if len(_spare) < 64:
            _spare.append(slots)
        result: Result[Any] = Result(handle, output.decode())
        if self.failures is not None:
            result.exceptions = tuple(vars(self).pop("failures").values())
        if agent.closed:
            handle.to_result(waiting)  # the last run of a closed agent ends it, which waits for its servers
        if error is not None:
            error.result = result if handle.to_result() else None  # a store may refuse to start it
            raise self.interrupt or error
        if self.interrupt is not None:
            raise self.interrupt
        if self.convert is not None:
            try:
                result.output = self.converted(run_id, result.text, self.convert)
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

    def finish_cancelled(self) -> Result[Any] | None:
        """Let go of a run that was cancelled on the way out, and give what it had reached."""
        if self.finished or self.detached:
            return None
        if not self.at_end():
            self.free_unfinished()
            return None
        self.interrupt = self.convert = None
        try:
            return self.finish()
        except Error as error:
            result: Result[Any] | None = error.result
            return result

    def free_unfinished(self) -> None:
        """Free a run that nobody can drive to its end. If it is stored, it can be resumed."""
        if not self.finished:
            self._load_requests()
            self.finished = True
            self.agent.runs.discard(self)
            waiting.praxo_run_free(self.handle)

    def _load_requests(self) -> None:
        while self.requests:
            if (request := self.requests.popitem()[1]()) is not None:
                request._load()
