/* The callbacks of the standalone operations, for Go to call. Not installed. */
#ifndef PRAXO_CALLBACKS_H
#define PRAXO_CALLBACKS_H

#include "bridge.h"

/* What a callback answered. The caller frees the data, which is NULL if there was no memory for it. */
typedef struct prx_answered {
    praxo_answer answer;
    char *data;
    size_t length;
} prx_answered;

prx_answered prx_call_emit(prx_address fn, prx_address user, prx_str *event_json);
prx_answered prx_call_attempt(prx_address fn, prx_address user, size_t index);
prx_answered prx_call_repair(prx_address fn, prx_address user, prx_str *output, size_t length, prx_str *errors,
                             int64_t attempt);

#endif
