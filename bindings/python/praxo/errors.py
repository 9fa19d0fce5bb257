"""The exceptions of the package."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .records import Pending


class Error(Exception):
    """A failure with a stable `code`, such as "AGENT_POLICY_DENIED".

    `result` is the Result that the run had reached, or None if none had started. When one of the caller's
    functions ended the run by raising, its exception is the `__cause__`.
    """

    _run_id = ""
    _pending: Sequence[Pending] = ()

    def __init__(self, code: str, message: str, result: Any = None) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.result = result

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"

    @property
    def run_id(self) -> str:
        """The run to deal with: the one that failed or paused, or that keeps the session busy. It may be ""."""
        return self._run_id if self.result is None else str(self.result.run_id)

    @property
    def pending(self) -> list[Pending]:
        """The calls of that run that wait for a decision."""
        return list(self._pending if self.result is None else self.result.pending)


class Paused(Error):
    """The run waits in the store for decisions on the `pending` calls: see `Agent.resume`."""


class ToolError(Exception):
    """Raised by a tool to tell the model what went wrong, so that it may try again."""
