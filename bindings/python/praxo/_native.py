"""The library's side of an agent."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Iterable
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakSet

from ._raw import call, call_handle, lib, waiting

if TYPE_CHECKING:
    from ._handlers import Handler
    from ._run import Run


class Registration(NamedTuple):
    """A call of a praxo_agent_ function that takes some JSON, or none, and then a callback."""

    function: str
    json: tuple[bytes | None, ...]
    handler: Handler | None


_open: WeakSet[NativeAgent] = WeakSet()


class NativeAgent:
    """A praxo_agent, with the handlers that its tasks name and the runs that hold it."""

    def __init__(
        self, config: bytes, registrations: Iterable[Registration], children: Iterable[tuple[bytes, NativeAgent]]
    ) -> None:
        self.handlers: dict[int, Handler] = {}
        self.runs: set[Run] = set()
        self.closed = False
        self.handle = call_handle(waiting.praxo_agent_new, config)
        try:
            for function, json, handler in registrations:
                user = None
                if handler is not None:
                    user = id(handler)
                    self.handlers[user] = handler
                call(getattr(lib, function), self.handle, *json, None, user, None)
            for spec, child in children:
                call(lib.praxo_agent_add_subagent, self.handle, spec, child.handle)
                self.handlers.update(child.handlers)
        except BaseException:
            self.close()
            raise
        _open.add(self)

    def close(self) -> None:
        """End the agent, now or with its last run in flight."""
        self.closed = True
        for run in self.runs.copy():
            if run.over:
                run.settle()
        waiting.praxo_agent_free(self.handle)


_EXIT_WAIT = 1.0


@atexit.register
def _close_all() -> None:
    """Stop MCP servers, send traces and release leases while the interpreter still works."""
    blocking = sys.modules.get("praxo._blocking")
    deadline = monotonic() + _EXIT_WAIT
    for thread in blocking.enders.copy() if blocking else ():
        thread.join(max(0.0, deadline - monotonic()))
    # Another thread may be reading a task of its run, which then is left as a crash would leave it.
    alone = len(sys._current_frames()) == 1
    for agent in list(_open):
        if not agent.closed:
            agent.close()
        for run in agent.runs.copy() if alone else ():
            run.abandon()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_open.clear)
