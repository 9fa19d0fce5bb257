"""The operations of the PRAXO-CORE contract, on their own. None of them needs an agent.

Values are written as JSON with exact numbers: an int of any size and a Decimal stay what they are, and a number that
a float would round comes back as a Decimal. A failure raises Error.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from ctypes import byref, c_int, c_int64
from functools import lru_cache
from typing import Any, TypeVar

from ._config import wire
from ._exact import dumps, loads
from ._ffi import Handle, c_text, call, call_handle, call_text, lib, waiting, whole
from ._ffi.calls import Resource, callback, calling_back, encoded, functions_for, int64, names, over_text
from ._ffi.header import CRepair
from .records import Message, Record
from .tools import wire_spec

T = TypeVar("T")
Patterns = Mapping[str, str] | Iterable[Mapping[str, str]]

# JSON


def parse_json(text: str | bytes) -> Any:
    """Read JSON strictly: bad UTF-8, a lone surrogate, NaN and trailing data are JSON_INVALID."""
    data = encoded(text, "text")
    call(functions_for(data).praxo_json_check, data, len(data))
    return loads(data)


def compact_json(text: str | bytes) -> str:
    """Remove the space between the tokens of a JSON text. Numbers and strings keep their spelling."""
    return over_text("praxo_json_compact", encoded(text, "text")).decode()


def json_equal(a: str | bytes, b: str | bytes) -> bool:
    """Say whether two JSON texts hold the same value. Numbers are compared as decimals."""
    first, second, equal = encoded(a, "a"), encoded(b, "b"), c_int()
    compare = functions_for(max(first, second, key=len)).praxo_json_equal
    call(compare, first, len(first), second, len(second), byref(equal))
    return bool(equal)


# Tool calls in text


def parse_tool_call(content: str) -> Record | None:
    """Give the contract's single call in a text, with its `id`, `name` and `input`, or None."""
    found = loads(over_text("praxo_toolcall_parse", encoded(content, "content")))
    return None if found is None else Record(found)


def parse_tool_calls(content: str) -> list[Record]:
    """As `parse_tool_call`, giving every call in order."""
    return [*map(Record, loads(over_text("praxo_toolcall_parse_all", encoded(content, "content"))))]


def strip_tool_calls(content: str) -> str:
    """Give a text without the markup of its calls."""
    return over_text("praxo_toolcall_strip", encoded(content, "content")).decode()


def extract_tool_calls(content: str, tools: Iterable[Any] | None = None) -> dict[str, Any]:
    """Read a turn of an open model: give its `calls` (`id`, `name`, `arguments`) and the `text` around them.

    `tools` are specs or functions. They say which untagged calls count, and how to type their values.
    """
    specs = dumps([wire_spec(tool) for tool in tools or ()], "tools")
    extracted: dict[str, Any] = loads(over_text("praxo_toolcall_extract", encoded(content, "content"), specs))
    return extracted


# Schemas and structured output


class Schema(Resource):
    """A compiled JSON Schema. `dialect` is "standard" or "contract"; `limits` is as in an agent's configuration."""

    def __init__(self, schema: Any, *, dialect: str = "standard", limits: Mapping[str, int] | None = None) -> None:
        text = dumps(schema, "the schema")
        compile = functions_for(text).praxo_schema_new
        self._handle = call_handle(
            compile, text, c_text(dialect, "dialect"), dumps(limits, "limits"), free=lib.praxo_schema_free
        )

    def validate(self, data: Any) -> list[Record]:
        """Give the ways in which a value breaks the schema, each with its `path` and `message`."""
        return self.validate_json(dumps(data, "the data"))

    def validate_json(self, text: str | bytes) -> list[Record]:
        """As `validate`, for a JSON text."""
        return [*map(Record, loads(over_text("praxo_schema_validate", encoded(text, "text"), on=(self._handle,))))]

    def apply(
        self, text: str, repair: Callable[[str, list[Record], int], str | None] | None = None, max_repairs: int = 2
    ) -> str:
        """Give a model's answer, as it is or as repaired, whose JSON satisfies the schema.

        `repair` takes the answer, its errors and the attempt's number, and gives a new answer. An empty one, or
        none left, is AGENT_STRUCTURED_OUTPUT.
        """

        def repaired(address: int) -> bytes:
            assert repair is not None
            view = CRepair.from_address(address)
            errors = [*map(Record, loads(view.errors))]
            return c_text(repair(whole(view, "output").decode(), errors, view.attempt) or "", "a repair")

        arguments = (int64(max_repairs), None if repair is None else callback("praxo_repair_fn", repaired), None)
        with calling_back():
            return over_text("praxo_structured_apply", encoded(text, "text"), *arguments, on=(self._handle,)).decode()


