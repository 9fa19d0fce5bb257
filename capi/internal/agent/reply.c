/* What a callback answers with. A praxo_reply is a number, looked up among the callbacks that are running on this
 * thread, so a late or foreign one finds nothing. */
#include "reply.h"

#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "_cgo_export.h"

static __thread struct {
    prx_reply *innermost;
    uintptr_t last_token;
} thread;

/* A thread takes its tokens in ranges, so that threads need not share a counter. */
#define TOKEN_RANGE ((uintptr_t)1 << 20)

static uintptr_t new_token(void) {
    static uintptr_t ranges = (uintptr_t)1 << 60;
    if (thread.last_token % TOKEN_RANGE == 0) thread.last_token = __atomic_add_fetch(&ranges, TOKEN_RANGE, __ATOMIC_RELAXED);
    return ++thread.last_token;
}

static prx_reply *find(const praxo_reply *token) {
    prx_reply *reply = thread.innermost;
    while (reply && reply->token != (uintptr_t)token) reply = reply->outer;
    return reply;
}

int prx_in_callback_of(const praxo_run *run) {
    const prx_reply *reply = thread.innermost;
    while (reply && reply->task->run != run) reply = reply->outer;
    return reply != NULL;
}

praxo_reply *prx_reply_open(prx_reply *reply, const praxo_task *task, const prx_reader *reader) {
    reply->token = new_token();
    reply->outer = thread.innermost;
    reply->task = task;
    reply->reader = reader;
    reply->answered = 0;
    reply->answer = PRAXO_ANSWER_NONE;
    reply->data = reply->room;
    reply->length = 0;
    thread.innermost = reply;
    return (praxo_reply *)reply->token;
}

void prx_reply_release(prx_reply *reply) {
    if (reply->data != reply->room) free(reply->data);
    reply->data = reply->room;
}

static praxo_status fail(prx_reply *reply, const char *why) {
    prx_reply_release(reply);
    reply->answer = PRAXO_ANSWER_FAIL;
    snprintf(reply->room, sizeof reply->room, "%s", why);
    reply->length = strlen(reply->room);
    return PRAXO_INVALID_ARGUMENT;
}

/* A callback often passes on what a call of its own gave it. */
static const char *meaning_of(praxo_status status) {
    switch (status) {
    case PRAXO_FAILED: return " (PRAXO_FAILED)";
    case PRAXO_INVALID_ARGUMENT: return " (PRAXO_INVALID_ARGUMENT, as for a second answer or a JSON Pointer with no \"/\")";
    case PRAXO_INVALID_HANDLE: return " (PRAXO_INVALID_HANDLE)";
    case PRAXO_NOT_FOUND: return " (PRAXO_NOT_FOUND)";
    case PRAXO_WRONG_TYPE: return " (PRAXO_WRONG_TYPE)";
    default: return "";
    }
}

void prx_reply_close(prx_reply *reply, praxo_status returned) {
    thread.innermost = reply->outer;
    if (returned == PRAXO_OK) return;
    if (reply->answer == PRAXO_ANSWER_ERROR || reply->answer == PRAXO_ANSWER_FAIL) {
        reply->answer = PRAXO_ANSWER_FAIL;
        return;
    }
    char why[128];
    snprintf(why, sizeof why, "the callback returned status %d%s", (int)returned, meaning_of(returned));
    fail(reply, why);
}

/* Gives the reply if it can still take an answer. */
static prx_reply *first_answer(praxo_reply *token, praxo_answer answer) {
    prx_reply *reply = find(token);
    if (!reply) return NULL;
    if (reply->answered && (int)reply->answer != PRX_ANSWER_LATER) {
        /* An "allow" that was taken back must not stand. */
        praxo_task_kind kind = reply->task->kind;
        if (kind == PRAXO_TASK_POLICY || kind == PRAXO_TASK_APPROVAL || kind == PRAXO_TASK_HOOK)
            fail(reply, "the callback answered twice");
        return NULL;
    }
    reply->answered = 1;
    reply->answer = answer;
    return reply;
}

static praxo_status make_room(prx_reply *reply, size_t length) {
    reply->length = length;
    if (length < sizeof reply->room) return PRAXO_OK;
    reply->data = malloc(length + 1);
    return reply->data ? PRAXO_OK : fail(reply, "there is no memory for the answer");
}

static praxo_status answer_with(praxo_reply *token, praxo_answer answer, const char *data) {
    prx_reply *reply = first_answer(token, answer);
    if (!reply) return PRAXO_INVALID_ARGUMENT;
    if (!data) return fail(reply, "the answer is NULL");
    praxo_status status = make_room(reply, strlen(data));
    if (status == PRAXO_OK) memcpy(reply->data, data, reply->length);
    return status;
}

/* vsnprintf for JSON, where a host's decimal comma would make [1.5] two numbers. */
#ifdef _WIN32 /* the C library that MinGW links has no locale for one thread alone */
static int format_json(char *out, size_t size, const char *format, va_list values) {
    return vsnprintf(out, size, format, values);
}
#else
static locale_t plain_locale;

static void make_plain_locale(void) { plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); }

