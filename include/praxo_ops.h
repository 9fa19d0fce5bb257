/* libpraxo: the operations of the PRAXO-CORE contract, on their own.     SPDX-License-Identifier: MIT
 *
 * The rules at the top of praxo.h hold here too. None of these functions needs an agent.
 *
 * Text in   that comes with a length need not end in NUL, and may hold NULs. With a length of 0 it may be NULL.
 * Text out  is a praxo_text, which the caller frees.
 * Threads   Every handle here may be shared between threads. A callback runs on the thread that made the call,
 *           with no lock held, and answers through its praxo_reply.
 */
#include "praxo.h" /* before the guard, so that the headers are read in one order whichever comes first */

#ifndef PRAXO_OPS_H
#define PRAXO_OPS_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct praxo_allowlist praxo_allowlist;
typedef struct praxo_call_limit praxo_call_limit;
typedef struct praxo_grants praxo_grants;
typedef struct praxo_memory praxo_memory;
typedef struct praxo_redactor praxo_redactor;
typedef struct praxo_schema praxo_schema;
typedef struct praxo_sink praxo_sink;

/* ---- JSON ----------------------------------------------------------------------------------------- */
/* Bad UTF-8, a lone surrogate and trailing data are JSON_INVALID; a text past a limit is JSON_CAPACITY. */

/* Succeed if the text is one JSON value. */
praxo_status praxo_json_check(const char *json, size_t length, praxo_error **error);
/* Remove the space between tokens. Numbers and strings keep their spelling. */
praxo_status praxo_json_compact(const char *json, size_t length, praxo_text **compact, praxo_error **error);
/* Whether two texts hold the same value: numbers compare as decimals, and the order of keys does not count. */
praxo_status praxo_json_equal(const char *a, size_t a_length, const char *b, size_t b_length, int *equal,
                              praxo_error **error);

/* ---- Tool calls in text --------------------------------------------------------------------------- */

/* The contract's single call, or the JSON null: {"id", "name", "input", "operation"?, "resource"?, "risk"?,
 * "reason"?, "idempotency_key"?}. Of several in the XML and dotted formats it is the last. */
praxo_status praxo_toolcall_parse(const char *content, size_t length, praxo_text **call_json, praxo_error **error);
/* Every call, in order, as an array of the same. */
praxo_status praxo_toolcall_parse_all(const char *content, size_t length, praxo_text **calls_json,
                                      praxo_error **error);
/* The text without the markup of calls, trimmed, with three or more newlines folded into two. */
praxo_status praxo_toolcall_strip(const char *content, size_t length, praxo_text **text, praxo_error **error);
/* Read a turn as a model with "textToolCalls" does, in the formats of open models too: {"calls": [{"id", "name",
 * "arguments"}], "text"}. `tools_json` is an array of tool specs, or NULL; it says which untagged calls count, and
 * how to type their values. */
praxo_status praxo_toolcall_extract(const char *content, size_t length, const char *tools_json,
                                    praxo_text **extracted_json, praxo_error **error);

/* ---- Schemas and structured output ---------------------------------------------------------------- */

/* Compile a JSON Schema. `dialect` is "standard" (or NULL), or "contract" for the contract's subset.
 * `limits_json` is like the "limits" of a configuration, or NULL. The caller frees the schema. */
praxo_status praxo_schema_new(const char *schema_json, const char *dialect, const char *limits_json,
                              praxo_schema **schema, praxo_error **error);
/* How a value breaks the schema: an array of {"path", "message"}, which is [] for a valid one. The call fails only
 * when there is no verdict: the text is no JSON, or is past a limit. */
praxo_status praxo_schema_validate(const praxo_schema *schema, const char *json, size_t length,
                                   praxo_text **errors_json, praxo_error **error);
void praxo_schema_free(praxo_schema *schema);

/* The JSON in a model's answer, among code fences or prose. An answer without any is JSON_INVALID, and JSON past a
 * limit is JSON_CAPACITY. */
praxo_status praxo_structured_extract(const char *text, size_t length, praxo_text **json, praxo_error **error);
/* The answer, as given or as `fn` repaired it, whose JSON satisfies the schema. `fn` may be NULL, is called up to
 * `max_repairs` times, and finds NULL in `repair->run`. An empty repair, a failed one, or none left, is
 * AGENT_STRUCTURED_OUTPUT. */
praxo_status praxo_structured_apply(const praxo_schema *schema, const char *text, size_t length, int64_t max_repairs,
                                    praxo_repair_fn fn, void *user, praxo_text **valid, praxo_error **error);

/* ---- Context -------------------------------------------------------------------------------------- */
/* `messages_json` is an array of wire messages. */

