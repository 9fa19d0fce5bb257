"""The contract's sinks. Each can be an Agent's `sink`, or be given events by `emit`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from ctypes import c_void_p
from typing import Any

from ._config import wire
from ._exact import dumps, loads
from ._ffi import call, call_handle, call_text, lib
from ._ffi.calls import Resource, callback, calling_back, names
from .records import Event
from .tools import is_async

Target = Callable[[Event], object]


class _NativeSink(Resource):
    def emit(self, event: Mapping[str, Any]) -> None:
        """Take a wire event, which needs only a `type`. A function's exception is the cause of a SINK_ERROR."""
        with calling_back():
            call(lib.praxo_sink_emit, self._handle, dumps(wire(event), "the event"))

    __call__ = emit


class _FunctionSink(_NativeSink):
    def __init__(self, function: Target) -> None:
        if not callable(function) or is_async(function):
            raise TypeError(f"a sink inside another must be a sink or a plain function, not {function!r}")

        def deliver(text: bytes) -> bytes:
            function(Event(loads(text)))
            return b""

        self._callback = callback("praxo_emit_fn", deliver)
        self._handle = call_handle(lib.praxo_sink_new_callback, self._callback, None, free=lib.praxo_sink_free)


def _native(target: Target) -> _NativeSink:
    """Give a target as one of the library's. Its holder must keep it, since the library may call into it."""
    return target if isinstance(target, _NativeSink) else _FunctionSink(target)


class RecordingSink(_NativeSink):
    """Keeps every event."""

    def __init__(self) -> None:
        self._handle = call_handle(lib.praxo_sink_new_recording, free=lib.praxo_sink_free)

    @property
    def events(self) -> list[Event]:
        return [*map(Event, loads(call_text(lib.praxo_sink_events, self._handle)))]


class FilterSink(_NativeSink):
    """Forwards the listed types of event to a sink or a function. None forwards all, and an empty list none.

    An Agent sends it the types that it lists, also those beyond the contract's five.
    """

    types: tuple[str, ...] | None

    def __init__(self, target: Target, types: Iterable[str] | None = None) -> None:
        self._target = _native(target)
        vars(self)["types"] = None if types is None else (types,) if isinstance(types, str) else tuple(types)
        wanted = names(self.types, "types")
        self._handle = call_handle(lib.praxo_sink_new_filter, self._target._handle, wanted, free=lib.praxo_sink_free)


class MultiSink(_NativeSink):
    """Gives each event to several sinks or functions, in order, and stops at the first that fails."""

    def __init__(self, *targets: Target) -> None:
        self._targets = [*map(_native, targets)]
        handles = (c_void_p * len(targets))(*(target._handle for target in self._targets))
        self._handle = call_handle(lib.praxo_sink_new_multi, handles, len(targets), free=lib.praxo_sink_free)
