"""Takes up the runs that wait for a process, and drains an agent."""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from ctypes import byref, c_int
from functools import partial
from typing import Any

from .._config import keywords
from .._ffi import call, call_text, lib, waiting
from .._ffi.waits import cancellably, in_background, interruptibly
from .._json import dumps, loads
from .._options import options_json
from ..errors import Error
from ..records import Record
from ..result import Result
from . import complete
from .handlers import Converter
from .run import NativeAgent, Run

_AT_ONCE = 8  # runs, under asyncio
Options = Callable[[Record], Any]


def _at_hand(value: Any, name: str) -> Any:
    if hasattr(value, "__await__"):
        getattr(value, "close", lambda: None)()
        raise TypeError(f"an async {name} function needs arecover")
    return value


async def _awaited(value: Any) -> Any:
    return await value if hasattr(value, "__await__") else value


class Recovery:
    """One pass over the runs that wait. `deps` and `options` are functions of a listed run."""

    def __init__(
        self,
        agent: NativeAgent,
        convert: Converter | None,
        deps: Callable[[Record], Any] | None,
        options: Options | None,
    ) -> None:
        for name, given in (("deps", deps), ("options", options)):
            if given is not None and not callable(given):
                raise TypeError(f"{name} must be a function of the run, not {type(given).__name__}")
        self._agent, self._convert = agent, convert
        self._deps: Callable[[Record], Any] = deps or (lambda _: None)
        self._options: Options = options or (lambda _: None)
        self._results: dict[int, Result[Any]] = {}  # by the run's place in the list

    def complete(self) -> list[Result[Any]]:
        for place, listed in enumerate(interruptibly(self._list)):
            with self._outcome(place, listed):
                deps, options = _at_hand(self._deps(listed), "deps"), _at_hand(self._options(listed), "options")
                self._results[place] = complete(self._take_up(listed, deps, options))
        return [*self._results.values()]

    async def acomplete(self) -> list[Result[Any]]:
        import asyncio

        from .scheduler import Scheduler

        left = enumerate(await cancellably(self._list))

        async def work() -> None:
            for place, listed in left:
                with self._outcome(place, listed):
                    deps, options = await _awaited(self._deps(listed)), await _awaited(self._options(listed))
                    self._results[place] = await Scheduler(self._take_up(listed, deps, options)).complete_beside()

        # With return_exceptions, a cancellation waits until every run has taken it in.
        for outcome in await asyncio.gather(*(work() for _ in range(_AT_ONCE)), return_exceptions=True):
            if outcome is not None:
                raise outcome
        return [self._results[place] for place in sorted(self._results)]

    def _list(self) -> list[Record]:
        self._agent.check()
        runs = loads(call_text(waiting.praxo_agent_recoverable, self._agent))
        return [Record({"tenantId": ""}, **run) for run in runs]

    def _take_up(self, listed: Record, deps: Any, given: Any) -> Run:
        if given is not None and not isinstance(given, Mapping):
            raise TypeError(f"options must return a dict or None, not {type(given).__name__}")
        options = options_json(keywords(given)) if given else None
        run = Run(self._agent, deps, self._convert)
        run.untyped = run.recovered = True
        return run.begin(lib.praxo_run_recover, dumps(listed), options)

    @contextmanager
    def _outcome(self, place: int, listed: Record) -> Iterator[None]:
        """Make a result of a run's failure, so that it stops no other."""
        try:
            yield
        except Error as error:
            if error.result is not None:
                self._results[place] = error.result
            elif error.code not in ("RUN_BUSY", "AGENT_DRAINED"):  # those runs are another process's
                self._results[place] = Result._refused(listed, error.code, error.message, error)
        except Exception as error:
            self._results[place] = Result._refused(
                listed, "INVALID_ARGUMENT", f"deps or options failed: {error!r}", error
            )


def _drain(agent: NativeAgent, timeout_ms: int) -> bool:
    clean = c_int()
    call(waiting.praxo_agent_drain, agent, timeout_ms, byref(clean))
    return bool(clean.value)


def _milliseconds(timeout: float | None) -> int:
    return -1 if timeout is None else round(1000 * min(max(timeout, 0), 1e12))


def drain(agent: NativeAgent, timeout: float | None) -> bool:
    work = partial(_drain, agent, _milliseconds(timeout))
    # As in a signal handler: a run that this thread drives cannot end while the thread waits for it.
    if any(run.thread == get_ident() and not run.detached for run in agent.runs.copy()) and in_background(work):
        return False
    return interruptibly(work)


async def adrain(agent: NativeAgent, timeout: float | None) -> bool:
    return await cancellably(partial(_drain, agent, _milliseconds(timeout)))
