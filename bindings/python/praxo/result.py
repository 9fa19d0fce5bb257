"""The result of a run."""

from __future__ import annotations

from _thread import RLock
from ctypes import byref, c_void_p
from sys import is_finalizing
from typing import TYPE_CHECKING, Any, Final, Generic, Literal, TypeVar

from ._ffi import Handle, bare, lib, read
from ._json import loads_exactly
from .records import Pending, Record, Usage, from_wire
from .session import Session

if TYPE_CHECKING:
    import typing_extensions

    from .types import Status

    Out = typing_extensions.TypeVar("Out", covariant=True, default=Any)
else:
    Out = TypeVar("Out", covariant=True)

_converting = RLock()


class RunHandle(c_void_p):
    """A praxo_run. Once it has finished, a Result owns it.

    Most results are read for their output alone, so the praxo_result is made only when more is wanted, or when the
    agent closes: a run would keep it from ending. `siblings` is where the agent finds its finished runs for that.
    """

    __slots__ = ("result", "siblings")
    __hash__ = object.__hash__
    result: Handle | None
    siblings: set[RunHandle]

    def to_result(self, functions: Any = bare) -> Handle:
        """Give the praxo_result, and free the run by one of `functions`."""
        with _converting:
            if self.result is None:
                result = Handle(lib.praxo_result_free)
                lib.praxo_run_result(self, byref(result), None)
                self.result = result
        self.close(functions)
        return self.result

    def close(self, functions: Any = bare) -> None:
        functions.praxo_run_free(self)
        self.siblings.discard(self)


class Result(Generic[Out]):
    """What a run gave. `output` is the answer: `text` itself, or a value of the run's `output_type`.

    `exceptions` has what the caller's functions raised, ToolError aside, also where the run went on.
    """

    __slots__ = ("__weakref__", "_handle", "_json", "_session", "exceptions", "output", "text")

    run_id: Final[str] = from_wire("runId")
    steps: Final[int] = from_wire("steps")
    status: Final[Status | Literal["refused"]] = from_wire("status")
    finish_reason: Final[str] = from_wire(
        "finishReason", 'Why the model stopped: "length" if the token limit cut the answer.'
    )
    head: Final[str] = from_wire("head", "The last hash of a stored run's journal.")
    model: Final[str] = from_wire("model", 'The model that gave the last turn, as "provider:name".')

    def __init__(self, handle: RunHandle, text: str) -> None:
        self._handle: RunHandle | None = handle
        self.text = text
        self.output: Out = text  # type: ignore[assignment]
        self.exceptions: tuple[BaseException, ...] = ()

    @classmethod
    def _refused(cls, run: Record, code: str, message: str, cause: BaseException) -> Result[Any]:
        """Stand for a stored run that could not be taken up, and so is as it was."""
        wire = {"runId": run.run_id, "sessionId": run.session_id, "status": "refused", "output": "", "steps": 0}
        wire |= {"usage": {"inputTokens": 0, "outputTokens": 0}, "error": {"code": code, "message": message}}
        session = Session(run.session_id, tenant_id=run.tenant_id)
        result: Result[Any] = cls.__new__(cls)
        result.__setstate__({"text": "", "output": "", "_wire": wire, "session": session})
        result.exceptions = (cause,)
        return result

    def __del__(self) -> None:
        handle = self._handle
        if handle is not None and not is_finalizing():
            (handle if handle.result is None else handle.result).close()

    @property
    def _wire(self) -> dict[str, Any]:
        if not hasattr(self, "_json"):
            assert self._handle is not None
            self._json: dict[str, Any] = loads_exactly(read(lib.praxo_result_json, self._handle.to_result()))
        return self._json

    @property
    def session(self) -> Session:
        """The conversation after the run, to go on from."""
        if not hasattr(self, "_session"):
            assert self._handle is not None
            self._session = Session._from_call(lib.praxo_result_session, self._handle.to_result())
        return self._session

    @property
    def usage(self) -> Usage:
        return Usage(self._wire["usage"])

    @property
    def labels(self) -> list[str]:
        """What the session has touched, after the run."""
        return list(self._wire.get("labels", ()))

    @property
    def error(self) -> Record | None:
        """The `code` and the `message` of a run that failed, or that `Agent.recover` could not take up."""
        return Record(self._wire["error"]) if "error" in self._wire else None

    @property
    def pending(self) -> list[Pending]:
        """The calls that a paused run waits for."""
        return [Pending(item) for item in self._wire.get("pending", ())]

    @property
    def unanswered(self) -> list[str]:
        """The messages that were sent to a run that failed before the model answered them. Its session lacks them."""
        return list(self._wire.get("unanswered", ()))

    def to_dict(self) -> dict[str, Any]:
        """Give the result as the wire has it."""
        return dict(self._wire)

    def __getstate__(self) -> dict[str, Any]:
        return {"text": self.text, "output": self.output, "_wire": self._wire, "session": self.session}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._handle, self.exceptions = None, ()  # an exception may not survive pickling
        self.text, self.output = state["text"], state["output"]
        self._json, self._session = state["_wire"], state["session"]

    def __repr__(self) -> str:
        return f"Result(output={self.output!r}, steps={self.steps}, usage={self.usage!r}, run_id={self.run_id!r})"
