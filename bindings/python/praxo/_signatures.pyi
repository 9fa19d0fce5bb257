"""`praxo.Agent` as type checkers and editors see it. The code, and the docstrings that they show, are in `agent`.

A method that takes an `output_type` has three forms: for none, for classes, and for the types that a checker cannot
follow as values, such as `A | B` or a Literal. The constructor has the first twice, as pyright leaves a variable in the
type of `self` unsolved, whatever its default.
"""

# Each method takes less than the `**options: Any` that it describes.
# mypy: disable-error-code="override"
# pyright: reportIncompatibleMethodOverride=false

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Generic, TypeAlias, overload

from typing_extensions import Self, TypedDict, TypeVar, Unpack

from . import agent
from ._keywords import (
    AgentKeywords,
    Decisions,
    MaybeAsync,
    Model,
    ModelCall,
    RunKeywords,
    StreamKeywords,
    SubagentKeywords,
    SubmitKeywords,
)
from .agent import Messages, Subagent
from .records import Record
from .result import Out, Result
from .session import Session
from .streams import AsyncStream, Stream
from .types import AgentConfig, ResumeKeys, RetryKeys

Deps = TypeVar("Deps", default=Any)
D = TypeVar("D", default=Any)
T = TypeVar("T", default=Any)

Classes: TypeAlias = type[T] | Sequence[type[T]]
Tools: TypeAlias = Iterable[Callable[..., Any] | Subagent] | None
Config: TypeAlias = AgentConfig | Mapping[str, Any]
Chat: TypeAlias = Session | str | None

class WithDeps(TypedDict, Generic[D], total=False):
    deps: D
    """Your own object, for the context of tools and hooks."""

class Start(RunKeywords, WithDeps[D]): ...
class StartStream(Start[D], StreamKeywords): ...
class Resume(ResumeKeys, WithDeps[D]): ...
class ResumeStream(Resume[D], StreamKeywords): ...

class Retry(RetryKeys, WithDeps[D], total=False):
    new_id: str | None
    """The id of the new run."""

class Parts(TypedDict, total=False):
    model: Model | None
    tools: Tools

class Changes(Parts, AgentKeywords[D, T], WithDeps[D]): ...

class Additions(Parts, AgentKeywords[D, T], total=False):
    deps_type: type[D] | None

class Generate(ModelCall, total=False):
    model: str | None