static int format_json(char *out, size_t size, const char *format, va_list values) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain_locale);
    if (!plain_locale) return -1;
    locale_t hosts = uselocale(plain_locale);
    int length = vsnprintf(out, size, format, values);
    uselocale(hosts);
    return length;
}
#endif

praxo_status praxo_reply_format(praxo_reply *token, const char *format, ...) {
    prx_reply *reply = first_answer(token, PRAXO_ANSWER_JSON);
    if (!reply) return PRAXO_INVALID_ARGUMENT;
    if (!format) return fail(reply, "the format is NULL");
    va_list values;
    va_start(values, format);
    int length = format_json(reply->room, sizeof reply->room, format, values);
    va_end(values);
    if (length < 0) return fail(reply, "the format cannot be printed");
    praxo_status status = make_room(reply, (size_t)length);
    if (status == PRAXO_OK && reply->data != reply->room) {
        va_start(values, format);
        format_json(reply->data, reply->length + 1, format, values);
        va_end(values);
    }
    return status;
}

praxo_status praxo_reply_json(praxo_reply *reply, const char *json) { return answer_with(reply, PRAXO_ANSWER_JSON, json); }

praxo_status praxo_reply_text(praxo_reply *reply, const char *text) { return answer_with(reply, PRAXO_ANSWER_TEXT, text); }

praxo_status praxo_reply_error(praxo_reply *reply, const char *message) {
    return answer_with(reply, PRAXO_ANSWER_ERROR, message);
}

praxo_status praxo_reply_fail(praxo_reply *reply, const char *message) {
    return answer_with(reply, PRAXO_ANSWER_FAIL, message);
}

praxo_status praxo_reply_allow(praxo_reply *reply) { return answer_with(reply, PRAXO_ANSWER_ALLOW, ""); }

praxo_status praxo_reply_deny(praxo_reply *reply, const char *reason) {
    return answer_with(reply, PRAXO_ANSWER_DENY, reason ? reason : "");
}

praxo_status praxo_reply_ask(praxo_reply *reply, const char *reason) {
    return answer_with(reply, PRAXO_ANSWER_ASK, reason ? reason : "");
}

praxo_status praxo_reply_delta(praxo_reply *token, praxo_delta kind, const char *text, size_t length) {
    prx_reply *reply = find(token);
    if (!reply || reply->answered) return PRAXO_INVALID_ARGUMENT;
    praxo_run *run = reply->task->run;
    const praxo_task *part = NULL;
    const praxo_task **next = reply->reader ? &part : NULL;
    praxo_error *refusal = NULL;
    praxo_status status = praxo_run_delta(run, reply->task->id, kind, text, length, next, &refusal);
    if (status != PRAXO_OK) { /* the turn must not go on without this piece */
        reply->answered = 1;
        fail(reply, praxo_error_message(refusal));
        praxo_error_free(refusal);
    }
    while (status == PRAXO_OK && part) {
        uint64_t id = part->id;
        prx_read_part(reply->reader, part);
        praxo_run_reply(run, id, PRAXO_ANSWER_NONE, NULL, 0, NULL, NULL);
        status = praxo_run_delta(run, reply->task->id, PRAXO_DELTA_TEXT, NULL, 0, next, NULL);
    }
    return status;
}

praxo_status praxo_reply_file(praxo_reply *token, const praxo_file *file) {
    prx_reply *reply = find(token);
    if (!reply) return PRAXO_INVALID_ARGUMENT;
    praxo_error *refusal = NULL;
    praxo_status status = praxo_run_attach(reply->task->run, reply->task->id, file, &refusal);
    if (status != PRAXO_OK) { /* the result must not go on without its file */
        reply->answered = 1;
        fail(reply, praxo_error_message(refusal));
        praxo_error_free(refusal);
    }
    return status;
}

praxo_status praxo_reply_later(praxo_reply *token) {
    prx_reply *reply = first_answer(token, (praxo_answer)PRX_ANSWER_LATER);
    if (!reply) return PRAXO_INVALID_ARGUMENT;
    praxo_status status = PRX_STATUS(NULL, prx_reply_later(H(reply->task->run), reply->task->id));
    return status == PRAXO_OK ? status : fail(reply, "only a task of a live run can be answered later");
}

praxo_status praxo_reply_cause(praxo_reply *token, void *cause, praxo_free_fn free_cause) {
    const prx_reply *reply = find(token);
    praxo_status status = PRAXO_INVALID_ARGUMENT;
    if (reply)
        status = PRX_STATUS(
            NULL, prx_reply_cause(H(reply->task->run), reply->task->id, (prx_address)cause, (prx_address)free_cause));
    if (status != PRAXO_OK && free_cause) free_cause(cause);
    return status;
}

int praxo_reply_cancelled(const praxo_reply *token) {
    const prx_reply *reply = find(token);
    return !reply || prx_forked || (reply->task->run && prx_task_unwanted(H(reply->task->run), reply->task->id));
}

uint64_t praxo_reply_task_id(const praxo_reply *token) {
    const prx_reply *reply = find(token);
    return reply ? reply->task->id : 0;
}
