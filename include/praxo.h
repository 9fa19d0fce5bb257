/* libpraxo: a governed LLM agent loop.                                   SPDX-License-Identifier: MIT
 *
 * This header is the manual of the C interface: C99 or C++17, on 64-bit targets. Link with -lpraxo
 * (pkg-config: praxo). It includes praxo_ops.h (the contract's operations on their own), praxo_store.h
 * (stored runs and sessions) and praxo_value.h (the C Core's arena and JSON values). docs/c.md is a tour with
 * whole programs, and docs/glossary.md explains the terms.
 *
 * Errors    A call that can fail gives a praxo_status; PRAXO_OK is 0. A failed call writes no output but
 *           its error, and the result of a run that had started. `error` may always be NULL; otherwise
 *           the caller frees what it receives there.
 * Handles   Each has one owner and one free function. A NULL, freed or wrong-type handle is an error
 *           (a getter gives NULL or 0), and freeing one is harmless. Handles may be freed in any order,
 *           during a run, and from a callback.
 * Text in   is UTF-8, ends in NUL and is copied before the call returns. A name ending in _json is JSON
 *           text, which is also the way to pass a NUL.
 * JSON      is described by its keys, as in {"id", "name"?}, where ? marks one that may be missing. A "wire"
 *           message, request, response or event is JSON in the shape that spec/wire.schema.json gives it.
 * Text out  is UTF-8, ends in NUL and lives as long as the handle or task that gave it. A `length` output
 *           may be NULL.
 * Structs   are filled by the library, are read-only, and grow only at the end. No string in them is NULL.
 * Threads   Any function may be called from any thread. Agents and sessions may be shared. A callback runs
 *           on the thread that called praxo_agent_run, praxo_run_wait or praxo_run_perform, with no lock
 *           held: it may call the library, and start other runs. Only parallel tools and a queue's wake-up
 *           run on other threads. A callback must return: no longjmp, no C++ exception.
 * Process   The library starts threads when it is loaded, and cannot be unloaded. It never prints or exits.
 *           In a child forked after loading, every call fails with PRAXO_FORKED. Install signal handlers
 *           with SA_ONSTACK, and leave SIGURG and SIGPIPE as you find them after loading (or ignored).
 *           An agent reads the environment once, in praxo_agent_new.
 */
#ifndef PRAXO_H
#define PRAXO_H

#include <inttypes.h>
#include <stddef.h>
#include <stdint.h>

#define PRAXO_VERSION "1.1.0"      /* of libpraxo */
#define PRAXO_SPEC_VERSION "0.2.0" /* of the PRAXO-CORE contract */

#if defined(__GNUC__) && !defined(_WIN32)
#define PRAXO_PRINTF(format, first) __attribute__((__format__(__printf__, format, first)))
#else
#define PRAXO_PRINTF(format, first)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status, errors and text ---------------------------------------------------------------------- */

typedef enum praxo_status {
    PRAXO_OK = 0,
    PRAXO_FAILED = 1,           /* the error's code says why */
    PRAXO_PAUSED = 2,           /* the run waits in the store for decisions: see praxo_result_pending */
    PRAXO_INVALID_ARGUMENT = 3, /* NULL, bad UTF-8, bad JSON, bad options, or a reply that nobody awaits */
    PRAXO_INVALID_HANDLE = 4,
    PRAXO_NOT_FOUND = 5,  /* praxo_json_*: nothing is at the pointer */
    PRAXO_WRONG_TYPE = 6, /* praxo_json_*: something else is there, or it is out of range */
    PRAXO_FORKED = 7
} praxo_status;

typedef struct praxo_agent praxo_agent;
typedef struct praxo_error praxo_error;
typedef struct praxo_file praxo_file;
typedef struct praxo_queue praxo_queue;
typedef struct praxo_reply praxo_reply;
typedef struct praxo_result praxo_result;
typedef struct praxo_run praxo_run;
typedef struct praxo_session praxo_session;
typedef struct praxo_text praxo_text;

/* The PRAXO_VERSION of the loaded library. Static. */
const char *praxo_version(void);

/* How many handles are alive in the process: for a test that looks for leaks. */
size_t praxo_handle_count(void);

/* A stable code, such as "AGENT_POLICY_DENIED", and a message for people. Both belong to the error.
 * These two never give NULL: for a bad handle they describe that. */
const char *praxo_error_code(const praxo_error *error);
const char *praxo_error_message(const praxo_error *error);
/* The id of the stored run that the error is about, or "". After SESSION_BUSY that is the run in the way, and after
 * AGENT_DRAINED the run to resume. praxo_error_pending gives that run's pending calls, as praxo_result_pending does.
 * Both belong to the error. */
const char *praxo_error_run_id(const praxo_error *error);
const char *praxo_error_pending(const praxo_error *error, size_t *length);
void praxo_error_free(praxo_error *error);

/* A text that a function made for the caller, who frees it. The data belongs to the text. */
const char *praxo_text_data(const praxo_text *text, size_t *length);
void praxo_text_free(praxo_text *text);

/* ---- JSON for tool authors ------------------------------------------------------------------------ */

