/* Wrappers for the pull interface and its queue. */
#include "_cgo_export.h"

prx_address prx_spare_blocks[PRX_SPARE_BLOCKS];

/* Defines a wrapper that begins a run in one of the ways. */
#define WRAP_BEGIN(name, parameters, how, session, text, decisions)                                                \
    praxo_status praxo_##name(praxo_agent *agent, PRX_LIST parameters, const char *options_json, praxo_run **run,  \
                              const praxo_task **next, praxo_error **error) {                                      \
        return PRX_STATUS(error, prx_run_begin(how, H(agent), H(session), text, decisions, options_json, PRX_PULL, \
                                               OUT(run), OUT(next), OUT(error)));                                  \
    }

WRAP_BEGIN(run_start, (const praxo_session *session, const char *prompt), PRX_START, session, prompt, NULL)
WRAP_BEGIN(run_resume, (const char *run_id, const char *decisions_json), PRX_RESUME, NULL, run_id, decisions_json)
WRAP_BEGIN(run_retry, (const char *run_id), PRX_RETRY, NULL, run_id, NULL)
WRAP_BEGIN(run_recover, (const char *run_json), PRX_RECOVER, NULL, run_json, NULL)
WRAP_BEGIN(run_replay, (const char *run_id), PRX_REPLAY, NULL, run_id, NULL)
WRAP_BEGIN(run_generate, (const char *request_json), PRX_GENERATE, NULL, request_json, NULL)

PRX_WRAP(run_next, (praxo_run *run, int64_t timeout_ms, const praxo_task **task), (H(run), timeout_ms, OUT(task)))
PRX_WRAP(run_reply,
         (praxo_run *run, uint64_t task_id, praxo_answer answer, const char *data, size_t length,
          const praxo_task **next),
         (H(run), task_id, 0, answer, data, length, OUT(next)))
PRX_WRAP(run_delta,
         (praxo_run *run, uint64_t task_id, praxo_delta kind, const char *text, size_t length, const praxo_task **next),
         (H(run), task_id, kind, text, length, OUT(next)))

praxo_status praxo_run_cancel(praxo_run *run) { return PRX_STATUS(NULL, prx_run_cancel(H(run))); }
praxo_status praxo_run_drain(praxo_run *run) { return PRX_STATUS(NULL, prx_run_drain(H(run))); }

PRX_WRAP(run_defer_tool, (praxo_run *run, uint64_t task_id), (H(run), task_id))
PRX_WRAP(run_begin_tool, (praxo_run *run, uint64_t task_id, int *wanted), (H(run), task_id, wanted))

PRX_WRAP(run_result, (praxo_run *run, praxo_result **result), (H(run), OUT(result)))
PRX_WRAP_GETTER(void *, run_cause, (praxo_run *run), (H(run)))
PRX_WRAP_FREE(run)

const char *praxo_request_json(const praxo_request *request, size_t skip, size_t *length) {
    return PRX_VALUE(const char *, request ? prx_request_json(H(request->run), (prx_address)request, skip, length) : 0);
}

const praxo_message *const *praxo_request_messages(const praxo_request *request) {
    return PRX_VALUE(const praxo_message *const *, request ? prx_request_messages(H(request->run), (prx_address)request) : 0);
}

const char *praxo_request_messages_json(const praxo_request *request, size_t skip, size_t *length) {
    return PRX_VALUE(const char *,
                     request ? prx_request_messages_json(H(request->run), (prx_address)request, skip, length) : 0);
}

const char *praxo_event_json(const praxo_event *event, size_t *length) {
    return PRX_VALUE(const char *, event ? prx_event_json(H(event->run), (prx_address)event, length) : 0);
}

const char *praxo_action_facts(const praxo_action *action, size_t *length) {
    return PRX_VALUE(const char *, action ? prx_action_facts(H(action->run), (prx_address)action, length) : 0);
}

praxo_status praxo_queue_new(praxo_wake_fn wake, void *user, praxo_free_fn free_user, praxo_queue **queue,
                             praxo_error **error) {
    praxo_status status = PRX_STATUS(
        error, prx_queue_new((prx_address)wake, (prx_address)user, (prx_address)free_user, OUT(queue), OUT(error)));
    if (status && free_user) free_user(user);
    return status;
}

int praxo_queue_fd(praxo_queue *queue) { return prx_forked ? -1 : prx_queue_fd(H(queue)); }

PRX_WRAP(queue_add, (praxo_queue *queue, praxo_run *run, void *tag), (H(queue), H(run), (prx_address)tag))
PRX_WRAP(queue_next, (praxo_queue *queue, int64_t timeout_ms, praxo_run **run, void **tag),
         (H(queue), timeout_ms, OUT(run), OUT(tag)))
PRX_WRAP_FREE(queue)
