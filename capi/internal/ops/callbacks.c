/* Callbacks outside any run. They answer through a praxo_reply like those of an agent. */
#include <string.h>

#include "../agent/reply.h"
#include "callbacks.h"

static const praxo_task no_task = {.kind = PRAXO_TASK_EVENT};

static prx_answered finish(prx_reply *reply, praxo_status returned) {
    prx_reply_close(reply, returned);
    prx_answered answered = {reply->answer, malloc(reply->length + 1), reply->length};
    if (answered.data) memcpy(answered.data, reply->data, reply->length);
    prx_reply_release(reply);
    return answered;
}

prx_answered prx_call_emit(prx_address fn, prx_address user, prx_str *event_json) {
    prx_reply reply;
    praxo_reply *token = prx_reply_open(&reply, &no_task, NULL);
    return finish(&reply, ((praxo_emit_fn)fn)((void *)user, event_json, token));
}

prx_answered prx_call_attempt(prx_address fn, prx_address user, size_t index) {
    prx_reply reply;
    praxo_reply *token = prx_reply_open(&reply, &no_task, NULL);
    return finish(&reply, ((praxo_attempt_fn)fn)((void *)user, index, token));
}

prx_answered prx_call_repair(prx_address fn, prx_address user, prx_str *output, size_t length, prx_str *errors,
                             int64_t attempt) {
    praxo_repair repair = {NULL, output, length, errors, attempt};
    prx_reply reply;
    praxo_reply *token = prx_reply_open(&reply, &no_task, NULL);
    return finish(&reply, ((praxo_repair_fn)fn)((void *)user, &repair, token));
}

praxo_status praxo_sink_receive(void *sink, const praxo_event *event, praxo_reply *reply) {
    praxo_error *error = NULL;
    praxo_status status = praxo_sink_emit(sink, praxo_event_json(event, NULL), &error);
    if (status) praxo_reply_fail(reply, praxo_error_message(error));
    praxo_error_free(error);
    return status;
}
