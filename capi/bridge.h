/* What the C and Go halves of the library share. Not installed.
 *
 * Every public function is a C wrapper: it refuses to enter Go in a forked child, and passes handles as numbers,
 * which is what they are. Go's exports are named prx_* and stay hidden. */
#ifndef PRAXO_BRIDGE_H
#define PRAXO_BRIDGE_H

#include <stdarg.h>
#include <stdlib.h>

#include "praxo.h"

typedef const char prx_str;
typedef uintptr_t prx_handle;
typedef uintptr_t prx_address; /* of C memory; as a number, Go's collector never looks at it */

#define H(handle) ((prx_handle)(handle))
#define OUT(pointer) ((uintptr_t *)(pointer))

extern int prx_forked;
praxo_status prx_refuse_forked(praxo_error **error);

/* The body of a wrapper: one that gives a status, a value, or nothing. */
#define PRX_STATUS(error, call) return prx_forked ? prx_refuse_forked(error) : (call)
#define PRX_VALUE(type, call) return prx_forked ? (type)0 : (type)(call)
#define PRX_VOID(call) \
    if (!prx_forked) (call)

/* C memory that is kept for reuse is listed here, where a host's leak checker can see it: it cannot look into Go's
 * heap. Each entry has a cache line. */
enum { PRX_SHARDS = 32, PRX_SPARE_BLOCKS = 1024 };
extern void *prx_spare_entries[PRX_SHARDS][8];
extern prx_address prx_spare_blocks[PRX_SPARE_BLOCKS];

char **prx_environ(void);

/* vsnprintf for JSON, where a host's decimal comma would make [1.5] two numbers. */
int prx_format(char *out, size_t size, const char *format, va_list values);

/* A registered callback. The agent owns it. */
typedef void (*prx_any_fn)(void);
typedef struct prx_binding {
    prx_any_fn fn;
    void *user;
    praxo_free_fn free_user;
} prx_binding;

void prx_call_user(prx_address fn, prx_address user); /* a praxo_free_fn or a praxo_wake_fn */

/* The start of a task's block of memory. Its texts follow. */
typedef struct prx_task {
    praxo_task task;
    prx_any_fn fn;
    union {
        praxo_outcome outcome;
        praxo_request request;
        praxo_tool_call call;
        praxo_action action;
        praxo_approval approval;
        praxo_event event;
        praxo_repair repair;
        praxo_part part;
        praxo_cancellation cancellation;
    } body;
} prx_task;

/* How the next task is handed back. A claimed task is about to be given to its callback, so nobody else may
 * answer it. */
typedef enum prx_mode { PRX_TAKE, PRX_WAIT_AND_CLAIM } prx_mode;

/* The ways to begin a run. */
typedef enum prx_verb { PRX_START, PRX_STREAM, PRX_RESUME, PRX_REPLAY, PRX_GENERATE } prx_verb;

void prx_perform_parallel(prx_address task); /* on a library thread */
int prx_on_library_thread(void);

#endif
