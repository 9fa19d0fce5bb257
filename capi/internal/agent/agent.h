/* What the C and Go halves of this package share. Not installed. */
#ifndef PRAXO_AGENT_H
#define PRAXO_AGENT_H

#include "bridge.h"

/* A registered callback. The agent owns it. */
typedef void (*prx_any_fn)(void);
typedef struct prx_binding {
    prx_any_fn fn;
    void *user;
    praxo_free_fn free_user;
} prx_binding;

void prx_call_user(prx_address fn, prx_address user); /* a praxo_free_fn or a praxo_wake_fn */

/* A row for each kind of task that a registered callback answers: the kind, the callback's type, the struct that it is
 * shown, and that struct's name in praxo_task. Its twin in Go is taskKinds. */
#define PRX_CALLBACK_TASKS(ROW)                                           \
    ROW(PRAXO_TASK_MODEL, praxo_model_fn, praxo_request, request)         \
    ROW(PRAXO_TASK_TOOL, praxo_tool_fn, praxo_tool_call, call)            \
    ROW(PRAXO_TASK_POLICY, praxo_policy_fn, praxo_action, action)         \
    ROW(PRAXO_TASK_APPROVAL, praxo_approver_fn, praxo_approval, approval) \
    ROW(PRAXO_TASK_EVENT, praxo_sink_fn, praxo_event, event)              \
    ROW(PRAXO_TASK_REPAIR, praxo_repair_fn, praxo_repair, repair)         \
    ROW(PRAXO_TASK_KEY, praxo_key_fn, praxo_key_request, key)             \
    ROW(PRAXO_TASK_HOOK, praxo_hook_fn, praxo_hook_call, hook)

/* The start of a task's block of memory. Its texts follow. */
typedef struct prx_task {
    praxo_task task;
    prx_any_fn fn;
    union {
#define PRX_MEMBER(kind, fn_type, type, name) type name;
        PRX_CALLBACK_TASKS(PRX_MEMBER)
        praxo_outcome outcome;
        praxo_part part;
        praxo_cancellation cancellation;
    } body;
} prx_task;

/* The praxo_answer of a callback that has put its answer off. */
enum { PRX_ANSWER_LATER = 255 };

/* Who answers a run's first task. A task that is assigned to its callback can be answered by nobody else. */
typedef enum prx_mode { PRX_PULL, PRX_CALLBACKS } prx_mode;

/* The ways to begin a run. */
typedef enum prx_beginning {
    PRX_START, PRX_STREAM, PRX_RESUME, PRX_STREAM_RESUME, PRX_RETRY, PRX_RECOVER, PRX_REPLAY, PRX_GENERATE
} prx_beginning;

void prx_perform_parallel(prx_address task); /* on a library thread */
int prx_on_library_thread(void);

/* Blocks that are kept for reuse are listed here for a host's leak checker, which cannot look into Go's heap. */
enum { PRX_SPARE_BLOCKS = 1024 };
extern prx_address prx_spare_blocks[PRX_SPARE_BLOCKS];

#endif