/* Read one value of `json` by JSON Pointer: "/a", "/items/0/name", or "" for the whole.
 * An integer may be written 2, 2.0 or 2e0; one beyond int64_t is PRAXO_WRONG_TYPE. No locale is used.
 * praxo_json_string gives a string decoded, praxo_json_raw any value as JSON; the caller frees both.
 * praxo_json_length counts the items of an array or the members of an object. */
praxo_status praxo_json_int(const char *json, const char *pointer, int64_t *value);
praxo_status praxo_json_double(const char *json, const char *pointer, double *value);
praxo_status praxo_json_bool(const char *json, const char *pointer, int *value);
praxo_status praxo_json_string(const char *json, const char *pointer, praxo_text **value);
praxo_status praxo_json_raw(const char *json, const char *pointer, praxo_text **value);
praxo_status praxo_json_length(const char *json, const char *pointer, size_t *value);

/* Each getter reads all of `json`, so go through a long array with this one. It gives the items as JSON, one after
 * another and each with a NUL; an empty string ends them. The caller frees the text.
 *     for (const char *item = praxo_text_data(items, NULL); *item; item += strlen(item) + 1) */
praxo_status praxo_json_items(const char *json, const char *pointer, praxo_text **items);

/* Write `length` bytes of UTF-8 as a JSON string, with its quotes. The caller frees it. */
praxo_status praxo_json_quote(const char *text, size_t length, praxo_text **quoted);

/* ---- Files: images, PDFs, text and audio (docs/files.md) ------------------------------------------ */

/* Make a file from a copy of `length` bytes. Its type is recognized from the bytes, and `media_type` is used only if
 * that fails. A model may be shown `name`, without its folders. Both may be NULL. The caller frees the file. */
praxo_status praxo_file_new(const void *data, size_t length, const char *name, const char *media_type,
                            praxo_file **file, praxo_error **error);
/* The id to put in a run's options, as {"files": ["ID"]}. It needs no JSON escapes, and belongs to the file. */
const char *praxo_file_id(const praxo_file *file);
/* You may free a file as soon as its run has started, or it has been added to a tool's result. */
void praxo_file_free(praxo_file *file);

/* ---- Sessions: immutable conversations ------------------------------------------------------------ */

/* Make a session from {"id", "tenantId", "workspaceId", "messages"}, each optional; NULL is {}.
 * A tool call without a result is given an error result. The caller frees the session. */
praxo_status praxo_session_new(const char *session_json, praxo_session **session, praxo_error **error);
/* Its id, and its JSON as praxo_session_new takes it. Both belong to the session. */
const char *praxo_session_id(const praxo_session *session);
const char *praxo_session_json(const praxo_session *session, size_t *length);
/* Its labels (docs/labels.md), as a sorted JSON array that belongs to the session. */
const char *praxo_session_labels(const praxo_session *session, size_t *length);
void praxo_session_free(praxo_session *session);

/* ---- Results -------------------------------------------------------------------------------------- */

/* Every run that started has a result, also when it failed or paused. Texts belong to the result.
 * The output of a cancelled run is the text that had arrived. */
const char *praxo_result_output(const praxo_result *result, size_t *length);
const char *praxo_result_run_id(const praxo_result *result);
int64_t praxo_result_steps(const praxo_result *result);
int64_t praxo_result_input_tokens(const praxo_result *result);
int64_t praxo_result_output_tokens(const praxo_result *result);
/* The exact cost as decimal text, such as "0.0125", or NULL if a model that answered has no price. */
const char *praxo_result_cost(const praxo_result *result);
/* "provider:name" of the model that gave the last turn, or "". A callback's provider is "callback". */
const char *praxo_result_model(const praxo_result *result);
/* The session's labels after the run, as a sorted JSON array. */
const char *praxo_result_labels(const praxo_result *result, size_t *length);
/* What a paused run waits for, else []: a JSON array of {"id", "kind", "name", "arguments", "rule"?, "reason"?}.
 * The kind is "approval", or "outcome_unknown" for a call that a crash cut off. */
const char *praxo_result_pending(const praxo_result *result, size_t *length);
/* The whole result: {"runId", "output", "steps", "usage", "status", "sessionId", "finishReason"?,
 * "pending"?, "head"?, "model"?, "labels"?, "unanswered"?, "error"?}. A finishReason of "length" means that the token
 * limit cut the answer. The head is the last hash of a stored journal. */
const char *praxo_result_json(const praxo_result *result, size_t *length);
/* The conversation after the run, as a new handle that the caller frees. */
praxo_status praxo_result_session(const praxo_result *result, praxo_session **session, praxo_error **error);
void praxo_result_free(praxo_result *result);

/* ---- What a host is asked ------------------------------------------------------------------------- */
/* These structs are valid until the callback returns or the task is answered. `run` is borrowed: a callback
 * may pass it to praxo_run_cancel. `run_id` is a subagent's own when the task is a subagent's. */

typedef struct praxo_message_call {
    const char *id;
    const char *name;
    const char *arguments; /* a JSON object */
    size_t arguments_length;
} praxo_message_call;

typedef struct praxo_message {
    const char *role;
    const char *content; /* a tool's result is JSON text */
    size_t content_length;
    const char *tool_id;
    size_t block_count; /* its content blocks are in praxo_request_json */
    int is_error;
    size_t call_count; /* the tool calls of a model's turn */
    const praxo_message_call *const *calls;
} praxo_message;

