"""What a model function receives."""

from __future__ import annotations

from ctypes import c_void_p
from typing import Any, Final

from ._ffi import Views, lib, read
from ._ffi.header import CMessage, CRequest
from ._json import loads
from .records import Message, Record, loading, optional

# The messages that were last read from the library, by run id and model. A run's requests share one.
Histories = dict[tuple[bytes, int], list[Message]]

_REQUESTS, _MESSAGES, _POINTERS = Views(CRequest), Views(CMessage), Views(c_void_p)
_acquire, _release = loading.acquire, loading.release  # on every step's path, where `with` would add a thirtieth


class Request:
    """One call of a model.

    `message_count` (with the system prompt), `tool_count` and `step` are at hand. `new_messages` (the prompt, or the
    results of the model's last turn), `messages`, `tools` and the wire's other keys are read from the library when
    first wanted. A request stays readable for as long as it is kept.
    """

    __slots__ = (
        "__weakref__",
        "_address",
        "_histories",
        "_messages",
        "_model",
        "_new",
        "_run_id",
        "_wire",
        "message_count",
        "step",
        "tool_count",
    )

    model: Final[str] = optional("model", "")
    tool_choice: Final[str | None] = optional("toolChoice", None)
    temperature: Final[float | None] = optional("temperature", None)

    def __init__(self, address: int, model: int, histories: Histories) -> None:
        self._histories = histories
        self._address = address
        self._model = model
        self._wire: Record | None = None  # until it is loaded, the task is there to be read
        self._messages: list[Message] | None = None
        self._new: list[Message] | None = None
        request = _REQUESTS[address]
        self.step: int = request.step
        self.message_count: int = request.message_count
        self.tool_count: int = request.tool_count
        if histories and (key := (request.run_id, model)) in histories:
            del histories[key][request.kept_count :]  # the later ones have changed

    def _load(self) -> Record:
        """Read the rest from the library. A run calls this before it answers, if the request is still in use."""
        with loading:
            if self._wire is None:
                wire = loads(read(lib.praxo_request_json, self._address, self.message_count))
                messages = self.messages
                if self._new is None:  # from the run's list, as the holder may have changed its own
                    first = self.message_count - _REQUESTS[self._address].new_count
                    self._new = self._histories[self._run_id, self._model][first:]
                self._wire = Record(wire, messages=messages, tools=[*map(Record, wire.get("tools", ()))])
                self._histories = {}  # it need not keep the run's
            return self._wire

    def _is_changed(self, histories: Histories) -> bool:
        """Say whether its holder has changed the lists, which are its own copies."""
        if self._messages is not None and self._messages != histories[self._run_id, self._model]:
            return True
        return self._wire is not None and len(self.tools) != self.tool_count

    @property
    def run_id(self) -> str:
        with loading:
            return (bytes(_REQUESTS[self._address].run_id) if self._wire is None else self._run_id).decode()

    @property
    def new_messages(self) -> list[Message]:
        _acquire()
        try:
            if self._new is not None:
                return self._new
            request = _REQUESTS[self._address]
            if request.new_count == 1:  # a plain message is quicker to read from its struct
                new = _MESSAGES[_POINTERS[request.new_messages].value]  # type: ignore[index]
                role, content = new.role, new.content
                if not new.block_count and len(content) == new.content_length:
                    if role == b"tool" and not new.is_error:
                        self._new = [Message(role="tool", content=content.decode(), toolId=new.tool_id.decode())]
                    elif role == b"user" and self.step == 1:  # a later one may be synthetic
                        self._new = [Message(role="user", content=content.decode())]
            if self._new is None:
                self._new = self._read_messages(self.message_count - request.new_count)
            return self._new
        finally:
            _release()

    def _read_messages(self, skip: int) -> list[Message]:
        return [*map(Message, loads(read(lib.praxo_request_messages_json, self._address, skip)))]

    @property
    def messages(self) -> list[Message]:
        with loading:
            if self._messages is None:
                self._run_id: bytes = _REQUESTS[self._address].run_id
                history = self._histories.setdefault((self._run_id, self._model), [])
                history += self._read_messages(len(history))
                self._messages = history.copy()
            return self._messages

    @property
    def tools(self) -> list[Record]:
        tools: list[Record] = self._load()["tools"]
        return tools

    @property
    def response_format(self) -> Record | None:
        return Record(self["responseFormat"]) if "responseFormat" in self else None

    def to_dict(self) -> dict[str, Any]:
        """Give the wire request."""
        return dict(self._load())

    def get(self, key: str, default: Any = None) -> Any:
        return self._load().get(key, default)

    def keys(self) -> list[str]:
        return list(self._load())

    def __getitem__(self, key: str) -> Any:
        return self._load()[key]

    def __contains__(self, key: str) -> bool:
        return key in self._load()

    def __repr__(self) -> str:
        return f"Request(step={self.step}, {self.message_count} messages, {self.tool_count} tools)"
