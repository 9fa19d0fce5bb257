/* Submitting, recovering and draining. Recovery is a loop in C, so that no Go frame lies beneath a callback. */
#include <string.h>

#include "_cgo_export.h"

PRX_WRAP(agent_submit,
         (praxo_agent *agent, const praxo_session *session, const char *prompt, const char *options_json,
          praxo_text **run_id),
         (H(agent), H(session), prompt, options_json, OUT(run_id)))
PRX_WRAP(agent_recoverable, (praxo_agent *agent, praxo_text **runs_json), (H(agent), OUT(runs_json)))
PRX_WRAP(agent_drain, (praxo_agent *agent, int64_t timeout_ms, int *clean), (H(agent), timeout_ms, clean))

/* Takes up a listed run and waits for it. It fails only if the agent takes no run. */
static praxo_status recover_one(praxo_agent *agent, const char *run_json, praxo_recovered_fn fn, void *user,
                                praxo_error **error) {
    praxo_run *run = NULL;
    praxo_status refused = praxo_run_recover(agent, run_json, NULL, &run, NULL, error);
    if (refused) return refused;
    praxo_result *result = NULL;
    praxo_error *failure = NULL;
    praxo_run_wait(run, NULL, NULL, &result, &failure);
    praxo_run_free(run);
    if (fn && (result || strcmp(praxo_error_code(failure), "RUN_BUSY") != 0)) fn(user, run_json, result, failure);
    praxo_result_free(result);
    praxo_error_free(failure);
    return PRAXO_OK;
}

praxo_status praxo_agent_recover(praxo_agent *agent, praxo_recovered_fn fn, void *user, praxo_error **error) {
    praxo_text *listed = NULL, *items = NULL;
    praxo_status status = praxo_agent_recoverable(agent, &listed, error);
    if (status) return status;
    praxo_json_items(praxo_text_data(listed, NULL), "", &items);
    praxo_text_free(listed);
    for (const char *run = praxo_text_data(items, NULL); !status && run && *run; run += strlen(run) + 1)
        status = recover_one(agent, run, fn, user, error);
    praxo_text_free(items);
    return status;
}