/* The contract's estimate, in tokens. */
praxo_status praxo_context_estimate(const char *messages_json, int64_t *tokens, praxo_error **error);
/* The system messages, a marker and the most recent others, within `max_tokens` if that is positive.
 * `keep_recent` is 4 unless positive. What cannot be made to fit is AGENT_CONTEXT_BUDGET. */
praxo_status praxo_context_compact(const char *messages_json, int64_t max_tokens, int64_t keep_recent,
                                   praxo_text **compacted_json, praxo_error **error);

/* ---- Redaction ------------------------------------------------------------------------------------ */

/* `patterns_json` is an array of {"name", "pattern"} in RE2's syntax, or NULL. If `built_in` is not 0, an agent's
 * built-in rules follow them; {"dialect": "contract", "patterns": [...]} gives the contract's four instead.
 * The caller frees the redactor. */
praxo_status praxo_redactor_new(int built_in, const char *patterns_json, praxo_redactor **redactor,
                                praxo_error **error);
void praxo_redactor_free(praxo_redactor *redactor);
/* Replace each match with [REDACTED:rule]. A NULL redactor has an agent's built-in rules. */
praxo_status praxo_redact_text(const praxo_redactor *redactor, const char *text, size_t length,
                               praxo_text **redacted, praxo_error **error);
/* The same in the strings and keys of a JSON text, at any depth, and in card numbers held as numbers. */
praxo_status praxo_redact_json(const praxo_redactor *redactor, const char *json, size_t length,
                               praxo_text **redacted_json, praxo_error **error);

/* ---- Sinks ---------------------------------------------------------------------------------------- */
/* The caller frees each sink. A filter and a multi keep working after the sinks that they hold are freed. */

/* Takes a wire event, which is valid until it returns. It needs no answer; a failure is SINK_ERROR. */
typedef praxo_status (*praxo_emit_fn)(void *user, const char *event_json, praxo_reply *reply);

/* Keeps every event. */
praxo_status praxo_sink_new_recording(praxo_sink **sink, praxo_error **error);
/* Forwards the types that `types_json` lists. NULL forwards all, and [] none. */
praxo_status praxo_sink_new_filter(praxo_sink *target, const char *types_json, praxo_sink **sink, praxo_error **error);
/* Gives each event to `count` sinks, in order, and stops at the first that fails. */
praxo_status praxo_sink_new_multi(praxo_sink *const *sinks, size_t count, praxo_sink **sink, praxo_error **error);
/* Calls `fn`. `user` stays the caller's, and must be valid whenever an event can reach the sink. */
praxo_status praxo_sink_new_callback(praxo_emit_fn fn, void *user, praxo_sink **sink, praxo_error **error);
/* `event_json` is {"type", "sessionId"?, "runId"?, "data"?, "at"?}; a missing time is now. */
praxo_status praxo_sink_emit(praxo_sink *sink, const char *event_json, praxo_error **error);
/* A recording sink's events so far, as an array. Any other sink is INVALID_ARGUMENT. */
praxo_status praxo_sink_events(const praxo_sink *sink, praxo_text **events_json, praxo_error **error);
void praxo_sink_free(praxo_sink *sink);
/* A praxo_sink_fn whose user data is a praxo_sink, which must outlive the agent's runs:
 *     praxo_agent_add_sink(agent, NULL, praxo_sink_receive, sink, NULL, &error) */
praxo_status praxo_sink_receive(void *sink, const praxo_event *event, praxo_reply *reply);

/* ---- Memory --------------------------------------------------------------------------------------- */
/* Records are kept by tenant and session; a NULL tenant is "". praxo_store.h gives the memory of a store or of an
 * agent as the same kind of handle. */

/* An empty memory in this process. If `any_frame` is not 0 a frame may be any text, as in the C Core; otherwise it
 * is one of the contract's seven. The caller frees the memory. */
praxo_status praxo_memory_new(int any_frame, praxo_memory **memory, praxo_error **error);
/* `record_json` is {"content", "id"?, "frame"?, "metadata"?, "createdAt"?}. A missing id or time is generated.
 * `stored_json` may be NULL; otherwise it receives the whole record. */
praxo_status praxo_memory_put(praxo_memory *memory, const char *tenant_id, const char *session_id,
                              const char *record_json, praxo_text **stored_json, praxo_error **error);
/* An array of the records whose content holds the query, under Unicode case folding: the newest first, and at
 * most `limit` if that is positive. */
praxo_status praxo_memory_search(const praxo_memory *memory, const char *tenant_id, const char *session_id,
                                 const char *query, size_t query_length, int64_t limit, praxo_text **records_json,
                                 praxo_error **error);
void praxo_memory_free(praxo_memory *memory);

/* ---- Checkpoints ---------------------------------------------------------------------------------- */

