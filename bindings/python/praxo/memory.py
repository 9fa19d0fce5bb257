"""Memory: records by tenant and session, in this process or in a store."""

from __future__ import annotations

from ctypes import c_void_p
from datetime import datetime
from functools import partial
from typing import Any

from ._config import keywords
from ._exact import dumps, loads
from ._ffi import c_text, call_handle, call_text, lib, waiting
from ._ffi.calls import Resource, encoded, int64
from ._ffi.waits import interruptibly
from .agent import Agent
from .records import Record


class Memory(Resource):
    """An empty memory in this process. `Memory.of(agent)` is an agent's, and `Store.memory` a store's."""

    _stored = False  # a call may wait for a database

    def __init__(self) -> None:
        self._handle = call_handle(lib.praxo_memory_new, False, free=lib.praxo_memory_free)

    @classmethod
    def of(cls, agent: Agent) -> Memory:
        """Give the memory that an agent's runs use. Until that is closed, the agent does not end."""
        agent = agent._current()
        handle = call_handle(lib.praxo_agent_memory, agent._open(), free=waiting.praxo_memory_free)
        memory = cls._adopt(handle, at_exit=True)
        memory._stored = "store" in agent._setup.config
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
        scope = self._scope(tenant_id, session_id)
        return Record(self._call(waiting.praxo_memory_put, *scope, dumps(record, "the record")))

    def search(self, session_id: str, query: str = "", limit: int = 0, *, tenant_id: str = "") -> list[Record]:
        """Give the records whose content holds the query, in any case: the newest first, up to a positive limit."""
        scope, data = self._scope(tenant_id, session_id), encoded(query, "query")
        return [*map(Record, self._call(waiting.praxo_memory_search, *scope, data, len(data), int64(limit)))]

    def _call(self, function: Any, *arguments: Any) -> Any:
        work = partial(call_text, function, *arguments)
        return loads(interruptibly(work) if self._stored else work())

    def _scope(self, tenant_id: str, session_id: str) -> tuple[c_void_p, bytes, bytes]:
        return self._handle, c_text(tenant_id, "tenant_id"), c_text(session_id, "session_id")
