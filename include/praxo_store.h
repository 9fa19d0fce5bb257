/* libpraxo: stored runs, sessions and memory.                            SPDX-License-Identifier: MIT
 *
 * The rules at the top of praxo.h hold here too. This is the operator's side of a store: nothing here calls a model
 * or a tool. To go on with a run, see praxo_agent_resume.
 *
 * Tenants   A call with a `tenant_id` sees that tenant alone. NULL is "", the tenant of a session that names none.
 * Text out  is a praxo_text, which the caller frees. Times are RFC 3339, in UTC.
 * Threads   A store may be shared between threads. Every call here may wait for the database.
 */
#include "praxo.h" /* before the guard, so that the headers are read in one order whichever comes first */

#ifndef PRAXO_STORE_H
#define PRAXO_STORE_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct praxo_store praxo_store;

/* ---- Opening -------------------------------------------------------------------------------------- */

typedef enum praxo_open_mode {
    PRAXO_OPEN_OR_CREATE = 0,
    PRAXO_OPEN_EXISTING = 1 /* a mistyped path is an error, not a new and empty store */
} praxo_open_mode;

/* `store` is a URL ("sqlite:PATH" or "postgres://..."), or the JSON of a configuration's "store" key. The caller
 * frees the store. */
praxo_status praxo_store_open(const char *store, praxo_open_mode mode, praxo_store **opened, praxo_error **error);
/* An agent's store, as a new handle that the caller frees. Until then the agent does not end, even if it is freed.
 * An agent without a store is AGENT_INVALID_OPTIONS. */
praxo_status praxo_agent_store(praxo_agent *agent, praxo_store **store, praxo_error **error);
/* The store closes once its calls in flight have returned and its praxo_memory handles are freed. */
void praxo_store_free(praxo_store *store);

/* The memory that a store holds, and the one that an agent's runs use, in its store or in this process. Each is a
 * new handle for praxo_memory_put and praxo_memory_search, which keeps the store or the agent open until the caller
 * frees it. An agent without "memory" is AGENT_INVALID_OPTIONS. */
praxo_status praxo_store_memory(praxo_store *store, praxo_memory **memory, praxo_error **error);
praxo_status praxo_agent_memory(praxo_agent *agent, praxo_memory **memory, praxo_error **error);

/* ---- Runs ----------------------------------------------------------------------------------------- */
/* A run is {"runId", "sessionId", "status", "owned", "expired", "pending"?, "createdAt", "updatedAt", "expiresAt"?,
 * "tenantId"?, "agent"?}. Its status is running, paused, completed or failed; one that is running and not owned was
 * submitted or drained, or has crashed.
 * An unknown id is RUN_NOT_FOUND. Changing a run is RUN_BUSY while its owner lives. */

/* An array of runs, the newest first. `filter_json` is {"sessionId"?, "status"?, "limit"?, "offset"?}, or NULL. */
praxo_status praxo_store_runs(praxo_store *store, const char *tenant_id, const char *filter_json,
                              praxo_text **runs_json, praxo_error **error);
praxo_status praxo_store_run(praxo_store *store, const char *tenant_id, const char *run_id, praxo_text **run_json,
                             praxo_error **error);
/* The conversation as far as a run has taken it, as an array: the messages that it began with, and its own so far. The
 * session gains the run's messages only when the run ends. A message that a hook has yet to pass is left out. */
praxo_status praxo_store_messages(praxo_store *store, const char *tenant_id, const char *run_id,
                                  praxo_text **messages_json, praxo_error **error);
/* The calls that await a decision in the paused runs that have not expired: an array of what praxo_result_pending
 * lists, each with its "runId" and "sessionId". */
praxo_status praxo_store_pending(praxo_store *store, const char *tenant_id, praxo_text **pending_json,
                                 praxo_error **error);
/* Record decisions, as praxo_agent_resume takes them, and run nothing: a later resume acts on them.
 * `pending_json` may be NULL; otherwise it receives the run's calls that are still undecided. */
