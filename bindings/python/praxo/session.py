"""Conversations."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Final

from ._config import wire
from ._ffi import Handle, c_text, call_handle, lib, read
from ._json import argument, loads
from .records import Message, Sealed, from_wire


class Session(Sealed):
    """An immutable conversation, which any number of runs and threads may share.

    A run leaves it as it is, and gives the longer conversation as `result.session`. With a store, the id
    of a stored session continues that. Like an agent, a session loads the library only when it is used.
    """

    id: Final[str] = from_wire("id")
    tenant_id: Final[str] = from_wire("tenantId")
    workspace_id: Final[str] = from_wire("workspaceId")

    def __init__(
        self,
        id: str | None = None,
        *,
        tenant_id: str | None = None,
        workspace_id: str | None = None,
        messages: Iterable[Mapping[str, Any]] = (),
    ) -> None:
        ids = {"id": id, "tenantId": tenant_id, "workspaceId": workspace_id}
        given = {key: value for key, value in ids.items() if value is not None}
        self._source = argument({**given, "messages": wire(list(messages))}, "the session")

    @classmethod
    def from_json(cls, text: str | bytes) -> Session:
        """Read what `to_json` wrote."""
        source = c_text(text.decode() if isinstance(text, bytes) else text, "the session")
        return cls._from_call(lib.praxo_session_new, source)

    def to_json(self) -> str:
        return read(lib.praxo_session_json, self._handle).decode()

    @classmethod
    def _from_call(cls, function: Any, *arguments: Any) -> Session:
        session = cls.__new__(cls)
        session._handle = call_handle(function, *arguments, free=lib.praxo_session_free)
        return session

    @cached_property
    def _handle(self) -> Handle:
        made = call_handle(lib.praxo_session_new, self._source, free=lib.praxo_session_free)
        handle: Handle = vars(self).setdefault("_handle", made)  # if another thread was first, its generated id stands
        return handle

    @cached_property
    def _wire(self) -> dict[str, Any]:
        whole: dict[str, Any] = loads(read(lib.praxo_session_json, self._handle))
        return whole

    @cached_property
    def _messages(self) -> list[Message]:
        return [Message(message) for message in self._wire.get("messages", ())]

    @property
    def messages(self) -> list[Message]:
        return self._messages.copy()

    @property
    def labels(self) -> list[str]:
        """What the conversation has touched, sorted."""
        labels: list[str] = loads(read(lib.praxo_session_labels, self._handle))
        return labels

    def __getstate__(self) -> dict[str, Any]:
        return {"_source": self.to_json().encode()}

    def __eq__(self, other: object) -> bool:
        return self._wire == other._wire if isinstance(other, Session) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"Session(id={self.id!r}, tenant_id={self.tenant_id!r}, {len(self._wire.get('messages', ()))} messages)"