/* For a model. Answer with text, or with JSON: a wire response {"message", "usage"?, "finishReason"?}, or the
 * short form {"content"?, "toolCalls"?, "inputTokens"?, "outputTokens"?}. A call is {"id"?, "name",
 * "arguments"?}, its arguments an object or a string that holds one. */
typedef struct praxo_request {
    praxo_run *run;
    uint64_t task_id;
    const char *run_id;
    int64_t step;         /* from 1 */
    size_t message_count; /* in the whole request, the system prompt included */
    size_t tool_count;
    size_t kept_count; /* leading messages that are the same as in this run_id's previous request to this model */
    size_t new_count;  /* the last messages: the prompt, or the results of the model's last turn */
    const praxo_message *const *new_messages;
} praxo_request;

/* The wire request as JSON, without its first `skip` messages. It is built when asked for, and lives as long
 * as the request. */
const char *praxo_request_json(const praxo_request *request, size_t skip, size_t *length);
/* The same for its array of messages alone. */
const char *praxo_request_messages_json(const praxo_request *request, size_t skip, size_t *length);
/* An array of all message_count messages, which live as long as the request. It costs a copy only of those that the
 * run's earlier requests have not given. */
const praxo_message *const *praxo_request_messages(const praxo_request *request);

/* For a tool. Answer with JSON or text, with an error that the model is told, or with a failure. */
typedef struct praxo_tool_call {
    praxo_run *run;
    const char *id;
    const char *name;
    const char *arguments; /* a JSON object that satisfies the tool's schema */
    size_t arguments_length;
    const char *run_id;
    const char *session_id;
    const char *tenant_id;
    const char *workspace_id;
    const char *idempotency_key; /* the same for every attempt at this call, in any process */
    const char *traceparent;
} praxo_tool_call;

/* For a policy. Answer allow, deny or ask, or JSON: {"effect": "allow" | "deny" | "ask", "reason"?, "hint"?}. A refusal
 * with a hint is told to the model, and the run goes on. A policy that gives no answer has denied. */
typedef struct praxo_action {
    praxo_run *run;
    const char *type;      /* "model.generate" or "tool.invoke" */
    const char *name;      /* of the model or the tool */
    const char *arguments; /* a JSON object; {} for a model */
    size_t arguments_length;
    const char *run_id;
    const char *session_id;
    const char *tenant_id;
    const char *workspace_id;
    const char *attributes; /* the run's, a JSON object */
    const char *agent;      /* the name of the agent or subagent that acts */
    const char *risk;       /* the tool's */
    const char *model;      /* "provider:name" for a model, else "" */
    const char *labels;     /* the session's, a sorted JSON array */
    int has_facts;          /* 0 if the agent keeps none, so that praxo_action_facts would give {} */
} praxo_action;

/* The session's facts, as a JSON object with an array of values for each name. It is built when asked for, and lives
 * as long as the action. */
const char *praxo_action_facts(const praxo_action *action, size_t *length);

/* For an approver. Answer allow (to approve), deny (to reject), or a JSON decision:
 * {"decision": "approve" | "edit" | "reject" | "respond" | "retry", "arguments"?, "result"?, "by"?, "reason"?}.
 * With the kind "question", a running MCP tool asks what `reason` says, and `arguments` is the JSON Schema of its form.
 * Respond with the fields as the result, approve to send the form's defaults, or reject. */
typedef struct praxo_approval {
    praxo_run *run;
    const char *id;
    const char *kind; /* "approval", "question", or "outcome_unknown", which takes respond, reject or retry */
    const char *name;
    const char *arguments;
    size_t arguments_length;
    const char *rule;
    const char *reason;
    const char *run_id;
    const char *session_id;
    const char *tenant_id;
    const char *workspace_id;
} praxo_approval;

/* For a sink. No answer is needed; a failure fails the run. */
typedef struct praxo_event {
    praxo_run *run;
    const char *type;
    const char *session_id;
    const char *run_id;
    const char *data; /* a JSON object */
    size_t data_length;
    int64_t at_unix_ns;
} praxo_event;

/* The wire event as JSON. It is built when asked for, and lives as long as the event. */
const char *praxo_event_json(const praxo_event *event, size_t *length);

/* For a repairer of structured output. Answer with the repaired text; an empty one gives up. */
typedef struct praxo_repair {
    praxo_run *run;
    const char *output;
    size_t output_length;
    const char *errors; /* a JSON array of {"path", "message"} */
    int64_t attempt;    /* from 1 */
} praxo_repair;

/* For a key source. Answer with the key as text. */
typedef struct praxo_key_request {
    praxo_run *run;
    const char *name; /* the model's apiKeyFunction */
} praxo_key_request;

/* Where a hook is asked. Each comment names the value that it is asked about, and then what may replace it. */
typedef enum praxo_point {
    PRAXO_ON_PROMPT = 0,  /* the user's text: text */
    PRAXO_ON_STEP = 1,    /* a model's request: JSON {"systemPrompt"?, "toolSelection"?, "model"?}, for this step */
    PRAXO_ON_RESULT = 2,  /* a tool's result, also inside a subagent: JSON or text, as from a tool */
    PRAXO_ON_OUTPUT = 3,  /* the answer, which no stream gets before it has passed: text, or JSON with a schema */
    PRAXO_ON_VALIDATE = 4, /* a structured answer that satisfies its schema, before PRAXO_ON_OUTPUT: nothing */
    PRAXO_ON_SYSTEM = 5 /* each step's system prompt, before PRAXO_ON_STEP, unless the run's options have one: text */
} praxo_point;

