/* The interface of the PRAXO-CORE C Core, version 0.2.0, on libpraxo.      SPDX-License-Identifier: MIT
 *
 * It is here so that programs written for that Core build unchanged: link with -lpraxo_core. New programs
 * use praxo.h, and docs/migration.md shows the way from one to the other.
 *
 * Codes     A function that gives a code gives NULL for success, and otherwise a static string.
 * Memory    Results live in the arena, and inputs are copied. Running out of memory is the code "INTERNAL",
 *           or NULL, false or 0. An output pointer may be NULL.
 * Fork      In a child forked after loading, what needs the library's threads fails: with the code "FORKED",
 *           or with NULL, false or 0.
 */
#ifndef PRAXO_CORE_H
#define PRAXO_CORE_H

#include "praxo.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Memory --------------------------------------------------------------------------------------- */

typedef struct PxMemoryRecord {
    const char *session;
    const char *id;
    const char *frame;
    const char *content;
    const char *created_at;
} PxMemoryRecord;

typedef struct PxMemoryStore {
    PxMemoryRecord *records;
    size_t len;
    int sequence; /* how many records were put */
} PxMemoryStore;

void px_memory_init(PxMemoryStore *store);
/* A NULL or empty id or time is generated. `frame` and `created_at` are any text. */
bool px_memory_put(PxArena *arena, PxMemoryStore *store, const char *session, const char *id, const char *frame,
                   const char *content, const char *created_at, PxMemoryRecord *out);
/* The session's records that hold `query` in any case, newest first; at most `limit` if that is positive. */
size_t px_memory_search(PxArena *arena, const PxMemoryStore *store, const char *session, const char *query, int limit,
                        PxMemoryRecord **out);

/* ---- Sinks ---------------------------------------------------------------------------------------- */

typedef struct PxEvent {
    const char *kind;
    const char *session_id;
    const char *run_id;
    PxValue *data;
} PxEvent;

typedef struct PxSink PxSink;

/* A sink that records kinds in `arena`, which must not move. */
PxSink *px_sink_new(PxArena *arena);
PxSink *px_sink_multi(PxArena *arena, PxSink **sinks, size_t count);
/* NULL `kinds` forwards all events, and an empty list none. */
PxSink *px_sink_filter(PxArena *arena, PxSink *target, const char **kinds, size_t count);
void px_sink_emit(PxSink *sink, const PxEvent *event);
/* The kinds recorded so far. A filter's are its target's, and a multi has none. */
size_t px_sink_kinds(const PxSink *sink, const char ***out);
/* The sinks of a multi. */
size_t px_sink_child_count(const PxSink *sink);
const PxSink *px_sink_child(const PxSink *sink, size_t index);

/* ---- Checkpoints ---------------------------------------------------------------------------------- */

typedef struct PxAllowlist {
    const char **kinds;
    size_t len;
} PxAllowlist;

void px_checkpoint_init(PxAllowlist *allowlist);
/* False for an empty kind. */
bool px_checkpoint_register(PxArena *arena, PxAllowlist *allowlist, const char *kind);
/* Wrap a value in {"type", "data"}, and unwrap it. The codes are CHECKPOINT_TYPE_NOT_ALLOWED and CHECKPOINT_ERROR. */
const char *px_checkpoint_marshal(PxArena *arena, const PxAllowlist *allowlist, const char *kind, PxValue *value,
                                  char **out);
const char *px_checkpoint_unmarshal(PxArena *arena, const PxAllowlist *allowlist, const char *data, PxValue **out);

/* ---- Path grants ---------------------------------------------------------------------------------- */
/* These compare text only, so a symbolic link escapes them. The path functions of praxo_ops.h follow links. */

typedef struct PxPathGrant {
    const char *root;
    const char *access; /* "read", "write" or "readwrite" */
} PxPathGrant;

typedef struct PxPathChecker {
    PxPathGrant *grants;
    size_t len;
} PxPathChecker;

typedef struct PxDecision {
    bool allowed;
    const char *reason; /* "allowed", "insufficient grant", "outside roots" or "no allowed roots" */
} PxDecision;

/* Backslashes become slashes, a drive prefix stays, and . and .. are folded. An empty path is POLICY_ERROR. */
const char *px_normalize_path(PxArena *arena, const char *path, char **out);
/* False, with POLICY_ERROR and a checker that denies all, for an empty root or an unknown access. */
bool px_path_checker(PxArena *arena, const PxPathGrant *grants, size_t count, PxPathChecker *out, const char **code);
/* Whether the check could be made. If not, the decision is a denial whose reason is the code. */
bool px_path_check(PxArena *arena, const PxPathChecker *checker, const char *target, const char *need, PxDecision *out,
                   const char **code);
