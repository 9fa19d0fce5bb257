"""The result of a run."""

from __future__ import annotations

from sys import is_finalizing
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ._json import loads
from ._raw import call_handle, lib, read
from .records import Pending, Usage
from .session import Session

if TYPE_CHECKING:
    from ._run import Run

Output = TypeVar("Output")


class Result(Generic[Output]):
    """What a run gave. `output` is the answer: `text` itself, or a value of the run's `output_type`.

    `exceptions` has what the caller's functions raised, ToolError aside, also where the run went on.
    """

    __slots__ = ("__weakref__", "_json", "_run", "_session", "exceptions", "output", "text")

    def __init__(self, run: Run, text: str) -> None:
        self._run: Run | None = run
        self.text = text
        self.output: Output = text  # type: ignore[assignment]
        self.exceptions: tuple[BaseException, ...] = ()

    def __del__(self) -> None:
        run = self._run
        if run is None or is_finalizing():
            return
        if run.result_handle is None:
            run.free()
        else:
            lib.praxo_result_free(run.result_handle)

    @property
    def _wire(self) -> dict[str, Any]:
        if not hasattr(self, "_json"):
            assert self._run is not None
            self._json: dict[str, Any] = loads(read(lib.praxo_result_json, self._run.settle()))
        return self._json

    @property
    def session(self) -> Session:
        """The conversation after the run, to go on from."""
        if not hasattr(self, "_session"):
            assert self._run is not None
            self._session = Session._adopt(call_handle(lib.praxo_result_session, self._run.settle()))
        return self._session

    @property
    def run_id(self) -> str:
        return str(self._wire["runId"])

    @property
    def steps(self) -> int:
        return int(self._wire["steps"])

    @property
    def usage(self) -> Usage:
        return Usage(self._wire["usage"])

    @property
    def status(self) -> str:
        return str(self._wire["status"])

    @property
    def finish_reason(self) -> str:
        """Why the model stopped: "length" if the token limit cut the answer."""
        return str(self._wire.get("finishReason", ""))

    @property
    def pending(self) -> list[Pending]:
        """The calls that a paused run waits for."""
        return [Pending(item) for item in self._wire.get("pending", ())]

    @property
    def head(self) -> str:
        """The last hash of a stored run's journal."""
        return str(self._wire.get("head", ""))

    def to_dict(self) -> dict[str, Any]:
        """Give the result as the wire has it."""
        return dict(self._wire)

    def __getstate__(self) -> dict[str, Any]:
        return {"text": self.text, "output": self.output, "_wire": self._wire, "session": self.session}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._run, self.exceptions = None, ()  # an exception may not survive pickling
        self.text, self.output = state["text"], state["output"]
        self._json, self._session = state["_wire"], state["session"]

    def __repr__(self) -> str:
        return f"Result(output={self.output!r}, steps={self.steps}, usage={self.usage!r}, run_id={self.run_id!r})"
