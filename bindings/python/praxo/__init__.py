"""A governed LLM agent loop: the Python binding of libpraxo."""

from typing import TYPE_CHECKING, Any

from ._setup import Sink
from .agent import Subagent
from .errors import ToolError
from .files import File
from .hooks import Blocked, HookContext, Retry, ToolResult
from .parts import Part
from .records import Action, Event, Message, Pending, Record, Usage
from .request import Request
from .result import Result
from .session import Session
from .streams import AsyncStream, Stream
from .tools import Context, Tool, tool

if TYPE_CHECKING:
    from . import errors
    from . import types as types
    from ._signatures import Agent, agenerate, generate
    from .memory import Memory
    from .ops import (
        Allowlist,
        CallLimit,
        Grants,
        Schema,
        check_selected,
        compact,
        compact_json,
        estimate_tokens,
        extract_json,
        extract_tool_calls,
        fallback,
        json_equal,
        normalize_path,
        parse_json,
        parse_manifest,
        parse_tool_call,
        parse_tool_calls,
        redact,
        redact_value,
        select_tools,
        stream_kinds,
        strip_tool_calls,
        validate,
    )
    from .sinks import FilterSink, MultiSink, RecordingSink
    from .store import Store

    # A Result raises Errors, so the module `errors` cannot import it. Type checkers learn of it here.
    class Error(errors.Error):
        result: Result[Any] | None

    class Paused(errors.Paused, Error):
        result: Result[Any]  # pyright: ignore[reportIncompatibleVariableOverride]

else:
    from .agent import Agent, agenerate, generate
    from .errors import Error, Paused

    def __getattr__(name: str) -> object:
        """Import the operations and the store when one is first named, so that `import praxo` stays quick."""
        if name == "types":
            from importlib import import_module

            return import_module(".types", __name__)
        if name not in __all__:
            raise AttributeError(f"module 'praxo' has no attribute {name!r}")
        from . import memory, ops, sinks, store

        value = globals()[name] = next(vars(each)[name] for each in (ops, sinks, memory, store) if name in vars(each))
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = "1.1.0"

__all__ = [
    "Action",
    "Agent",
    "Allowlist",
    "AsyncStream",
    "Blocked",
    "CallLimit",
    "Context",
    "Error",
    "Event",
    "File",
    "FilterSink",
    "Grants",
    "HookContext",
    "Memory",
    "Message",
    "MultiSink",
    "Part",
    "Paused",
    "Pending",
    "Record",
    "RecordingSink",
    "Request",
    "Result",
    "Retry",
    "Schema",
    "Session",
    "Sink",
    "Store",
    "Stream",
    "Subagent",
    "Tool",
    "ToolError",
    "ToolResult",
    "Usage",
    "agenerate",
    "check_selected",
    "compact",
    "compact_json",
    "estimate_tokens",
    "extract_json",
    "extract_tool_calls",
    "fallback",
    "generate",
    "json_equal",
    "normalize_path",
    "parse_json",
    "parse_manifest",
    "parse_tool_call",
    "parse_tool_calls",
    "redact",
    "redact_value",
    "select_tools",
    "stream_kinds",
    "strip_tool_calls",
    "tool",
    "validate",
]
