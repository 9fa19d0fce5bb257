"""Memory: records by tenant and session, in this process or in a store."""

from __future__ import annotations

from ctypes import c_int, c_void_p
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ._calls import Owner, encoded, int64
from ._config import keywords
from ._exact import dumps, loads
from ._raw import HANDLE, INT64, OUT, SIZE, STATUS, TEXT, c_text, call_handle, call_text, declare, lib, waiting
from .records import Record

if TYPE_CHECKING:
    from .agent import Agent

declare("praxo_memory_new", STATUS, c_int, OUT, OUT)
declare("praxo_agent_memory", STATUS, HANDLE, OUT, OUT)
declare("praxo_memory_put", STATUS, HANDLE, TEXT, TEXT, TEXT, OUT, OUT)
declare("praxo_memory_search", STATUS, HANDLE, TEXT, TEXT, TEXT, SIZE, INT64, OUT, OUT)
declare("praxo_memory_free", None, HANDLE)


class Memory(Owner):
    """An empty memory in this process. `Memory.of(agent)` is an agent's, and `Store.memory` a store's."""

    def __init__(self) -> None:
        self._own(call_handle(lib.praxo_memory_new, False), lib.praxo_memory_free)

    @classmethod
    def of(cls, agent: Agent) -> Memory:
        """Give the memory that an agent's runs use. Until that is closed, the agent does not end."""
        return cls._adopt(call_handle(lib.praxo_agent_memory, agent._open().handle), at_exit=True)

    @classmethod
    def _adopt(cls, handle: c_void_p, *, at_exit: bool) -> Memory:
        memory = cls.__new__(cls)
        memory._own(handle, waiting.praxo_memory_free, at_exit=at_exit)
        return memory

    def put(
        self,
        session_id: str,
        content: str,
        *,
        id: str | None = None,
        frame: str | None = None,
        metadata: Any = None,
        created_at: str | datetime | None = None,
        tenant_id: str = "",
    ) -> Record:
        """Store a record, and give it with its `id` and `created_at`. The frame is "event" unless given."""
        record = keywords({"content": content, "id": id, "frame": frame, "metadata": metadata, "createdAt": created_at})
        owner = self._shelf(tenant_id, session_id)
        return Record(loads(call_text(waiting.praxo_memory_put, *owner, dumps(record, "the record"))))

    def search(self, session_id: str, query: str = "", limit: int = 0, *, tenant_id: str = "") -> list[Record]:
        """Give the records whose content holds the query, in any case: the newest first, up to a positive limit."""
        owner, data = self._shelf(tenant_id, session_id), encoded(query, "query")
        return [*map(Record, loads(call_text(waiting.praxo_memory_search, *owner, data, len(data), int64(limit))))]

    def _shelf(self, tenant_id: str, session_id: str) -> tuple[c_void_p, bytes, bytes]:
        return self._handle, c_text(tenant_id, "tenant_id"), c_text(session_id, "session_id")