praxo_status praxo_store_decide(praxo_store *store, const char *tenant_id, const char *run_id,
                                const char *decisions_json, praxo_text **pending_json, praxo_error **error);
/* End a submitted, paused or ownerless run with RUN_ABANDONED, which frees its session. `reason` may be NULL. */
praxo_status praxo_store_abandon(praxo_store *store, const char *tenant_id, const char *run_id, const char *reason,
                                 praxo_error **error);
/* The run's journal, as JSON Lines. */
praxo_status praxo_store_journal(praxo_store *store, const char *tenant_id, const char *run_id, praxo_text **lines,
                                 praxo_error **error);
/* Check the journal's hash chain, or fail with JOURNAL_CORRUPT. With the `head` that the run's result carried, which
 * may be NULL, it also finds a cut tail. `report_json` may be NULL; otherwise it receives {"records", "head"}. */
praxo_status praxo_store_verify(praxo_store *store, const char *tenant_id, const char *run_id, const char *head,
                                praxo_text **report_json, praxo_error **error);
/* Remove the run and its journal. Its messages stay in its session. */
praxo_status praxo_store_delete_run(praxo_store *store, const char *tenant_id, const char *run_id,
                                    praxo_error **error);

/* ---- Sessions ------------------------------------------------------------------------------------- */
/* An unknown id is SESSION_NOT_FOUND, and a new one that is taken SESSION_CONFLICT. */

/* An array of {"id", "tenantId", "workspaceId", "messageCount", "createdAt", "updatedAt"}, the last changed first.
 * `page_json` is {"limit"?, "offset"?}, or NULL. */
praxo_status praxo_store_sessions(praxo_store *store, const char *tenant_id, const char *page_json,
                                  praxo_text **sessions_json, praxo_error **error);
/* Load a session, which the caller frees. praxo_session_json exports it. */
praxo_status praxo_store_session(praxo_store *store, const char *tenant_id, const char *session_id,
                                 praxo_session **session, praxo_error **error);
/* Store a session under its own id and tenant. */
praxo_status praxo_store_import_session(praxo_store *store, const praxo_session *session, praxo_error **error);
/* Store the first `turns` turns of a session (all, if negative) under `new_id` (a random one, if NULL). A turn is a
 * user's message and all that answers it. The caller frees the fork. */
praxo_status praxo_store_fork_session(praxo_store *store, const char *tenant_id, const char *session_id,
                                      int64_t turns, const char *new_id, praxo_session **forked, praxo_error **error);
/* Remove a session with its runs, their journals and its memory. It is SESSION_BUSY while a run's owner lives. */
praxo_status praxo_store_delete_session(praxo_store *store, const char *tenant_id, const char *session_id,
                                        praxo_error **error);

/* ---- Upkeep --------------------------------------------------------------------------------------- */

/* A sorted array of the tenants that have a session or memory. */
praxo_status praxo_store_tenants(praxo_store *store, praxo_text **tenants_json, praxo_error **error);
/* What the stored runs' model calls have used since a time (ever, if NULL): an array of {"key", "calls", "usage"}.
 * `by` is "model" (also if NULL), "day" (in UTC) or "session". */
praxo_status praxo_store_usage(praxo_store *store, const char *tenant_id, const char *by, const char *since,
                               praxo_text **rows_json, praxo_error **error);
/* Delete the runs that finished before a time, and the sessions that have no run left and have not changed since.
 * `report_json` may be NULL; otherwise it receives the counts {"runs", "sessions"}. */
praxo_status praxo_store_prune(praxo_store *store, const char *tenant_id, const char *before,
                               praxo_text **report_json, praxo_error **error);
/* Copy all of a SQLite store to a new file, while it is in use. PostgreSQL has pg_dump for that. */
praxo_status praxo_store_backup(praxo_store *store, const char *path, praxo_error **error);

#ifdef __cplusplus
}
#endif

#endif /* PRAXO_STORE_H */