/* For a hook. Answer allow to pass the value, text or JSON to replace it, or deny to end the run with AGENT_BLOCKED.
 * About a result, an answer or a subagent's prompt, you may also answer with an error: the model is told, and tries
 * again. A hook that gives no answer, or two, has failed, and the run ends with HOOK_ERROR. */
typedef struct praxo_hook_call {
    praxo_run *run;
    praxo_point point;
    int64_t step;
    const char *text; /* the prompt, the system prompt, the answer, or a result as JSON */
    size_t text_length;
    const char *schema;           /* of a structured answer, whose text is then JSON; else "" */
    const praxo_request *request; /* on a step, else NULL */
    const char *call_id;          /* this and the next four describe the call behind a result or a subagent's prompt */
    const char *name;
    const char *arguments;
    size_t arguments_length;
    int is_error;
    const char *run_id;
    const char *session_id;
    const char *tenant_id;
    const char *workspace_id;
    const char *attributes; /* this and the next two are as in praxo_action */
    const char *agent;
    const char *labels;
} praxo_hook_call;

/* For the reader of a stream. No answer is needed. A slow reader slows the model's stream.
 *   kind        type                            text or data
 *   messages    text, reasoning                 text: adjacent deltas, joined
 *   messages    discard                         forget this step's text and reasoning so far
 *   tasks       tool.started, tool.finished     {"id", "name", "arguments"}; {"id", "name", "result", "isError"}
 *   debug       the type of any event           the event's data
 *   updates     message                         the message that joined the history
 *   values      state                           {"steps", "usage", "messageCount"} after each step
 *   checkpoint  commit                          {"seq", "head"} after each commit to the store */
typedef struct praxo_part {
    praxo_run *run;
    const char *kind;
    const char *type;
    const char *run_id;
    const char *session_id;
    int64_t step;
    int64_t depth; /* 0 for the agent, 1 for its subagent, and so on. A final subagent's text has its parent's depth */
    const char *text;
    size_t text_length;
    size_t delta_count;
    const size_t *delta_lengths; /* how the text arrived: whole characters, in bytes */
    const char *data;            /* a JSON object */
    size_t data_length;
    int64_t at_unix_ns;
} praxo_part;

/* ---- Callbacks ------------------------------------------------------------------------------------ */

/* A callback answers through `reply` at most once and returns PRAXO_OK. Any other status is a failure. */
typedef praxo_status (*praxo_model_fn)(void *user, const praxo_request *request, praxo_reply *reply);
typedef praxo_status (*praxo_tool_fn)(void *user, const praxo_tool_call *call, praxo_reply *reply);
typedef praxo_status (*praxo_policy_fn)(void *user, const praxo_action *action, praxo_reply *reply);
typedef praxo_status (*praxo_approver_fn)(void *user, const praxo_approval *approval, praxo_reply *reply);
typedef praxo_status (*praxo_sink_fn)(void *user, const praxo_event *event, praxo_reply *reply);
typedef praxo_status (*praxo_repair_fn)(void *user, const praxo_repair *repair, praxo_reply *reply);
typedef praxo_status (*praxo_hook_fn)(void *user, const praxo_hook_call *hook, praxo_reply *reply);
typedef praxo_status (*praxo_key_fn)(void *user, const praxo_key_request *request, praxo_reply *reply);
/* Any status but PRAXO_OK cancels the run. */
typedef praxo_status (*praxo_stream_fn)(void *user, const praxo_part *part);
typedef void (*praxo_free_fn)(void *user);

/* A reply is valid on the callback's thread until it returns. What is given is copied at once. A second or
 * late answer is PRAXO_INVALID_ARGUMENT. An answer that does not fit the task, bad JSON and bad UTF-8 count as
 * the callback's failure, with the cause in the run's error; but in a tool's result, bad UTF-8 becomes U+FFFD. */
praxo_status praxo_reply_json(praxo_reply *reply, const char *json);
/* JSON by printf, in the "C" locale except on Windows. Put text in with praxo_json_quote. */
praxo_status praxo_reply_format(praxo_reply *reply, const char *format, ...) PRAXO_PRINTF(2, 3);
/* Plain text. From a tool it becomes a JSON string. From a model, a block such as <think>...</think> becomes the
 * message's reasoning, as it does in the short form of a JSON answer. */
praxo_status praxo_reply_text(praxo_reply *reply, const char *text);
/* Add a file to a tool's result. Call it once for each file. It does not count as the answer. */
praxo_status praxo_reply_file(praxo_reply *reply, const praxo_file *file);
/* A tool's or a hook's error that is meant for the model, which may try again. From any other callback, a failure. */
praxo_status praxo_reply_error(praxo_reply *reply, const char *message);
/* A failure, which ends the run (or moves on to the next fallback model). */
praxo_status praxo_reply_fail(praxo_reply *reply, const char *message);
/* A verdict. `reason` may be NULL. */
praxo_status praxo_reply_allow(praxo_reply *reply);
praxo_status praxo_reply_deny(praxo_reply *reply, const char *reason);
praxo_status praxo_reply_ask(praxo_reply *reply, const char *reason);

