/* Wrappers for the pull interface and its queue. */
#include "_cgo_export.h"

prx_address prx_spare_blocks[PRX_SPARE_BLOCKS];

#define BEGIN(how, session, text, decisions)                                                                    \
    PRX_STATUS(error, prx_run_begin(how, H(agent), H(session), text, decisions, options_json, PRX_PULL, OUT(run), \
                                    OUT(next), OUT(error)))

praxo_status praxo_run_start(praxo_agent *agent, const praxo_session *session, const char *prompt,
                             const char *options_json, praxo_run **run, const praxo_task **next, praxo_error **error) {
    BEGIN(PRX_START, session, prompt, NULL);
}

praxo_status praxo_run_resume(praxo_agent *agent, const char *run_id, const char *decisions_json,
                              const char *options_json, praxo_run **run, const praxo_task **next, praxo_error **error) {
    BEGIN(PRX_RESUME, NULL, run_id, decisions_json);
}

praxo_status praxo_run_replay(praxo_agent *agent, const char *run_id, const char *options_json, praxo_run **run,
                              const praxo_task **next, praxo_error **error) {
    BEGIN(PRX_REPLAY, NULL, run_id, NULL);
}

praxo_status praxo_run_generate(praxo_agent *agent, const char *request_json, const char *options_json,
                                praxo_run **run, const praxo_task **next, praxo_error **error) {
    BEGIN(PRX_GENERATE, NULL, request_json, NULL);
}

praxo_status praxo_run_next(praxo_run *run, int64_t timeout_ms, const praxo_task **task, praxo_error **error) {
    PRX_STATUS(error, prx_run_next(H(run), timeout_ms, OUT(task), OUT(error)));
}

praxo_status praxo_run_reply(praxo_run *run, uint64_t task_id, praxo_answer answer, const char *data, size_t length,
                             const praxo_task **next, praxo_error **error) {
    PRX_STATUS(error, prx_run_reply(H(run), task_id, 0, answer, data, length, OUT(next), OUT(error)));
}

praxo_status praxo_run_delta(praxo_run *run, uint64_t task_id, praxo_delta kind, const char *text, size_t length,
                             const praxo_task **next, praxo_error **error) {
    PRX_STATUS(error, prx_run_delta(H(run), task_id, kind, text, length, OUT(next), OUT(error)));
}

praxo_status praxo_run_cancel(praxo_run *run) { PRX_STATUS(NULL, prx_run_cancel(H(run))); }

praxo_status praxo_run_result(praxo_run *run, praxo_result **result, praxo_error **error) {
    PRX_STATUS(error, prx_run_result(H(run), OUT(result), OUT(error)));
}

void praxo_run_free(praxo_run *run) { PRX_VOID(prx_run_free(H(run))); }

const char *praxo_request_json(const praxo_request *request, size_t skip, size_t *length) {
    PRX_VALUE(const char *, request ? prx_request_json(H(request->run), (prx_address)request, skip, length) : 0);
}

const char *praxo_event_json(const praxo_event *event, size_t *length) {
    PRX_VALUE(const char *, event ? prx_event_json(H(event->run), (prx_address)event, length) : 0);
}

praxo_status praxo_queue_new(praxo_wake_fn wake, void *user, praxo_free_fn free_user, praxo_queue **queue,
                             praxo_error **error) {
    praxo_status status =
        prx_forked ? prx_refuse_forked(error)
                   : prx_queue_new((prx_address)wake, (prx_address)user, (prx_address)free_user, OUT(queue), OUT(error));
    if (status && free_user) free_user(user);
    return status;
}

int praxo_queue_fd(praxo_queue *queue) { return prx_forked ? -1 : prx_queue_fd(H(queue)); }

praxo_status praxo_queue_add(praxo_queue *queue, praxo_run *run, void *tag, praxo_error **error) {
    PRX_STATUS(error, prx_queue_add(H(queue), H(run), (prx_address)tag, OUT(error)));
}

praxo_status praxo_queue_next(praxo_queue *queue, int64_t timeout_ms, praxo_run **run, void **tag,
                              praxo_error **error) {
    PRX_STATUS(error, prx_queue_next(H(queue), timeout_ms, OUT(run), OUT(tag), OUT(error)));
}

void praxo_queue_free(praxo_queue *queue) { PRX_VOID(prx_queue_free(H(queue))); }
