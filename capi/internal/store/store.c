/* Wrappers for stores and memories. */
#include "_cgo_export.h"

PRX_WRAP(store_open, (const char *store, praxo_open_mode mode, praxo_store **opened), (store, mode, OUT(opened)))
PRX_WRAP(agent_store, (praxo_agent *agent, praxo_store **store), (H(agent), OUT(store)))
PRX_WRAP_FREE(store)
PRX_WRAP(store_memory, (praxo_store *store, praxo_memory **memory), (H(store), OUT(memory)))
PRX_WRAP(agent_memory, (praxo_agent *agent, praxo_memory **memory), (H(agent), OUT(memory)))

PRX_WRAP(store_runs, (praxo_store *store, const char *tenant_id, const char *filter_json, praxo_text **runs_json),
         (H(store), tenant_id, filter_json, OUT(runs_json)))
PRX_WRAP(store_run, (praxo_store *store, const char *tenant_id, const char *run_id, praxo_text **run_json),
         (H(store), tenant_id, run_id, OUT(run_json)))
PRX_WRAP(store_messages, (praxo_store *store, const char *tenant_id, const char *run_id, praxo_text **messages_json),
         (H(store), tenant_id, run_id, OUT(messages_json)))
PRX_WRAP(store_pending, (praxo_store *store, const char *tenant_id, praxo_text **pending_json),
         (H(store), tenant_id, OUT(pending_json)))
PRX_WRAP(store_decide,
         (praxo_store *store, const char *tenant_id, const char *run_id, const char *decisions_json,
          praxo_text **pending_json),
         (H(store), tenant_id, run_id, decisions_json, OUT(pending_json)))
PRX_WRAP(store_abandon, (praxo_store *store, const char *tenant_id, const char *run_id, const char *reason),
         (H(store), tenant_id, run_id, reason))
PRX_WRAP(store_journal, (praxo_store *store, const char *tenant_id, const char *run_id, praxo_text **lines),
         (H(store), tenant_id, run_id, OUT(lines)))
PRX_WRAP(store_verify,
         (praxo_store *store, const char *tenant_id, const char *run_id, const char *head, praxo_text **report_json),
         (H(store), tenant_id, run_id, head, OUT(report_json)))
PRX_WRAP(store_delete_run, (praxo_store *store, const char *tenant_id, const char *run_id),
         (H(store), tenant_id, run_id))

PRX_WRAP(store_sessions, (praxo_store *store, const char *tenant_id, const char *page_json, praxo_text **sessions_json),
         (H(store), tenant_id, page_json, OUT(sessions_json)))
PRX_WRAP(store_session, (praxo_store *store, const char *tenant_id, const char *session_id, praxo_session **session),
         (H(store), tenant_id, session_id, OUT(session)))
PRX_WRAP(store_import_session, (praxo_store *store, const praxo_session *session), (H(store), H(session)))
PRX_WRAP(store_fork_session,
         (praxo_store *store, const char *tenant_id, const char *session_id, int64_t turns, const char *new_id,
          praxo_session **forked),
         (H(store), tenant_id, session_id, turns, new_id, OUT(forked)))
PRX_WRAP(store_delete_session, (praxo_store *store, const char *tenant_id, const char *session_id),
         (H(store), tenant_id, session_id))

PRX_WRAP(store_tenants, (praxo_store *store, praxo_text **tenants_json), (H(store), OUT(tenants_json)))
PRX_WRAP(store_usage,
         (praxo_store *store, const char *tenant_id, const char *by, const char *since, praxo_text **rows_json),
         (H(store), tenant_id, by, since, OUT(rows_json)))
PRX_WRAP(store_prune, (praxo_store *store, const char *tenant_id, const char *before, praxo_text **report_json),
         (H(store), tenant_id, before, OUT(report_json)))
PRX_WRAP(store_backup, (praxo_store *store, const char *path), (H(store), path))

PRX_WRAP(memory_new, (int any_frame, praxo_memory **memory), (any_frame, OUT(memory)))
PRX_WRAP(memory_put,
         (praxo_memory *memory, const char *tenant_id, const char *session_id, const char *record_json,
          praxo_text **stored_json),
         (H(memory), tenant_id, session_id, record_json, OUT(stored_json)))
PRX_WRAP(memory_search,
         (const praxo_memory *memory, const char *tenant_id, const char *session_id, const char *query,
          size_t query_length, int64_t limit, praxo_text **records_json),
         (H(memory), tenant_id, session_id, query, query_length, limit, OUT(records_json)))
PRX_WRAP_FREE(memory)