typedef enum praxo_delta { PRAXO_DELTA_TEXT = 0, PRAXO_DELTA_REASONING = 1, PRAXO_DELTA_DISCARD = 2 } praxo_delta;

/* Stream part of a model's turn, in whole characters, before answering. The reader's callback runs inside this
 * call. An answer without content takes the streamed text. It fails once the run is cancelled. */
praxo_status praxo_reply_delta(praxo_reply *reply, praxo_delta kind, const char *text, size_t length);
/* Whether the callback should stop early: the run was cancelled, or the tool's time is up. What a tool
 * still answers after a cancellation is recorded. */
int praxo_reply_cancelled(const praxo_reply *reply);
/* Answer later. The callback may then return with no answer, and any thread may give one with praxo_run_reply, even
 * before the callback returns. If the callback itself answers after all, its answer is used. */
praxo_status praxo_reply_later(praxo_reply *reply);
/* Keep the host's own account of a failure, such as an exception, for praxo_run_cause. It does not count as
 * the answer. `free_cause` runs when the run is freed, or at once if this call fails. */
praxo_status praxo_reply_cause(praxo_reply *reply, void *cause, praxo_free_fn free_cause);
/* The id of the callback's task, as praxo_outcome's failed_task gives it, or 0 for a reply that is not valid. */
uint64_t praxo_reply_task_id(const praxo_reply *reply);

/* ---- Agents --------------------------------------------------------------------------------------- */

/* Make an agent from its configuration (docs/configuration.md); NULL is {}. It opens the store, if there is
 * one; models and MCP servers are reached at the first run. The caller frees the agent. */
praxo_status praxo_agent_new(const char *config_json, praxo_agent **agent, praxo_error **error);
/* Use this in place of praxo_agent_new if the policy reads labels or facts of subagents that you have yet to add.
 * Add them, and then call praxo_agent_check. */
praxo_status praxo_agent_draft(const char *config_json, praxo_agent **agent, praxo_error **error);
/* Check that the policy, the models and the subagents fit together. It finds a label that nothing adds, an unknown
 * fact, and a model with no price under a budget on cost. While there is such a mistake, no run starts. */
praxo_status praxo_agent_check(praxo_agent *agent, praxo_error **error);
/* Runs in flight go on. When the last is over, the agent ends: it waits for its parallel callbacks, stops its
 * MCP servers, closes its store, sends its traces and calls the destructors. If that happens inside a parallel
 * callback, the destructors wait for the next agent that ends on a host thread. */
void praxo_agent_free(praxo_agent *agent);

/* Registration takes effect in the runs that start afterwards. `free_user` may be NULL; otherwise it runs
 * exactly once, on a host thread: when the agent ends, or at once if registration fails.
 * With a NULL `fn`, you answer the tasks yourself through the pull interface, and each task carries your `user`. */

/* `spec_json` is {"name", "description"?, "parameters"?, "risk"?, "idempotent"?, "requiresApproval"?,
 * "parallel"?, "maxConcurrent"?, "timeoutMs"?, "final"?, "pinned"?}. "parallel": true declares `fn` thread-safe: it then
 * runs on the library's threads, beside the other parallel calls of its turn. It is the default with a NULL `fn`.
 * With "pinned": true, an agent with "toolSearch" always offers the tool, with no search.
 * With "final": true, the tool's result is the run's answer, unless it is an error.
 * A tool named "*" is not shown to the model, and takes the calls that no other tool does. */
praxo_status praxo_agent_add_tool(praxo_agent *agent, const char *spec_json, praxo_tool_fn fn, void *user,
                                  praxo_free_fn free_user, praxo_error **error);
/* Offer `child` as a tool that takes {"prompt"}, or else its "parameters". `spec_json` is as above. With
 * "history": true the child sees the conversation; with "final" too, that is a handoff. The child obeys
 * the parent's policies too, and spends its budget. The parent keeps the child alive. "sheds" lists the labels
 * that the child does not pass up; its structuredOutput must then take no free text. */
praxo_status praxo_agent_add_subagent(praxo_agent *agent, const char *spec_json, praxo_agent *child,
                                      praxo_error **error);
/* Replace the configured model. */
praxo_status praxo_agent_set_model(praxo_agent *agent, praxo_model_fn fn, void *user, praxo_free_fn free_user,
                                   praxo_error **error);
/* Add a model to try when those before it fail: the one that `model_json` configures or, if that is NULL, `fn`. */
praxo_status praxo_agent_add_fallback(praxo_agent *agent, const char *model_json, praxo_model_fn fn, void *user,
                                      praxo_free_fn free_user, praxo_error **error);
/* Policies and the configured rules combine: the strictest answer wins. */
praxo_status praxo_agent_add_policy(praxo_agent *agent, praxo_policy_fn fn, void *user, praxo_free_fn free_user,
                                    praxo_error **error);
/* Without an approver, a call that needs approval pauses the run, or fails it if there is no store. */
praxo_status praxo_agent_set_approver(praxo_agent *agent, praxo_approver_fn fn, void *user, praxo_free_fn free_user,
                                      praxo_error **error);
/* `types_json` lists the event types wanted; ["*"] is all, and NULL the contract's five. */
praxo_status praxo_agent_add_sink(praxo_agent *agent, const char *types_json, praxo_sink_fn fn, void *user,
                                  praxo_free_fn free_user, praxo_error **error);
