"""The part of praxo_store.h that these tests read a store with."""

import json

from praxo import _raw
from praxo._raw import HANDLE, INT64, OUT, STATUS, TEXT, waiting

_raw.declare("praxo_store_open", STATUS, TEXT, STATUS, OUT, OUT)
_raw.declare("praxo_store_free", None, HANDLE)
_raw.declare("praxo_store_journal", STATUS, HANDLE, TEXT, TEXT, OUT, OUT)
_raw.declare("praxo_store_verify", STATUS, HANDLE, TEXT, TEXT, TEXT, OUT, OUT)
_raw.declare("praxo_store_runs", STATUS, HANDLE, TEXT, TEXT, OUT, OUT)
_raw.declare("praxo_store_sessions", STATUS, HANDLE, TEXT, TEXT, OUT, OUT)
_raw.declare("praxo_store_pending", STATUS, HANDLE, TEXT, OUT, OUT)
_raw.declare("praxo_store_decide", STATUS, HANDLE, TEXT, TEXT, TEXT, OUT, OUT)
_raw.declare("praxo_store_abandon", STATUS, HANDLE, TEXT, TEXT, TEXT, OUT)
_raw.declare("praxo_store_delete_run", STATUS, HANDLE, TEXT, TEXT, OUT)
_raw.declare("praxo_store_delete_session", STATUS, HANDLE, TEXT, TEXT, OUT)
_raw.declare("praxo_store_memory", STATUS, HANDLE, OUT, OUT)
_raw.declare("praxo_memory_search", STATUS, HANDLE, TEXT, TEXT, TEXT, INT64, INT64, OUT, OUT)
_raw.declare("praxo_memory_free", None, HANDLE)


class Store:
    def __init__(self, store):
        text = store if isinstance(store, str) else json.dumps(store)
        self.handle = _raw.call_handle(waiting.praxo_store_open, text.encode(), 0)

    def close(self):
        waiting.praxo_store_free(self.handle)

    def _call(self, how, name, *texts):
        encoded = [None if text is None else text.encode() for text in texts]
        return how(getattr(waiting, f"praxo_store_{name}"), self.handle, *encoded)

    def _json(self, name, *texts):
        return json.loads(self._call(_raw.call_text, name, *texts))

    def journal(self, run_id, tenant_id=None):
        return [json.loads(line) for line in self._call(_raw.call_text, "journal", tenant_id, run_id).splitlines()]

    def verify(self, run_id, head=None, tenant_id=None):
        return self._json("verify", tenant_id, run_id, head)

    def runs(self, tenant_id=None):
        return self._json("runs", tenant_id, None)

    def sessions(self, tenant_id=None):
        return self._json("sessions", tenant_id, None)

    def pending(self, tenant_id=None):
        return self._json("pending", tenant_id)

    def decide(self, run_id, decisions, tenant_id=None):
        return self._json("decide", tenant_id, run_id, json.dumps(decisions))

    def abandon(self, run_id, tenant_id=None):
        self._call(_raw.call, "abandon", tenant_id, run_id, None)

    def delete_run(self, run_id, tenant_id=None):
        self._call(_raw.call, "delete_run", tenant_id, run_id)

    def delete_session(self, session_id, tenant_id=None):
        self._call(_raw.call, "delete_session", tenant_id, session_id)

    def memories(self, session_id, tenant_id=""):
        memory = _raw.call_handle(waiting.praxo_store_memory, self.handle)
        try:
            where = tenant_id.encode(), session_id.encode()
            return json.loads(_raw.call_text(waiting.praxo_memory_search, memory, *where, None, 0, 0))
        finally:
            waiting.praxo_memory_free(memory)
