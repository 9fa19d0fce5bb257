/* Blocking runs: a short loop over the pull interface, on the calling thread. */
#include "_cgo_export.h"
#include "reply.h"

static __thread int on_library_thread;

int prx_on_library_thread(void) { return on_library_thread; }

void prx_read_part(const prx_reader *reader, const praxo_task *task) {
    if (reader && reader->fn && reader->fn(reader->user, task->as.part) != PRAXO_OK) praxo_run_cancel(task->run);
}

/* Gives a task to its callback. The answer is left in `reply`. */
static void call_back(const praxo_task *task, const prx_reader *reader, prx_reply *reply) {
    prx_any_fn fn = ((const prx_task *)task)->fn;
    praxo_reply *token = prx_reply_open(reply, task, reader);
    praxo_status status = PRAXO_OK;
    if (task->kind == PRAXO_TASK_PART)
        prx_read_part(reader, task);
    else if (task->kind == PRAXO_TASK_CANCEL)
        ; /* a running callback learns of it from praxo_reply_cancelled */
    else if (!fn)
        praxo_reply_fail(token, "it has no callback, so its tasks must be answered through the pull interface");
#define CALL(its_kind, fn_type, type, name) \
    else if (task->kind == its_kind) status = ((fn_type)fn)(task->user, task->as.name, token);
    PRX_CALLBACK_TASKS(CALL)
    prx_reply_close(reply, status);
}

/* Performs one assigned task. */
static praxo_status perform(const praxo_task *task, const praxo_task **next, praxo_error **error) {
    prx_reply reply;
    call_back(task, NULL, &reply);
    praxo_status status = PRX_STATUS(
        error, prx_run_reply(H(task->run), task->id, 1, reply.answer, reply.data, reply.length, OUT(next), OUT(error)));
    prx_reply_release(&reply);
    return status;
}

void prx_perform_parallel(prx_address task) {
    on_library_thread = 1;
    perform((const praxo_task *)task, NULL, NULL); /* it fails if the run has gone on without this call */
    on_library_thread = 0;
}

praxo_status praxo_run_perform(praxo_run *run, uint64_t task_id, const praxo_task **next, praxo_error **error) {
    int agent_held = 0;
    praxo_status status = PRX_STATUS(error, prx_run_pin(H(run), 0, &agent_held, OUT(error)));
    if (status) return status;
    const praxo_task *task = NULL;
    status = prx_run_assign(H(run), task_id, OUT(&task), OUT(error));
    if (task)
        status = perform(task, next, error);
    else if (status == PRAXO_OK && next)
        status = praxo_run_next(run, 0, next, error);
    PRX_VOID(prx_run_unpin(H(run), agent_held, 0, 0, NULL, NULL));
    return status;
}

/* Takes a pinned run to its end, and unpins it. `task` is the first to perform, or NULL. */
static praxo_status drive(praxo_run *run, const praxo_task *task, const prx_reader *reader, int agent_held,
                          int and_free, praxo_result **result, praxo_error **error) {
    praxo_status status = PRAXO_OK;
    if (!task) status = prx_run_advance(H(run), 0, PRAXO_ANSWER_NONE, NULL, 0, OUT(&task), OUT(error));
    while (status == PRAXO_OK && task->kind != PRAXO_TASK_DONE) {
        prx_reply reply;
        call_back(task, reader, &reply);
        status = PRX_STATUS(
            error, prx_run_advance(H(run), task->id, reply.answer, reply.data, reply.length, OUT(&task), OUT(error)));
        prx_reply_release(&reply);
    }
    if (prx_forked) return status;
    praxo_status outcome = prx_run_unpin(H(run), agent_held, and_free, status == PRAXO_OK, OUT(result), OUT(error));
    return status ? status : outcome;
}

praxo_status praxo_run_wait(praxo_run *run, praxo_stream_fn fn, void *user, praxo_result **result,
                            praxo_error **error) {
    int agent_held = 0;
    praxo_status status = PRX_STATUS(error, prx_run_pin(H(run), prx_in_callback_of(run), &agent_held, OUT(error)));
    if (status) return status;
    prx_reader reader = {fn, user};
    return drive(run, NULL, &reader, agent_held, 0, result, error);
}

static praxo_status run_blocking(prx_beginning how, praxo_agent *agent, const praxo_session *session, const char *text,
                                 const char *decisions, const char *options, prx_reader reader, praxo_result **result,
                                 praxo_error **error) {
    if (prx_forked) return prx_refuse_forked(error);
    praxo_run *run = NULL;
    const praxo_task *task = NULL;
    praxo_status status = prx_run_begin(how, H(agent), H(session), text, decisions, options, PRX_CALLBACKS,
                                        OUT(&run), OUT(&task), OUT(error));
    return status ? status : drive(run, task, &reader, 1, 1, result, error);
}

praxo_status praxo_agent_stream(praxo_agent *agent, const praxo_session *session, const char *prompt,
                                const char *options_json, praxo_stream_fn fn, void *user, praxo_result **result,
                                praxo_error **error) {
    return run_blocking(PRX_STREAM, agent, session, prompt, NULL, options_json, (prx_reader){fn, user}, result, error);
}

praxo_status praxo_agent_stream_resume(praxo_agent *agent, const char *run_id, const char *decisions_json,
                                       const char *options_json, praxo_stream_fn fn, void *user, praxo_result **result,
                                       praxo_error **error) {
    prx_reader reader = {fn, user};
    return run_blocking(PRX_STREAM_RESUME, agent, NULL, run_id, decisions_json, options_json, reader, result, error);
}

#define WRAP_BLOCKING(name, parameters, how, session, text, decisions)                                           \
    praxo_status praxo_##name(praxo_agent *agent, PRX_LIST parameters, const char *options_json,                 \
                              praxo_result **result, praxo_error **error) {                                      \
        return run_blocking(how, agent, session, text, decisions, options_json, (prx_reader){0}, result, error); \
    }

WRAP_BLOCKING(agent_run, (const praxo_session *session, const char *prompt), PRX_START, session, prompt, NULL)
WRAP_BLOCKING(agent_resume, (const char *run_id, const char *decisions_json), PRX_RESUME, NULL, run_id, decisions_json)
WRAP_BLOCKING(agent_retry, (const char *run_id), PRX_RETRY, NULL, run_id, NULL)
WRAP_BLOCKING(agent_replay, (const char *run_id), PRX_REPLAY, NULL, run_id, NULL)
WRAP_BLOCKING(agent_generate, (const char *request_json), PRX_GENERATE, NULL, request_json, NULL)