/* Without a repairer, the model itself is shown what is wrong with its structured output. */
praxo_status praxo_agent_set_repairer(praxo_agent *agent, praxo_repair_fn fn, void *user, praxo_free_fn free_user,
                                      praxo_error **error);
/* `fn` gives the key for each model that has apiKeyFunction. It is asked at that model's first call, and whenever the
 * server refuses the last key. Runs that need the key at the same time share one answer. Subagents use this source too,
 * unless they have their own. */
praxo_status praxo_agent_set_key_source(praxo_agent *agent, praxo_key_fn fn, void *user, praxo_free_fn free_user,
                                        praxo_error **error);
/* The hooks of a point are asked in the order in which they were added. Each sees the value as the one before left it. */
praxo_status praxo_agent_add_hook(praxo_agent *agent, praxo_point point, praxo_hook_fn fn, void *user,
                                  praxo_free_fn free_user, praxo_error **error);
/* The model that a hook chooses for a step by {"model": "callback"}. */
praxo_status praxo_agent_set_hook_model(praxo_agent *agent, praxo_model_fn fn, void *user, praxo_free_fn free_user,
                                        praxo_error **error);

/* ---- Blocking runs -------------------------------------------------------------------------------- */
/* `session` and `options_json` may be NULL, and so may `result`. The caller frees the result. To cancel from
 * another thread, use praxo_run_start and praxo_run_wait. */

/* Run to the end. `prompt` may be NULL when the options hold a "prompt", "files" or "contentBlocks". */
praxo_status praxo_agent_run(praxo_agent *agent, const praxo_session *session, const char *prompt,
                             const char *options_json, praxo_result **result, praxo_error **error);
/* The same, giving `fn` the stream: the kinds that the option "stream" lists, or messages, tasks and debug. */
praxo_status praxo_agent_stream(praxo_agent *agent, const praxo_session *session, const char *prompt,
                                const char *options_json, praxo_stream_fn fn, void *user, praxo_result **result,
                                praxo_error **error);
/* Go on with a paused or crashed run, in any process. `decisions_json` maps pending ids to decisions (see
 * praxo_approval), or is NULL. The options name the run's "tenantId", and give its secrets again. */
praxo_status praxo_agent_resume(praxo_agent *agent, const char *run_id, const char *decisions_json,
                                const char *options_json, praxo_result **result, praxo_error **error);
/* The same, giving `fn` the stream as praxo_agent_stream does. */
praxo_status praxo_agent_stream_resume(praxo_agent *agent, const char *run_id, const char *decisions_json,
                                       const char *options_json, praxo_stream_fn fn, void *user, praxo_result **result,
                                       praxo_error **error);
/* Go on, as a new run, from a run that failed or was cancelled. No finished call is repeated. The options are those
 * of a resume; they may also give the new "runId", and other limits. */
praxo_status praxo_agent_retry(praxo_agent *agent, const char *run_id, const char *options_json,
                               praxo_result **result, praxo_error **error);
/* Go through a stored run again under this agent's policies and limits, with no model and no tool. The output
 * is {"same", "difference"?, "stopped"} (docs/durability.md). The options name the "tenantId". */
praxo_status praxo_agent_replay(praxo_agent *agent, const char *run_id, const char *options_json,
                                praxo_result **result, praxo_error **error);
/* Make one model call, under the agent's policies, redaction and fallbacks. `request_json` is a wire request;
 * the output is the wire response. No tool runs, and nothing is stored. */
praxo_status praxo_agent_generate(praxo_agent *agent, const char *request_json, const char *options_json,
                                  praxo_result **result, praxo_error **error);

/* ---- Keeping stored runs alive (docs/recovery.md) ------------------------------------------------- */

/* Store a run without starting it. `run_id` may be NULL; otherwise it receives the id, which the caller frees. */
praxo_status praxo_agent_submit(praxo_agent *agent, const praxo_session *session, const char *prompt,
                                const char *options_json, praxo_text **run_id, praxo_error **error);
/* The runs of this agent's "name" that are submitted, ownerless, decided or expired, across tenants and oldest first:
 * an array as from praxo_store_runs, each with its "tenantId" if it has one. The caller frees it. */
praxo_status praxo_agent_recoverable(praxo_agent *agent, praxo_text **runs_json, praxo_error **error);
/* Is told how a recovered run came out. Its arguments are valid until it returns; do not free them. `error` is NULL if
 * the run completed. `result` is NULL if the resume was refused, which leaves the run unchanged. */
typedef void (*praxo_recovered_fn)(void *user, const char *run_json, const praxo_result *result,
                                   const praxo_error *error);
/* Resume those runs on this thread, one after another, skipping any that another process takes first. A run's failure
 * goes to `fn`, which may be NULL, and does not stop the others. For many at once, see praxo_run_recover. */
praxo_status praxo_agent_recover(praxo_agent *agent, praxo_recovered_fn fn, void *user, praxo_error **error);
/* Stop the agent for good, and wait for its runs. The threads that serve those runs must keep doing so meanwhile.
 * New runs are refused with AGENT_DRAINED. A stored run lets its running tools finish, and then ends with that code;
 * another process can resume it at once. After `timeout_ms` (never, if negative) the wait for tools ends.
 * `clean` may be NULL; otherwise it receives 1 if every run stopped in time, and 0 if not. */
