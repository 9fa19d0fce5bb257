"""The keywords of agents, runs and tools: the schemas' keys, from `types`, and those that Python reads itself."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import IO, Any, Generic, Literal, Protocol, TypeAlias

from typing_extensions import Required, TypedDict, TypeVar

from ._setup import Sink
from .files import File
from .hooks import HookContext, ToolResult
from .records import Action, Event, Pending, Record
from .request import Request
from .types import AgentKeys, ModelConfig, PartKind, PolicyConfig, RequestKeys, RuleConfig, RunKeys, Strings

Deps = TypeVar("Deps")
Out = TypeVar("Out")
T = TypeVar("T")

OneOrMore: TypeAlias = T | Sequence[T] | None
MaybeAsync: TypeAlias = T | Awaitable[T]
Hook: TypeAlias = Callable[[T, HookContext[Deps]], object]
Model: TypeAlias = str | ModelConfig | Mapping[str, Any] | Callable[[Request], object]
AnyFile: TypeAlias = File | str | PathLike[str] | bytes | bytearray | memoryview | IO[bytes]

# What a function answers is a str and not a Literal, or `-> str` would be a mistake.
Answer: TypeAlias = bool | str | tuple[bool | str, str] | Mapping[str, Any]
Policy: TypeAlias = PolicyConfig | RuleConfig | Mapping[str, Any] | Callable[[Action], MaybeAsync[Answer | None]]

DecisionWord: TypeAlias = Literal["approve", "edit", "reject", "respond", "retry", "allow", "deny"]

class Decision(TypedDict, total=False):
    decision: Required[DecisionWord]
    arguments: Mapping[str, Any]
    result: Any
    by: str
    reason: str

Decisions: TypeAlias = Mapping[
    str, bool | DecisionWord | tuple[bool | DecisionWord, str] | Decision | Mapping[str, Any]
]

class Emitter(Protocol):
    def emit(self, event: Event, /) -> object: ...

AnySink: TypeAlias = Callable[[Event], object] | list[Event] | Sink | Emitter

class AgentKeywords(AgentKeys, Generic[Deps, Out], total=False):
    system_prompt: str | Callable[[HookContext[Deps]], MaybeAsync[str]] | None
    """The first message of every request, or a function that gives it before each step."""
    fallbacks: OneOrMore[Model]
    """Models to try in order when the one before fails."""
    policy: OneOrMore[Policy]
    """Decides each call of a tool or a model: a config, rules, or functions of an Action."""
    approver: Callable[[Pending], MaybeAsync[Answer]] | None
    """Decides on a call that needs approval. Without one, the run pauses."""
    sink: OneOrMore[AnySink]
    """Receives the events."""
    repairer: Callable[[str, list[Record], int], object] | None
    """Mends an answer that its schema refuses, given the text, its errors and the attempt."""
    on_prompt: OneOrMore[Hook[str, Deps]]
    """Sees the user's text."""
    on_step: OneOrMore[Hook[Request, Deps]]
    """Sees each request, and may choose its system_prompt, model or tool_selection."""
    on_result: OneOrMore[Hook[ToolResult, Deps]]
    """Sees each tool's result."""
    on_output: OneOrMore[Hook[Out, Deps]]
    """Sees the answer."""
    check: bool
    """False puts off the check of an agent with labels, facts or budgets until its first run."""

class RunKeywords(RunKeys, total=False):
    workspace_id: str | None
    """The workspace of the session."""
    files: AnyFile | Iterable[AnyFile] | None
    """Images, PDFs, text files and audio to go with the prompt: Files, paths, bytes or URLs."""
    images: AnyFile | Iterable[AnyFile] | None
    """As `files`, without their names."""

class SubmitKeywords(RunKeywords, total=False):
    output_type: object

class StreamKeywords(TypedDict, total=False):
    kinds: PartKind | Iterable[PartKind] | None
    """The kinds of part to give: messages, tasks and debug by default."""

class ModelCall(RequestKeys, total=False):
    tenant_id: str | None
    attributes: Mapping[str, Any] | None
    traceparent: str | None

class CallKeywords(TypedDict, total=False):
    requires_approval: bool | None
    """Every call waits for a decision."""
    idempotent: bool | None
    """A call whose outcome is unknown may run again."""
    risk: str | None
    """A word for rules to read."""
    timeout_ms: int | None
    """Time for one call."""
    max_concurrent: int | None
    """Calls of this tool that run at once."""
    parallel: bool | None
    """It may run beside the other calls of its turn."""
    pinned: bool | None
    """An agent with `tool_search` offers it from the start."""
    final: bool | None
    """Its result is the run's answer, unless it is an error."""

class ToolKeywords(CallKeywords, total=False):
    name: str | None
    description: str | None
    parameters: Mapping[str, Any] | None
    """A JSON Schema to show in place of the signature's."""

class SubagentKeywords(CallKeywords, total=False):
    history: bool | None
    """It sees the conversation. With `final`, that is a handoff."""
    input_type: type[Any] | None
    """A class whose fields it takes in place of a prompt."""
    parameters: Mapping[str, Any] | None
    """The JSON Schema of what it takes in place of a prompt."""
    sheds: Strings | None
    """The labels that it does not pass up."""
