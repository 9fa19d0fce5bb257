"""What hooks are given, and what they raise."""

from __future__ import annotations

from typing import Any, Generic

from ._ffi.header import CHookCall
from ._json import loads
from .errors import ToolError
from .records import Record
from .tools import Deps, TaskContext


class Blocked(Exception):
    """Raised or returned by a hook, to end the run with AGENT_BLOCKED."""

    def __init__(self, reason: str = "") -> None:
        super().__init__(reason)
        self.reason = reason


class Retry(ToolError):
    """Raised or returned by a hook on a result or an answer. The model is told the text, and may try again."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.text = text


class HookContext(TaskContext[Deps], Generic[Deps]):
    """What a hook may know of its run. `labels` are the session's, and `agent` names the one that acts."""

    step: int
    labels: list[str]
    agent: str
    attributes: dict[str, Any]

    def __init__(self, task_id: int, call: CHookCall, session: Record, deps: Deps, cancelled_tasks: set[int]) -> None:
        vars(self).update(
            _cancelled_tasks=cancelled_tasks,
            _task_id=task_id,
            deps=deps,
            session=session,
            run_id=call.run_id.decode(),
            step=call.step,
            labels=loads(call.labels),
            agent=call.agent.decode(),
            attributes=loads(call.attributes),
        )

    def __repr__(self) -> str:
        return f"HookContext(run_id={self.run_id!r}, step={self.step}, labels={self.labels!r})"


class ToolResult(Record):
    """What `on_result` is given: a call, and its `result` as JSON's values."""

    __slots__ = ()
    name: str
    arguments: dict[str, Any]
    result: Any
    is_error: bool
    call_id: str

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"cannot assign to ToolResult.{name}: return the new result")