# fmt: off
class Agent(agent.Agent, Generic[Deps, Out]):
    @overload
    def __init__(self: Agent[Any, str], model: Model | None = None, tools: Tools = None, *, output_type: None = None,
                 deps_type: None = None, **config: Unpack[AgentKeywords[Any, str]]) -> None: ...
    @overload
    def __init__(self: Agent[D, str], model: Model | None = None, tools: Tools = None, *, output_type: None = None,
                 deps_type: type[D], **config: Unpack[AgentKeywords[D, str]]) -> None: ...
    @overload
    def __init__(self, model: Model | None = None, tools: Tools = None, *, output_type: Classes[Out],
                 deps_type: type[Deps] | None = None, **config: Unpack[AgentKeywords[Deps, Out]]) -> None: ...
    @overload
    def __init__(self, model: Model | None = None, tools: Tools = None, *, output_type: object,
                 deps_type: type[Deps] | None = None, **config: Unpack[AgentKeywords[Deps, Out]]) -> None: ...

    @overload
    @classmethod
    def from_config(cls, config: Config, *, output_type: None = None,
                    **more: Unpack[Additions[D, str]]) -> Agent[D, str]: ...
    @overload
    @classmethod
    def from_config(cls, config: Config, *, output_type: Classes[T],
                    **more: Unpack[Additions[D, T]]) -> Agent[D, T]: ...
    @overload
    @classmethod
    def from_config(cls, config: Config, *, output_type: object,
                    **more: Unpack[Additions[D, Any]]) -> Agent[D, Any]: ...

    @overload
    def run(self, prompt: str | None = None, session: Chat = None, *, output_type: None = None,
            **options: Unpack[Start[Deps]]) -> Result[Out]: ...
    @overload
    def run(self, prompt: str | None = None, session: Chat = None, *, output_type: Classes[T],
            **options: Unpack[Start[Deps]]) -> Result[T]: ...
    @overload
    def run(self, prompt: str | None = None, session: Chat = None, *, output_type: object,
            **options: Unpack[Start[Deps]]) -> Result[Any]: ...

    @overload
    async def arun(self, prompt: str | None = None, session: Chat = None, *, output_type: None = None,
                   **options: Unpack[Start[Deps]]) -> Result[Out]: ...
    @overload
    async def arun(self, prompt: str | None = None, session: Chat = None, *, output_type: Classes[T],
                   **options: Unpack[Start[Deps]]) -> Result[T]: ...
    @overload
    async def arun(self, prompt: str | None = None, session: Chat = None, *, output_type: object,
                   **options: Unpack[Start[Deps]]) -> Result[Any]: ...

    @overload
    def stream(self, prompt: str | None = None, session: Chat = None, *, output_type: None = None,
               **options: Unpack[StartStream[Deps]]) -> Stream[Out]: ...
    @overload
    def stream(self, prompt: str | None = None, session: Chat = None, *, output_type: Classes[T],
               **options: Unpack[StartStream[Deps]]) -> Stream[T]: ...
    @overload
    def stream(self, prompt: str | None = None, session: Chat = None, *, output_type: object,
               **options: Unpack[StartStream[Deps]]) -> Stream[Any]: ...

    @overload
    def astream(self, prompt: str | None = None, session: Chat = None, *, output_type: None = None,
                **options: Unpack[StartStream[Deps]]) -> AsyncStream[Out]: ...
    @overload
    def astream(self, prompt: str | None = None, session: Chat = None, *, output_type: Classes[T],
                **options: Unpack[StartStream[Deps]]) -> AsyncStream[T]: ...
    @overload
    def astream(self, prompt: str | None = None, session: Chat = None, *, output_type: object,
                **options: Unpack[StartStream[Deps]]) -> AsyncStream[Any]: ...

    @overload
    def resume(self, run_id: str, decisions: Decisions | None = None, *, output_type: None = None,
               **options: Unpack[Resume[Deps]]) -> Result[Out]: ...
    @overload
    def resume(self, run_id: str, decisions: Decisions | None = None, *, output_type: Classes[T],
               **options: Unpack[Resume[Deps]]) -> Result[T]: ...
    @overload
    def resume(self, run_id: str, decisions: Decisions | None = None, *, output_type: object,
               **options: Unpack[Resume[Deps]]) -> Result[Any]: ...

    @overload
    async def aresume(self, run_id: str, decisions: Decisions | None = None, *, output_type: None = None,
                      **options: Unpack[Resume[Deps]]) -> Result[Out]: ...
    @overload
    async def aresume(self, run_id: str, decisions: Decisions | None = None, *, output_type: Classes[T],
                      **options: Unpack[Resume[Deps]]) -> Result[T]: ...
    @overload
    async def aresume(self, run_id: str, decisions: Decisions | None = None, *, output_type: object,
                      **options: Unpack[Resume[Deps]]) -> Result[Any]: ...

    @overload
    def stream_resume(self, run_id: str, decisions: Decisions | None = None, *, output_type: None = None,
                      **options: Unpack[ResumeStream[Deps]]) -> Stream[Out]: ...
    @overload
    def stream_resume(self, run_id: str, decisions: Decisions | None = None, *, output_type: Classes[T],
                      **options: Unpack[ResumeStream[Deps]]) -> Stream[T]: ...
    @overload
    def stream_resume(self, run_id: str, decisions: Decisions | None = None, *, output_type: object,
                      **options: Unpack[ResumeStream[Deps]]) -> Stream[Any]: ...

    @overload
    def astream_resume(self, run_id: str, decisions: Decisions | None = None, *, output_type: None = None,
                       **options: Unpack[ResumeStream[Deps]]) -> AsyncStream[Out]: ...
    @overload
    def astream_resume(self, run_id: str, decisions: Decisions | None = None, *, output_type: Classes[T],
                       **options: Unpack[ResumeStream[Deps]]) -> AsyncStream[T]: ...
    @overload
    def astream_resume(self, run_id: str, decisions: Decisions | None = None, *, output_type: object,
                       **options: Unpack[ResumeStream[Deps]]) -> AsyncStream[Any]: ...

    @overload
    def retry(self, run_id: str, *, output_type: None = None, **options: Unpack[Retry[Deps]]) -> Result[Out]: ...
    @overload
    def retry(self, run_id: str, *, output_type: Classes[T], **options: Unpack[Retry[Deps]]) -> Result[T]: ...
    @overload
    def retry(self, run_id: str, *, output_type: object, **options: Unpack[Retry[Deps]]) -> Result[Any]: ...

    @overload
    async def aretry(self, run_id: str, *, output_type: None = None, **options: Unpack[Retry[Deps]]) -> Result[Out]: ...
    @overload
    async def aretry(self, run_id: str, *, output_type: Classes[T], **options: Unpack[Retry[Deps]]) -> Result[T]: ...
    @overload
    async def aretry(self, run_id: str, *, output_type: object, **options: Unpack[Retry[Deps]]) -> Result[Any]: ...

    def submit(self, prompt: str | None = None, session: Chat = None,
               **options: Unpack[SubmitKeywords]) -> str: ...
    async def asubmit(self, prompt: str | None = None, session: Chat = None,
                      **options: Unpack[SubmitKeywords]) -> str: ...
    def recover(self, deps: Callable[[Record], Deps] | None = None, *,
                options: Callable[[Record], Mapping[str, Any] | None] | None = None,
                output_type: object = None) -> list[Result]: ...
    async def arecover(self, deps: Callable[[Record], MaybeAsync[Deps]] | None = None, *,
                       options: Callable[[Record], MaybeAsync[Mapping[str, Any] | None]] | None = None,
                       output_type: object = None) -> list[Result]: ...
    def replay(self, run_id: str, *, tenant_id: str | None = None) -> Record: ...
    def generate(self, messages: Messages, tools: Iterable[Any] = (),
                 **request: Unpack[Generate]) -> Record: ...
    async def agenerate(self, messages: Messages, tools: Iterable[Any] = (),
                        **request: Unpack[Generate]) -> Record: ...
    def as_tool(self, name: str | None = None, description: str | None = None,
                **options: Unpack[SubagentKeywords]) -> Subagent: ...
    def override(self, **changes: Unpack[Changes[Deps, Out]]) -> AbstractContextManager[None]: ...
    def __enter__(self) -> Self: ...
    async def __aenter__(self) -> Self: ...

def generate(model: Model, messages: Messages, tools: Iterable[Any] = (), **request: Unpack[ModelCall]) -> Record:
    """Make one model call, and give the wire response: `message`, `usage` and `finishReason`."""

async def agenerate(model: Model, messages: Messages, tools: Iterable[Any] = (),
                    **request: Unpack[ModelCall]) -> Record:
    """As `generate`, on asyncio."""
