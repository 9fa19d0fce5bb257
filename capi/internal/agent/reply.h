/* The answer that a callback is giving. It lives on the stack of the thread that runs the callback. */
#ifndef PRAXO_REPLY_H
#define PRAXO_REPLY_H

#include "bridge.h"

/* Who reads a run's stream. */
typedef struct prx_reader {
    praxo_stream_fn fn;
    void *user;
} prx_reader;

typedef struct prx_reply {
    uintptr_t token; /* what the callback knows as its praxo_reply */
    struct prx_reply *outer;
    const praxo_task *task;
    const prx_reader *reader; /* NULL when the host takes parts itself */
    int answered;
    praxo_answer answer;
    char *data;
    size_t length;
    char room[1280];
} prx_reply;

/* Between open and close, the token is valid on this thread. The answer stays until prx_reply_release. */
praxo_reply *prx_reply_open(prx_reply *reply, const praxo_task *task, const prx_reader *reader);
void prx_reply_close(prx_reply *reply, praxo_status returned);
void prx_reply_release(prx_reply *reply);

/* Whether this thread is inside a callback of the run. */
int prx_in_callback_of(const praxo_run *run);

void prx_read_part(const prx_reader *reader, const praxo_task *task);

#endif
