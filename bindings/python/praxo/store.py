"""Stored runs, sessions and memory: the operator's side of a store."""

from __future__ import annotations

import os
from collections.abc import Mapping
from ctypes import c_void_p
from datetime import date, datetime, timedelta, timezone
from typing import TYPE_CHECKING, Any

from ._config import decisions_json, keywords, wire
from ._exact import loads
from ._ffi import c_text, call, call_handle, call_text, lib, waiting
from ._ffi.calls import Resource, int64
from ._ffi.waits import interruptible
from ._json import argument, loads_exactly
from .agent import Agent
from .errors import Error
from .memory import Memory
from .records import Message, Pending, Record, Usage
from .session import Session

if TYPE_CHECKING:
    from ._keywords import Decisions
    from .types import StoreConfig

Time = datetime | date | timedelta | str  # a timedelta is that long ago, and a str is RFC 3339


class Store(Resource):
    """A store, named as in an agent's configuration: by a URL, a dict or the path of a SQLite file.

    Nothing here calls a model or a tool. A method with a `tenant_id` sees that tenant alone. Each releases the GIL
    while it waits, and Ctrl-C ends the wait. Without `create`, a store that does not exist is an error.
    """

    @interruptible
    def __init__(self, store: str | StoreConfig | Mapping[str, Any] | os.PathLike[str], *, create: bool = True) -> None:
        named = f"sqlite:{os.fspath(store)}" if isinstance(store, os.PathLike) else wire(store)
        source = argument(named, "the store")
        self._handle = call_handle(waiting.praxo_store_open, source, not create, free=waiting.praxo_store_free)

    @classmethod
    def of(cls, agent: Agent) -> Store:
        """Give an agent's store. Until that is closed, the agent does not end."""
        return cls._adopt(
            call_handle(lib.praxo_agent_store, agent._current()._open(), free=waiting.praxo_store_free), at_exit=True
        )

    @interruptible
    def close(self) -> None:
        """Let go now, rather than when the object is collected."""
        super().close()

    @property
    def memory(self) -> Memory:
        """The store's memory, which keeps the store open for as long as it is kept."""
        handle = call_handle(lib.praxo_store_memory, self._handle, free=waiting.praxo_memory_free)
        memory = Memory._adopt(handle, at_exit=self._at_exit)
        memory._stored = True
        return memory

    @interruptible
    def runs(
        self,
        *,
        session_id: str | None = None,
        status: str | None = None,
        limit: int | None = None,
        offset: int | None = None,
        tenant_id: str = "",
    ) -> list[Record]:
        """List runs, the newest first. A status is "running", "paused", "completed" or "failed"."""
        wanted = keywords({"sessionId": session_id, "status": status, "limit": limit, "offset": offset})
        found = call_text(waiting.praxo_store_runs, *self._arguments(tenant_id), argument(wanted, "the filter"))
        return [*map(_run, loads(found))]

    @interruptible
    def run(self, run_id: str, *, tenant_id: str = "") -> Record:
        """Describe a run: its `status`, `session_id`, `pending` calls and times, and if it is `owned` or `expired`."""
        return _run(loads(call_text(waiting.praxo_store_run, *self._arguments(tenant_id, run_id=run_id))))

    @interruptible
    def messages(self, run_id: str, *, tenant_id: str = "") -> list[Message]:
        """Give the conversation as far as a run has taken it. The session lacks a run's messages until that ends."""
        found = call_text(waiting.praxo_store_messages, *self._arguments(tenant_id, run_id=run_id))
        return [*map(Message, loads(found))]

    @interruptible
    def pending(self, *, tenant_id: str = "") -> list[Pending]:
        """List the calls that await a decision, each with its `run_id` and `session_id`."""
        return [*map(Pending, loads(call_text(waiting.praxo_store_pending, *self._arguments(tenant_id))))]

    @interruptible
    def decide(self, run_id: str, decisions: Decisions, *, tenant_id: str = "") -> list[Pending]:
        """Record decisions, as `Agent.resume` takes them, for a later resume. Give the calls still undecided."""
        left = call_text(
            waiting.praxo_store_decide, *self._arguments(tenant_id, run_id=run_id), decisions_json(decisions)
        )
        return [*map(Pending, loads(left))]

    @interruptible
    def abandon(self, run_id: str, reason: str = "", *, tenant_id: str = "") -> None:
        """End a paused or crashed run with RUN_ABANDONED, which frees its session."""
        call(waiting.praxo_store_abandon, *self._arguments(tenant_id, run_id=run_id, reason=reason))

    @interruptible
    def export_journal(self, run_id: str, *, tenant_id: str = "") -> str:
        """Give a run's journal as JSON Lines."""
        return call_text(waiting.praxo_store_journal, *self._arguments(tenant_id, run_id=run_id)).decode()

    @interruptible
    def verify(self, run_id: str, head: str = "", *, tenant_id: str = "") -> Record:
        """Check a journal's hash chain, and give its count of `records` and its `head`, or raise JOURNAL_CORRUPT.

        With the `head` of the run's result, a cut tail is found too.
        """
        return Record(
            loads(call_text(waiting.praxo_store_verify, *self._arguments(tenant_id, run_id=run_id, head=head)))
        )

    @interruptible
    def delete_run(self, run_id: str, *, tenant_id: str = "") -> None:
        """Remove a run and its journal. Its messages stay in its session."""
        call(waiting.praxo_store_delete_run, *self._arguments(tenant_id, run_id=run_id))

    @interruptible
    def sessions(self, *, limit: int | None = None, offset: int | None = None, tenant_id: str = "") -> list[Record]:
        """List sessions, the last changed first, each with its `id` and `message_count`."""
        page = argument(keywords({"limit": limit, "offset": offset}), "the page")
        return [*map(Record, loads(call_text(waiting.praxo_store_sessions, *self._arguments(tenant_id), page)))]

    @interruptible
    def session(self, session_id: str, *, tenant_id: str = "") -> Session:
        """Load a session. Its `to_json` exports it."""
        return Session._from_call(waiting.praxo_store_session, *self._arguments(tenant_id, session_id=session_id))

    @interruptible
    def import_session(self, session: Session) -> None:
        """Store a session under its own id and tenant, or raise SESSION_CONFLICT."""
        call(waiting.praxo_store_import_session, self._handle, session._handle)

    @interruptible
    def fork_session(self, session_id: str, turns: int = -1, new_id: str = "", *, tenant_id: str = "") -> Session:
        """Store the first `turns` turns of a session, or all, under a new id, which is random unless given."""
        source = self._arguments(tenant_id, session_id=session_id)
        return Session._from_call(waiting.praxo_store_fork_session, *source, int64(turns), c_text(new_id, "new_id"))

    @interruptible
    def delete_session(self, session_id: str, *, tenant_id: str = "") -> None:
        """Remove a session with its runs, their journals and its memory."""
        call(waiting.praxo_store_delete_session, *self._arguments(tenant_id, session_id=session_id))

    @interruptible
    def tenants(self) -> list[str]:
        """List the tenants that have a session or memory. That of a session which names none is ""."""
        tenants: list[str] = loads(call_text(waiting.praxo_store_tenants, self._handle))
        return tenants

    @interruptible
    def usage(self, by: str = "model", since: Time | None = None, *, tenant_id: str = "") -> list[Record]:
        """Add up the stored runs' model calls by "model", "day" (in UTC) or "session": `key`, `calls` and `usage`."""
        start = None if since is None else _time(since, "since")
        rows = loads_exactly(call_text(waiting.praxo_store_usage, *self._arguments(tenant_id, by=by), start))
        return [Record(row, usage=Usage(row["usage"])) for row in rows]

    @interruptible
    def prune(self, before: Time, *, tenant_id: str = "") -> Record:
        """Delete the `runs` that finished before a time, and the `sessions` that this leaves idle. Give the counts."""
        return Record(loads(call_text(waiting.praxo_store_prune, *self._arguments(tenant_id), _time(before, "before"))))

    @interruptible
    def backup(self, path: str | os.PathLike[str]) -> None:
        """Copy all of a SQLite store to a new file, while it is in use."""
        call(waiting.praxo_store_backup, self._handle, c_text(os.fspath(path), "path"))

    def _arguments(self, tenant_id: str, **texts: str) -> tuple[c_void_p | bytes, ...]:
        """Give the first arguments of a call: the store, the tenant and some texts."""
        return self._handle, c_text(tenant_id, "tenant_id"), *(c_text(text, name) for name, text in texts.items())


def _run(run: dict[str, Any]) -> Record:
    return Record(run, pending=[*map(Pending, run.get("pending") or ())])


def _time(time: Time, name: str) -> bytes:
    """Write a time for the library. One without a zone is local, as everywhere in Python, and a day begins in UTC."""
    if isinstance(time, timedelta):
        if time < timedelta():
            raise Error("INVALID_ARGUMENT", f"{name} is an age, and cannot be negative")
        time = datetime.now(timezone.utc) - time
    if isinstance(time, datetime):
        time = time.astimezone(timezone.utc).isoformat()
    elif isinstance(time, date):
        time = f"{time.isoformat()}T00:00:00Z"
    elif not isinstance(time, str):
        raise TypeError(f"{name} must be a datetime, a date, a timedelta or a str, not {type(time).__name__}")
    return c_text(time, name)