def validate(
    schema: Any, data: Any, *, dialect: str = "standard", limits: Mapping[str, int] | None = None
) -> list[Record]:
    """Give the ways in which a value breaks a JSON Schema, each with its `path` and `message`: none if it is valid."""
    with Schema(schema, dialect=dialect, limits=limits) as compiled:
        return compiled.validate(data)


def extract_json(text: str) -> Any:
    """Give the JSON value in a model's answer, among code fences or prose. An answer without one is JSON_INVALID."""
    return loads(over_text("praxo_structured_extract", encoded(text, "text")))


# Context


def estimate_tokens(messages: Iterable[Mapping[str, Any]]) -> int:
    """Give the contract's estimate of what wire messages cost."""
    text, tokens = dumps(wire(list(messages)), "messages"), c_int64()
    call(functions_for(text).praxo_context_estimate, text, byref(tokens))
    return tokens.value


def compact(messages: Iterable[Mapping[str, Any]], max_tokens: int, keep_recent: int = 0) -> list[Message]:
    """Fit wire messages into a budget: the system messages, a marker and the most recent others.

    What cannot be made to fit is AGENT_CONTEXT_BUDGET.
    """
    text, budget = dumps(wire(list(messages)), "messages"), (int64(max_tokens), int64(keep_recent))
    return [*map(Message, loads(call_text(functions_for(text).praxo_context_compact, text, *budget)))]


# Redaction


@lru_cache(maxsize=32)
def _redactor(patterns: bytes, built_in: bool) -> Handle:
    return call_handle(lib.praxo_redactor_new, built_in, patterns, free=lib.praxo_redactor_free)


def _redacted(function: str, data: bytes, patterns: Patterns, built_in: bool, dialect: str) -> bytes:
    listed: Any = patterns
    if isinstance(patterns, Mapping):
        listed = [{"name": name, "pattern": pattern} for name, pattern in patterns.items()]
    redactor = _redactor(dumps({"patterns": list(listed), "dialect": dialect}, "patterns"), bool(built_in))
    return over_text(function, data, on=(redactor,))


def redact(text: str, patterns: Patterns = (), *, built_in: bool = True, dialect: str = "standard") -> str:
    """Replace personal data and credentials with [REDACTED:rule], as an agent with `pii` does.

    `patterns` are rules of the caller's own, in RE2's syntax: `{name: pattern}`, or a list as in a configuration.
    The `dialect` "contract" has the contract's four rules in place of the built-in ones.
    """
    return _redacted("praxo_redact_text", encoded(text, "text"), patterns, built_in, dialect).decode()


def redact_value(value: Any, patterns: Patterns = (), *, built_in: bool = True, dialect: str = "standard") -> Any:
    """As `redact`, in the strings, keys and card numbers of a JSON value, at any depth. It gives a new value."""
    return loads(_redacted("praxo_redact_json", dumps(value, "the value"), patterns, built_in, dialect))


# Checkpoints


class Allowlist(Resource):
    """The types that checkpoints may have. Any other is CHECKPOINT_TYPE_NOT_ALLOWED."""

    def __init__(self, *types: str) -> None:
        self._handle = call_handle(lib.praxo_allowlist_new, free=lib.praxo_allowlist_free)
        for name in types:
            self.register(name)

    def register(self, type: str) -> None:
        call(lib.praxo_allowlist_register, self._handle, c_text(type, "type"))

    def marshal(self, type: str, value: Any) -> str:
        """Give the JSON text of the envelope that holds a value."""
        text = dumps(value, "the value")
        return call_text(
            functions_for(text).praxo_checkpoint_marshal, self._handle, c_text(type, "type"), text
        ).decode()

    def unmarshal(self, envelope: str) -> Any:
        """Give the value in an envelope."""
        text = c_text(envelope, "the envelope")
        return loads(call_text(functions_for(text).praxo_checkpoint_unmarshal, self._handle, text, None))