/* An allowlist of no types. The caller frees it. */
praxo_status praxo_allowlist_new(praxo_allowlist **allowlist, praxo_error **error);
/* An empty type is CHECKPOINT_ERROR. */
praxo_status praxo_allowlist_register(praxo_allowlist *allowlist, const char *type, praxo_error **error);
void praxo_allowlist_free(praxo_allowlist *allowlist);
/* Wrap a value in the envelope {"type", "data"}, and take it out again. A type that is not registered is
 * CHECKPOINT_TYPE_NOT_ALLOWED, and a bad value or envelope CHECKPOINT_ERROR. `type` may be NULL in unmarshal. */
praxo_status praxo_checkpoint_marshal(const praxo_allowlist *allowlist, const char *type, const char *value_json,
                                      praxo_text **envelope_json, praxo_error **error);
praxo_status praxo_checkpoint_unmarshal(const praxo_allowlist *allowlist, const char *envelope_json,
                                        praxo_text **type, praxo_text **value_json, praxo_error **error);

/* ---- Path grants ---------------------------------------------------------------------------------- */
/* An access or a need is "read", "write" or "readwrite". Any other word, or an empty path, is POLICY_ERROR. */

typedef enum praxo_path_mode {
    PRAXO_PATHS_RESOLVED = 0, /* symbolic links are followed; a relative path starts at the working directory */
    PRAXO_PATHS_TEXT_ONLY = 1 /* as other Cores compare: a symbolic link escapes it */
} praxo_path_mode;

/* `grants_json` is an array of {"root", "access"}. The roots are resolved now. The caller frees the grants. */
praxo_status praxo_grants_new(const char *grants_json, praxo_path_mode mode, praxo_grants **grants,
                              praxo_error **error);
/* Whether one grant holds `path`, which need not exist, and covers the need. `reason` may be NULL; otherwise it
 * receives "allowed", "insufficient grant", "outside roots" or "no allowed roots". */
praxo_status praxo_grants_check(const praxo_grants *grants, const char *path, const char *need, int *allowed,
                                praxo_text **reason, praxo_error **error);
void praxo_grants_free(praxo_grants *grants);
/* Tidy a path as text: backslashes become slashes, a drive prefix stays, and . and .. are folded. */
praxo_status praxo_path_normalize(const char *path, praxo_text **normalized, praxo_error **error);

/* ---- Call limits, selection and fallback ---------------------------------------------------------- */

/* Counts model calls and tool calls apart. A limit that is not positive is none. The caller frees it. */
praxo_status praxo_call_limit_new(int64_t model_limit, int64_t tool_limit, praxo_call_limit **limit,
                                  praxo_error **error);
/* Count one call, or fail with AGENT_MODEL_CALL_LIMIT or AGENT_TOOL_CALL_LIMIT. A refused call is not counted. */
praxo_status praxo_call_limit_model(praxo_call_limit *limit, praxo_error **error);
praxo_status praxo_call_limit_tool(praxo_call_limit *limit, praxo_error **error);
/* The calls counted so far. Either output may be NULL. */
praxo_status praxo_call_limit_used(const praxo_call_limit *limit, int64_t *models, int64_t *tools,
                                   praxo_error **error);
void praxo_call_limit_free(praxo_call_limit *limit);

/* `selection_json` is an array of names. NULL permits every tool, and [] none. */

/* The items of `tools_json`, each a name or a tool spec, that the selection advertises. */
praxo_status praxo_selection_filter(const char *selection_json, const char *tools_json, praxo_text **advertised_json,
                                    praxo_error **error);
/* Fail with AGENT_TOOL_NOT_SELECTED unless the selection permits the tool. */
praxo_status praxo_selection_check(const char *selection_json, const char *name, praxo_error **error);

/* Tries the candidate with this index, from 0. It answers with text or JSON, or fails. */
typedef praxo_status (*praxo_attempt_fn)(void *user, size_t index, praxo_reply *reply);

/* Try `count` candidates in order, and give the first answer. If all fail, the error is the first one's, as
 * MODEL_ERROR. */
praxo_status praxo_fallback(size_t count, praxo_attempt_fn fn, void *user, praxo_text **answer, praxo_error **error);

/* ---- Plugin manifests and stream kinds ------------------------------------------------------------ */

/* Validate a manifest; nothing is executed. `trust` is "unsigned" (or NULL) or "signed". A fault in it is
 * PLUGIN_INVALID_MANIFEST. `manifest_json` may be NULL; otherwise it receives the manifest as it was read. */
praxo_status praxo_plugin_validate(const char *text, size_t length, const char *trust, praxo_text **manifest_json,
                                   praxo_error **error);

/* The kinds of stream part, in the contract's order, as an array. */
praxo_status praxo_stream_kinds(praxo_text **kinds_json, praxo_error **error);

#ifdef __cplusplus
}
#endif

#endif /* PRAXO_OPS_H */