praxo_status praxo_agent_drain(praxo_agent *agent, int64_t timeout_ms, int *clean, praxo_error **error);

/* ---- The pull interface --------------------------------------------------------------------------- */
/* The host takes tasks and answers them, at any time, in any order and from any thread. Providers, MCP and the
 * store work in the background. Starting, replying and cancelling never wait. */

typedef enum praxo_task_kind {
    PRAXO_TASK_DONE = 0, /* the last task; it takes no answer and lives until the run is freed */
    PRAXO_TASK_MODEL = 1,
    PRAXO_TASK_TOOL = 2,
    PRAXO_TASK_POLICY = 3,
    PRAXO_TASK_APPROVAL = 4,
    PRAXO_TASK_EVENT = 5,
    PRAXO_TASK_REPAIR = 6,
    PRAXO_TASK_PART = 7,
    PRAXO_TASK_CANCEL = 8, /* stop working on another task, then answer both */
    PRAXO_TASK_HOOK = 9,
    PRAXO_TASK_KEY = 10
} praxo_task_kind;

typedef struct praxo_outcome {
    praxo_status status; /* as praxo_run_result gives it */
    const char *run_id;
    const char *output;
    size_t output_length;
    int64_t steps;
    int64_t input_tokens;
    int64_t output_tokens;
    int64_t cached_tokens;
    uint64_t failed_task; /* the task whose failure ended the run, or 0 */
} praxo_outcome;

typedef struct praxo_cancellation {
    uint64_t task_id;
} praxo_cancellation;

/* A task belongs to its run, and is valid until it is answered or the run is freed. Answer every task,
 * events and parts too. */
typedef struct praxo_task {
    uint64_t id;
    praxo_task_kind kind;
    praxo_run *run;
    void *user; /* as the model, tool, policy, approver, sink, repairer, hook or key source was registered */
    union {
        const praxo_outcome *outcome;
        const praxo_request *request;
        const praxo_tool_call *call;
        const praxo_action *action;
        const praxo_approval *approval;
        const praxo_event *event;
        const praxo_repair *repair;
        const praxo_part *part;
        const praxo_cancellation *cancellation;
        const praxo_hook_call *hook;
        const praxo_key_request *key;
    } as;
} praxo_task;

/* Each but the first and the last means what the praxo_reply_ function of that name does. */
typedef enum praxo_answer {
    PRAXO_ANSWER_NONE = 0, /* for events, parts and cancellations; from a tool, null; from a policy, a denial */
    PRAXO_ANSWER_JSON = 1,
    PRAXO_ANSWER_TEXT = 2,
    PRAXO_ANSWER_ERROR = 3,
    PRAXO_ANSWER_FAIL = 4,
    PRAXO_ANSWER_ALLOW = 5,
    PRAXO_ANSWER_DENY = 6,
    PRAXO_ANSWER_ASK = 7,
    PRAXO_ANSWER_INTERRUPTED = 8 /* you cut the task off: a failure, but a drain leaves it for the resume */
} praxo_answer;

/* Wherever there is a `next`, it may be NULL; otherwise it receives the next ready task, or NULL. */

/* Start what the praxo_agent_ function of that name runs. The option "stream" (true, or a list of kinds) asks
 * for parts. The caller frees the run. */
praxo_status praxo_run_start(praxo_agent *agent, const praxo_session *session, const char *prompt,
                             const char *options_json, praxo_run **run, const praxo_task **next, praxo_error **error);
praxo_status praxo_run_resume(praxo_agent *agent, const char *run_id, const char *decisions_json,
                              const char *options_json, praxo_run **run, const praxo_task **next, praxo_error **error);
praxo_status praxo_run_retry(praxo_agent *agent, const char *run_id, const char *options_json, praxo_run **run,
                             const praxo_task **next, praxo_error **error);
/* `run_json` is an item of praxo_agent_recoverable. If another process was first, the run ends with RUN_BUSY. */
praxo_status praxo_run_recover(praxo_agent *agent, const char *run_json, const char *options_json, praxo_run **run,
                               const praxo_task **next, praxo_error **error);
praxo_status praxo_run_replay(praxo_agent *agent, const char *run_id, const char *options_json, praxo_run **run,
                              const praxo_task **next, praxo_error **error);
praxo_status praxo_run_generate(praxo_agent *agent, const char *request_json, const char *options_json,
                                praxo_run **run, const praxo_task **next, praxo_error **error);

/* Take the next task, waiting up to `timeout_ms` (for ever if negative); `*task` is NULL if none came.
 * Once the run is over, it gives the PRAXO_TASK_DONE every time. */
praxo_status praxo_run_next(praxo_run *run, int64_t timeout_ms, const praxo_task **task, praxo_error **error);
/* Answer a task with `length` bytes of `data`, which may be NULL for none. A second answer, or one after
 * PRAXO_TASK_DONE, is an error (INVALID_REPLY). A bad answer is accepted, as that task's failure. */
praxo_status praxo_run_reply(praxo_run *run, uint64_t task_id, praxo_answer answer, const char *data, size_t length,
                             const praxo_task **next, praxo_error **error);
