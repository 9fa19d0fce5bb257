/* Wrappers for stores and memories. */
#include "_cgo_export.h"

praxo_status praxo_store_open(const char *store, praxo_open_mode mode, praxo_store **opened, praxo_error **error) {
    PRX_STATUS(error, prx_store_open(store, mode, OUT(opened), OUT(error)));
}

praxo_status praxo_agent_store(praxo_agent *agent, praxo_store **store, praxo_error **error) {
    PRX_STATUS(error, prx_agent_store(H(agent), OUT(store), OUT(error)));
}

void praxo_store_free(praxo_store *store) { PRX_VOID(prx_store_free(H(store))); }

praxo_status praxo_store_memory(praxo_store *store, praxo_memory **memory, praxo_error **error) {
    PRX_STATUS(error, prx_store_memory(H(store), OUT(memory), OUT(error)));
}

praxo_status praxo_agent_memory(praxo_agent *agent, praxo_memory **memory, praxo_error **error) {
    PRX_STATUS(error, prx_agent_memory(H(agent), OUT(memory), OUT(error)));
}

praxo_status praxo_store_runs(praxo_store *store, const char *tenant_id, const char *filter_json,
                              praxo_text **runs_json, praxo_error **error) {
    PRX_STATUS(error, prx_store_runs(H(store), tenant_id, filter_json, OUT(runs_json), OUT(error)));
}

praxo_status praxo_store_run(praxo_store *store, const char *tenant_id, const char *run_id, praxo_text **run_json,
                             praxo_error **error) {
    PRX_STATUS(error, prx_store_run(H(store), tenant_id, run_id, OUT(run_json), OUT(error)));
}

praxo_status praxo_store_pending(praxo_store *store, const char *tenant_id, praxo_text **pending_json,
                                 praxo_error **error) {
    PRX_STATUS(error, prx_store_pending(H(store), tenant_id, OUT(pending_json), OUT(error)));
}

praxo_status praxo_store_decide(praxo_store *store, const char *tenant_id, const char *run_id,
                                const char *decisions_json, praxo_text **pending_json, praxo_error **error) {
    PRX_STATUS(error, prx_store_decide(H(store), tenant_id, run_id, decisions_json, OUT(pending_json), OUT(error)));
}

praxo_status praxo_store_abandon(praxo_store *store, const char *tenant_id, const char *run_id, const char *reason,
                                 praxo_error **error) {
    PRX_STATUS(error, prx_store_abandon(H(store), tenant_id, run_id, reason, OUT(error)));
}

praxo_status praxo_store_journal(praxo_store *store, const char *tenant_id, const char *run_id, praxo_text **lines,
                                 praxo_error **error) {
    PRX_STATUS(error, prx_store_journal(H(store), tenant_id, run_id, OUT(lines), OUT(error)));
}

praxo_status praxo_store_verify(praxo_store *store, const char *tenant_id, const char *run_id, const char *head,
                                praxo_text **report_json, praxo_error **error) {
    PRX_STATUS(error, prx_store_verify(H(store), tenant_id, run_id, head, OUT(report_json), OUT(error)));
}

praxo_status praxo_store_delete_run(praxo_store *store, const char *tenant_id, const char *run_id,
                                    praxo_error **error) {
    PRX_STATUS(error, prx_store_delete_run(H(store), tenant_id, run_id, OUT(error)));
}

praxo_status praxo_store_sessions(praxo_store *store, const char *tenant_id, const char *page_json,
                                  praxo_text **sessions_json, praxo_error **error) {
    PRX_STATUS(error, prx_store_sessions(H(store), tenant_id, page_json, OUT(sessions_json), OUT(error)));
}

praxo_status praxo_store_session(praxo_store *store, const char *tenant_id, const char *session_id,
                                 praxo_session **session, praxo_error **error) {
    PRX_STATUS(error, prx_store_session(H(store), tenant_id, session_id, OUT(session), OUT(error)));
}

praxo_status praxo_store_import_session(praxo_store *store, const praxo_session *session, praxo_error **error) {
    PRX_STATUS(error, prx_store_import_session(H(store), H(session), OUT(error)));
}

praxo_status praxo_store_fork_session(praxo_store *store, const char *tenant_id, const char *session_id, int64_t turns,
                                      const char *new_id, praxo_session **forked, praxo_error **error) {
    PRX_STATUS(error, prx_store_fork_session(H(store), tenant_id, session_id, turns, new_id, OUT(forked), OUT(error)));
}

praxo_status praxo_store_delete_session(praxo_store *store, const char *tenant_id, const char *session_id,
                                        praxo_error **error) {
    PRX_STATUS(error, prx_store_delete_session(H(store), tenant_id, session_id, OUT(error)));
}

praxo_status praxo_memory_new(int any_frame, praxo_memory **memory, praxo_error **error) {
    PRX_STATUS(error, prx_memory_new(any_frame, OUT(memory), OUT(error)));
}

praxo_status praxo_memory_put(praxo_memory *memory, const char *tenant_id, const char *session_id,
                              const char *record_json, praxo_text **stored_json, praxo_error **error) {
    PRX_STATUS(error, prx_memory_put(H(memory), tenant_id, session_id, record_json, OUT(stored_json), OUT(error)));
}

praxo_status praxo_memory_search(const praxo_memory *memory, const char *tenant_id, const char *session_id,
                                 const char *query, size_t query_length, int64_t limit, praxo_text **records_json,
                                 praxo_error **error) {
    PRX_STATUS(error, prx_memory_search(H(memory), tenant_id, session_id, query, query_length, limit, OUT(records_json),
                                        OUT(error)));
}

void praxo_memory_free(praxo_memory *memory) { PRX_VOID(prx_memory_free(H(memory))); }
