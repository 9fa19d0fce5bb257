"""What hooks are given, and what they raise."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Generic

from .errors import ToolError
from .records import Declared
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
    """What a hook may know of its run. `labels` are the session's, and `agent` names the one that acts.

    A test makes one to call a hook directly.
    """

    step: int
    labels: list[str]
    agent: str
    attributes: dict[str, Any]

    def __init__(
        self,
        deps: Deps = None,  # type: ignore[assignment]
        *,
        session: str = "session",
        tenant_id: str = "",
        workspace_id: str = "",
        run_id: str = "run",
        step: int = 1,
        labels: Iterable[str] = (),
        agent: str = "",
        attributes: Mapping[str, Any] | None = None,
        cancelled: bool = False,
    ) -> None:
        fields = self._fill_outside_run(deps, (session, tenant_id, workspace_id), run_id, cancelled)
        fields.update(step=step, labels=sorted(labels), agent=agent, attributes=dict(attributes or {}))

    def __repr__(self) -> str:
        return f"HookContext(run_id={self.run_id!r}, step={self.step}, labels={self.labels!r})"


class ToolResult(Declared):
    """What `on_result` is given: a call, and its `result` as JSON's values."""

    __slots__ = ()
    name: str
    arguments: dict[str, Any]
    result: Any
    is_error: bool
    call_id: str

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"cannot assign to ToolResult.{name}: return the new result")