/* Stream part of the answer to a model task. Here `next` receives parts alone; answer them to keep memory bounded. */
praxo_status praxo_run_delta(praxo_run *run, uint64_t task_id, praxo_delta kind, const char *text, size_t length,
                             const praxo_task **next, praxo_error **error);
/* Add a file to the result of a tool task, before answering it. */
praxo_status praxo_run_attach(praxo_run *run, uint64_t task_id, const praxo_file *file, praxo_error **error);
/* Say that a tool task which you have taken must wait, for example for a free thread. Its timeout then does not run,
 * and a cancellation or a drain treats the call as never started. Call praxo_run_begin_tool before you begin it. */
praxo_status praxo_run_defer_tool(praxo_run *run, uint64_t task_id, praxo_error **error);
/* `wanted` receives 0 if the call is no longer wanted. Then do not run the tool, and give the task any answer.
 * praxo_run_perform and praxo_run_wait do all this themselves. */
praxo_status praxo_run_begin_tool(praxo_run *run, uint64_t task_id, int *wanted, praxo_error **error);
/* Answer a task by the callback that was registered for it. */
praxo_status praxo_run_perform(praxo_run *run, uint64_t task_id, const praxo_task **next, praxo_error **error);
/* Perform tasks until the run is over, giving parts to `fn` if that is not NULL. Then as praxo_run_result.
 * Inside a callback of the same run it could never return, so it fails. */
praxo_status praxo_run_wait(praxo_run *run, praxo_stream_fn fn, void *user, praxo_result **result,
                            praxo_error **error);
/* Add a user's message before the next model call, from any thread or callback (docs/live.md). One that comes during
 * the last call gets another turn. In a stored run this waits until the store has the message, so an event loop
 * calls it on another thread. Once the run has ended or paused, it fails with RUN_FINISHED.
 * If the run fails before it answers, the text is among the "unanswered" of its result's JSON. */
praxo_status praxo_run_send(praxo_run *run, const char *text, size_t length, praxo_error **error);
/* The structured answer so far, not yet validated, from the text parts that have been handed out: null before there
 * is one, and the output after the PRAXO_TASK_DONE of a run that completed. The caller frees it. */
praxo_status praxo_run_partial(praxo_run *run, praxo_text **json, praxo_error **error);
/* What that answer has gained since the last call of this function, or "" if nothing. It saves a reader who keeps the
 * answer as parsed values from parsing all of it again. `levels` says how to apply the JSON to the old value:
 *   0      It replaces the old value.
 *   1      Append its characters, items or members to the old value's.
 *   more   Apply its first item to the old value's last item, or its first member to the old member with that key, by
 *          these rules with one level less. Append the rest.
 * So ["ab"] grows into ["abc", "d"] by ["c", "d"] with 2 levels. The caller frees the text. */
praxo_status praxo_run_growth(praxo_run *run, int *levels, praxo_text **json, praxo_error **error);
/* Fail the run with AGENT_CANCELLED. The model's connection closes; running tools are told, and awaited. */
praxo_status praxo_run_cancel(praxo_run *run);
/* Stop one run as praxo_agent_drain would, with no waiting and no timeout. The agent goes on. */
praxo_status praxo_run_drain(praxo_run *run);
/* After PRAXO_TASK_DONE: the run's status, with its result and its error, which the caller frees. */
praxo_status praxo_run_result(praxo_run *run, praxo_result **result, praxo_error **error);
/* What the callback whose failure ended the run gave to praxo_reply_cause, or NULL. */
void *praxo_run_cause(praxo_run *run);
/* Freeing an unfinished run stops it with no ending event. If it is stored, this waits for the store, and
 * the run can then be resumed at once.
 * Freeing the last run of a freed agent ends that agent: see praxo_agent_free. */
void praxo_run_free(praxo_run *run);

/* ---- Queues: many runs in one event loop ---------------------------------------------------------- */

/* Runs on any thread, the library's too, when the queue stops being empty. It must be quick, and must not call
 * the library. */
typedef void (*praxo_wake_fn)(void *user);

/* `wake` may be NULL. `free_user` runs in praxo_queue_free, after the last wake-up, or at once on failure.
 * The caller frees the queue. */
praxo_status praxo_queue_new(praxo_wake_fn wake, void *user, praxo_free_fn free_user, praxo_queue **queue,
                             praxo_error **error);
/* A descriptor that is readable until praxo_queue_next finds the queue empty. It belongs to the queue: poll it,
 * but neither read nor close it. It is -1 on failure, and on Windows. */
int praxo_queue_fd(praxo_queue *queue);
/* From now on, report `run` whenever a task becomes ready in the background, and at once if one is. */
praxo_status praxo_queue_add(praxo_queue *queue, praxo_run *run, void *tag, praxo_error **error);
/* Take a reported run and its tag (`tag` may be NULL), waiting as praxo_run_next does; `*run` is NULL if there
 * is none. Then take that run's tasks until none is ready. */
praxo_status praxo_queue_next(praxo_queue *queue, int64_t timeout_ms, praxo_run **run, void **tag,
                              praxo_error **error);
/* Its runs go on, unreported. */
void praxo_queue_free(praxo_queue *queue);

#ifdef __cplusplus
}
#endif

#include "praxo_ops.h"
#include "praxo_store.h"
#include "praxo_value.h"

#endif /* PRAXO_H */
