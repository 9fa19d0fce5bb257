"""What a model function receives."""

from __future__ import annotations

from ctypes import c_void_p
from typing import Any, Final

from ._ffi import Views, lib, read, whole
from ._ffi.header import CMessage, CRequest
from ._json import loads
from .records import Message, Record, loading, optional

# The messages that were last read from the library, by run id and model. A run's requests share one.
Histories = dict[tuple[bytes, int], list[Message]]

_REQUESTS, _MESSAGES, _POINTERS = Views(CRequest), Views(CMessage), Views(c_void_p)
_POINTER_SIZE = 8  # libpraxo has 64-bit targets only


class Request:
    """One call of a model.

    `message_count` (with the system prompt), `tool_count`, `step` and `new_messages` (the prompt, or the
    results of the model's last turn) are at hand. `messages`, `tools` and the wire's other keys are read
    from the library when first wanted. A request stays readable for as long as it is kept.
    """

    __slots__ = (
        "__weakref__",
        "_address",
        "_histories",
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
        self._histories: Histories | None = histories  # None once the rest is loaded
        self._address = address
        request = _REQUESTS[address]
        self._model = model
        self.step: int = request.step
        self.message_count: int = request.message_count
        self.tool_count: int = request.tool_count
        if histories and (key := (request.run_id, model)) in histories:
            del histories[key][request.kept_count :]  # the later ones have changed

        messages: list[Message] = []
        self._new: list[Message] | int = messages  # or how many, if they have to be read with the rest
        item, left = request.new_messages, request.new_count
        while left:
            new = _MESSAGES[_POINTERS[item].value]  # type: ignore[index]
            item, left = item + _POINTER_SIZE, left - 1
            role, content = new.role, new.content
            if len(content) != new.content_length:
                content = whole(new, "content")
            if role == b"tool" and not new.is_error and not new.block_count:
                messages.append(Message(role="tool", content=content.decode(), toolId=new.tool_id.decode()))
            elif role == b"user" and not new.block_count and self.step == 1:  # a later one may be synthetic
                messages.append(Message(role="user", content=content.decode()))
            else:
                self._new = request.new_count
                break

    def _load(self) -> Record:
        """Read the rest from the library. A run calls this before it answers, if the request is still in use."""
        with loading:
            if self._histories is not None:
                self._run_id: bytes = _REQUESTS[self._address].run_id
                history = self._histories.setdefault((self._run_id, self._model), [])
                wire = loads(read(lib.praxo_request_json, self._address, len(history)))
                history.extend(map(Message, wire.get("messages") or ()))
                self._wire = Record(wire, messages=history.copy(), tools=[*map(Record, wire.get("tools", ()))])
                self._histories = None
            return self._wire

    def _is_changed(self, histories: Histories) -> bool:
        """Say whether its holder has changed the lists, which are its own copies."""
        return self._histories is None and (
            self.messages != histories[self._run_id, self._model] or len(self.tools) != self.tool_count
        )

    @property
    def run_id(self) -> str:
        with loading:
            return (self._run_id if self._histories is None else bytes(_REQUESTS[self._address].run_id)).decode()

    @property
    def new_messages(self) -> list[Message]:
        if isinstance(self._new, int):
            self._new = self.messages[-self._new :]
        return self._new

    @property
    def messages(self) -> list[Message]:
        messages: list[Message] = self._load()["messages"]
        return messages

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