bool px_path_allowed(PxArena *arena, const PxPathChecker *checker, const char *target, const char *need);

/* ---- Context -------------------------------------------------------------------------------------- */

typedef struct PxContextMessage {
    const char *role;
    const char *content;
} PxContextMessage;

typedef struct PxContextBudget {
    int max_tokens;  /* no bound unless positive */
    int keep_recent; /* 4 unless positive */
} PxContextBudget;

int px_estimate_tokens(const PxContextMessage *messages, size_t count);
/* False when the messages cannot be made to fit. */
bool px_compact_context(PxArena *arena, const PxContextBudget *budget, const PxContextMessage *messages, size_t count,
                        PxContextMessage **out, size_t *out_count);
/* {"role", "content"} */
PxValue *px_message_wire(PxArena *arena, const PxContextMessage *message);

/* ---- Middleware ----------------------------------------------------------------------------------- */

/* Replace email addresses and social security, card and phone numbers with [REDACTED:<rule>]. */
char *px_pii_redact(PxArena *arena, const char *text);
/* The same in a copy of `value`: in its strings, its keys, and the numbers that are card numbers. */
PxValue *px_redact_value(PxArena *arena, PxValue *value);

/* Gives a new text in place of one that broke the schema. NULL or "" gives up. */
typedef char *(*PxRepairer)(PxArena *arena, const char *text, void *ctx);

typedef struct PxStructuredOutput {
    PxValue *schema; /* in the contract's dialect; NULL accepts any JSON */
    int max_repairs;
    PxRepairer repairer;
    void *ctx;
} PxStructuredOutput;

/* The value that starts at the first { or [, or NULL. Text may follow it. */
PxValue *px_extract_json(PxArena *arena, const char *text);
/* The text, as given or as repaired, if it holds JSON that satisfies the schema; else NULL. */
char *px_apply_structured(PxArena *arena, const PxStructuredOutput *config, const char *text);

typedef struct PxCallLimit {
    int model_limit; /* no limit unless positive */
    int tool_limit;
    int models; /* the calls so far */
    int tools;
} PxCallLimit;

void px_call_limit_init(PxCallLimit *limit, int model_limit, int tool_limit);
/* Count one call, or refuse it with AGENT_MODEL_CALL_LIMIT or AGENT_TOOL_CALL_LIMIT. Threads may share a limit. */
const char *px_call_limit_model(PxCallLimit *limit);
const char *px_call_limit_tool(PxCallLimit *limit);

/* The kinds of stream part, in the contract's order. Static. */
size_t px_stream_kinds(const char ***out);

const char *px_fallback(const char *primary, const char *fallback, bool primary_failed);

/* A NULL selection permits every tool, and an empty one none. The code is AGENT_TOOL_NOT_SELECTED. */
size_t px_select_tools(PxArena *arena, const char **selection, size_t selection_count, const char **tools,
                       size_t tool_count, const char ***out);
const char *px_check_tool_selected(const char **selection, size_t count, const char *name);

/* ---- The loop ------------------------------------------------------------------------------------- */

/* The callbacks run on the calling thread, and may call the library. */
typedef struct PxAgentOptions {
    /* Gets the wire messages, and NULL for `tools`. Gives {"content"?, "toolCalls"?, "inputTokens"?,
     * "outputTokens"?}. NULL, no object, or a call without "id", "name" or "arguments" is MODEL_ERROR. */
    PxValue *(*generate)(PxArena *arena, PxValue *messages, PxValue *tools, void *ctx);
    /* Gets every call; giving NULL is giving null. Without it, a call's result is its arguments. */
    PxValue *(*invoke)(PxArena *arena, const char *name, PxValue *arguments, void *ctx);
    void (*emit)(const char *kind, void *ctx); /* may be NULL */
    void *ctx;
    int max_steps;   /* 8 unless positive */
    long max_tokens; /* no limit unless positive */
} PxAgentOptions;

typedef struct PxAgentResult {
    const char *output; /* "" after a failure */
    int steps;
    long input_tokens;
    long output_tokens;
} PxAgentResult;

/* Run to the end. `session_messages` is an array of wire messages, which stays as it is, or NULL.
 * No options, no `generate` or a malformed session is AGENT_INVALID_OPTIONS, with no event. */
const char *px_agent_run(PxArena *arena, const PxAgentOptions *options, PxValue *session_messages, const char *prompt,
                         PxAgentResult *result);

#ifdef __cplusplus
}
#endif

#endif /* PRAXO_CORE_H */
