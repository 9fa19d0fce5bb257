/* Wrappers for agents, their callbacks, sessions and results. */
#include "_cgo_export.h"

void prx_call_user(prx_address fn, prx_address user) { ((void (*)(void *))fn)((void *)user); }

praxo_status praxo_agent_new(const char *config_json, praxo_agent **agent, praxo_error **error) {
    PRX_STATUS(error, prx_agent_new(config_json, OUT(agent), OUT(error)));
}

void praxo_agent_free(praxo_agent *agent) { PRX_VOID(prx_agent_free(H(agent))); }

praxo_status praxo_agent_add_subagent(praxo_agent *agent, const char *spec_json, praxo_agent *child,
                                      praxo_error **error) {
    PRX_STATUS(error, prx_agent_add_subagent(H(agent), spec_json, H(child), OUT(error)));
}

/* The body of a wrapper that registers fn, user and free_user. */
#define REGISTER(function, ...)                               \
    prx_binding binding = {(prx_any_fn)fn, user, free_user};  \
    if (prx_forked && free_user) free_user(user);             \
    PRX_STATUS(error, function(H(agent), __VA_ARGS__, &binding, OUT(error)))

praxo_status praxo_agent_add_tool(praxo_agent *agent, const char *spec_json, praxo_tool_fn fn, void *user,
                                  praxo_free_fn free_user, praxo_error **error) {
    REGISTER(prx_agent_register, PRAXO_TASK_TOOL, spec_json);
}

praxo_status praxo_agent_set_model(praxo_agent *agent, praxo_model_fn fn, void *user, praxo_free_fn free_user,
                                   praxo_error **error) {
    REGISTER(prx_agent_register, PRAXO_TASK_MODEL, NULL);
}

praxo_status praxo_agent_add_fallback(praxo_agent *agent, const char *model_json, praxo_model_fn fn, void *user,
                                      praxo_free_fn free_user, praxo_error **error) {
    REGISTER(prx_agent_add_fallback, model_json);
}

praxo_status praxo_agent_add_policy(praxo_agent *agent, praxo_policy_fn fn, void *user, praxo_free_fn free_user,
                                    praxo_error **error) {
    REGISTER(prx_agent_register, PRAXO_TASK_POLICY, NULL);
}

praxo_status praxo_agent_set_approver(praxo_agent *agent, praxo_approver_fn fn, void *user, praxo_free_fn free_user,
                                      praxo_error **error) {
    REGISTER(prx_agent_register, PRAXO_TASK_APPROVAL, NULL);
}

praxo_status praxo_agent_add_sink(praxo_agent *agent, const char *types_json, praxo_sink_fn fn, void *user,
                                  praxo_free_fn free_user, praxo_error **error) {
    REGISTER(prx_agent_register, PRAXO_TASK_EVENT, types_json);
}

praxo_status praxo_agent_set_repairer(praxo_agent *agent, praxo_repair_fn fn, void *user, praxo_free_fn free_user,
                                      praxo_error **error) {
    REGISTER(prx_agent_register, PRAXO_TASK_REPAIR, NULL);
}

praxo_status praxo_session_new(const char *session_json, praxo_session **session, praxo_error **error) {
    PRX_STATUS(error, prx_session_new(session_json, OUT(session), OUT(error)));
}

const char *praxo_session_id(const praxo_session *session) { PRX_VALUE(const char *, prx_session_id(H(session))); }

const char *praxo_session_json(const praxo_session *session, size_t *length) {
    PRX_VALUE(const char *, prx_session_json(H(session), length));
}

void praxo_session_free(praxo_session *session) { PRX_VOID(prx_session_free(H(session))); }

const char *praxo_result_output(const praxo_result *result, size_t *length) {
    PRX_VALUE(const char *, prx_result_output(H(result), length));
}

const char *praxo_result_run_id(const praxo_result *result) { PRX_VALUE(const char *, prx_result_run_id(H(result))); }

int64_t praxo_result_steps(const praxo_result *result) { PRX_VALUE(int64_t, prx_result_steps(H(result))); }

int64_t praxo_result_input_tokens(const praxo_result *result) {
    PRX_VALUE(int64_t, prx_result_input_tokens(H(result)));
}

int64_t praxo_result_output_tokens(const praxo_result *result) {
    PRX_VALUE(int64_t, prx_result_output_tokens(H(result)));
}

const char *praxo_result_pending(const praxo_result *result, size_t *length) {
    PRX_VALUE(const char *, prx_result_pending(H(result), length));
}

const char *praxo_result_json(const praxo_result *result, size_t *length) {
    PRX_VALUE(const char *, prx_result_json(H(result), length));
}

praxo_status praxo_result_session(const praxo_result *result, praxo_session **session, praxo_error **error) {
    PRX_STATUS(error, prx_result_session(H(result), OUT(session), OUT(error)));
}

void praxo_result_free(praxo_result *result) { PRX_VOID(prx_result_free(H(result))); }