# Path grants


class Decision(Record):
    """Whether a path is `allowed`, and the `reason`. It is true only if the path is allowed."""

    __slots__ = ()
    allowed: bool
    reason: str

    def __bool__(self) -> bool:
        return self.allowed


class Grants(Resource):
    """Roots with their access, "read", "write" or "readwrite": `{root: access}`, or a list as in a configuration.

    Symbolic links are followed. With `text_only` they are not, as in other Cores, and so a link escapes its root.
    """

    def __init__(self, grants: Mapping[Any, str] | Iterable[Mapping[str, Any]], *, text_only: bool = False) -> None:
        if isinstance(grants, Mapping):
            grants = [{"root": root, "access": access} for root, access in grants.items()]
        text = dumps(list(grants), "grants")
        self._handle = call_handle(waiting.praxo_grants_new, text, bool(text_only), free=lib.praxo_grants_free)

    def check(self, path: str | os.PathLike[str], need: str) -> Decision:
        """Decide whether one grant holds the path, which need not exist, and covers the need."""
        allowed, texts = c_int(), (c_text(os.fspath(path), "path"), c_text(need, "need"))
        reason = call_text(waiting.praxo_grants_check, self._handle, *texts, byref(allowed))
        return Decision(allowed=bool(allowed), reason=reason.decode())


def normalize_path(path: str | os.PathLike[str]) -> str:
    """Tidy a path as text: backslashes become slashes, and . and .. are folded."""
    return call_text(lib.praxo_path_normalize, c_text(os.fspath(path), "path")).decode()


# Call limits, selection and fallback


class CallLimit(Resource):
    """Counts model calls and tool calls apart. A limit of 0 or less is none."""

    def __init__(self, models: int = 0, tools: int = 0) -> None:
        self._handle = call_handle(
            lib.praxo_call_limit_new, int64(models), int64(tools), free=lib.praxo_call_limit_free
        )

    def model(self) -> None:
        """Count a model call, or raise AGENT_MODEL_CALL_LIMIT."""
        call(lib.praxo_call_limit_model, self._handle)

    def tool(self) -> None:
        """Count a tool call, or raise AGENT_TOOL_CALL_LIMIT."""
        call(lib.praxo_call_limit_tool, self._handle)

    @property
    def used(self) -> Record:
        """The `models` and `tools` counted so far."""
        models, tools = c_int64(), c_int64()
        call(lib.praxo_call_limit_used, self._handle, byref(models), byref(tools))
        return Record(models=models.value, tools=tools.value)


def select_tools(selection: Iterable[str] | None, tools: Iterable[Any]) -> list[Any]:
    """Give the names or specs that a selection advertises. None permits every tool, and an empty list none."""
    offered = dumps([tool if isinstance(tool, str) else wire_spec(tool) for tool in tools], "tools")
    return list(loads(call_text(lib.praxo_selection_filter, names(selection, "selection"), offered)))


def check_selected(selection: Iterable[str] | None, name: str) -> None:
    """Raise AGENT_TOOL_NOT_SELECTED unless the selection permits the tool."""
    call(lib.praxo_selection_check, names(selection, "selection"), c_text(name, "name"))


def fallback(*candidates: Callable[[], T]) -> T:
    """Give the value of the first function that does not raise. If all do, the first one's is the cause."""
    values: list[T] = []

    def attempt(index: int) -> bytes:
        values.append(candidates[index]())
        return b""

    with calling_back():
        call_text(lib.praxo_fallback, len(candidates), callback("praxo_attempt_fn", attempt), None)
    return values[0]


# Plugin manifests and stream kinds


def parse_manifest(manifest: str | bytes | Mapping[str, Any], trust: str = "unsigned") -> Record:
    """Validate a plugin's manifest, or its JSON text, or raise PLUGIN_INVALID_MANIFEST. Nothing is executed."""
    data = dumps(manifest, "the manifest") if isinstance(manifest, Mapping) else encoded(manifest, "the manifest")
    return Record(loads(over_text("praxo_plugin_validate", data, c_text(trust, "trust"))))


def stream_kinds() -> list[str]:
    """Give the kinds of stream part, in the contract's order."""
    return list(loads(call_text(lib.praxo_stream_kinds)))
