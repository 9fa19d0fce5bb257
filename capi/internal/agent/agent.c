/* Wrappers for agents, their callbacks, sessions and results. */
#include "_cgo_export.h"

void prx_call_user(prx_address fn, prx_address user) { ((void (*)(void *))fn)((void *)user); }

PRX_WRAP(agent_new, (const char *config_json, praxo_agent **agent), (config_json, OUT(agent)))
PRX_WRAP(agent_draft, (const char *config_json, praxo_agent **agent), (config_json, OUT(agent)))
PRX_WRAP(agent_check, (praxo_agent *agent), (H(agent)))
PRX_WRAP_FREE(agent)
PRX_WRAP(agent_add_subagent, (praxo_agent *agent, const char *spec_json, praxo_agent *child),
         (H(agent), spec_json, H(child)))

/* Defines a wrapper that registers fn, the last of its own parameters, with user and free_user. */
#define WRAP_REGISTER(name, parameters, function, ...)                                                      \
    praxo_status praxo_##name(praxo_agent *agent, PRX_LIST parameters, void *user, praxo_free_fn free_user, \
                              praxo_error **error) {                                                        \
        prx_binding binding = {(prx_any_fn)fn, user, free_user};                                            \
        if (prx_forked && free_user) free_user(user);                                                       \
        return PRX_STATUS(error, function(H(agent), __VA_ARGS__, &binding, OUT(error)));                    \
    }

WRAP_REGISTER(agent_add_tool, (const char *spec_json, praxo_tool_fn fn), prx_agent_register, PRAXO_TASK_TOOL, spec_json)
WRAP_REGISTER(agent_set_model, (praxo_model_fn fn), prx_agent_register, PRAXO_TASK_MODEL, NULL)
WRAP_REGISTER(agent_add_fallback, (const char *model_json, praxo_model_fn fn), prx_agent_add_fallback, model_json)
WRAP_REGISTER(agent_add_policy, (praxo_policy_fn fn), prx_agent_register, PRAXO_TASK_POLICY, NULL)
WRAP_REGISTER(agent_set_approver, (praxo_approver_fn fn), prx_agent_register, PRAXO_TASK_APPROVAL, NULL)
WRAP_REGISTER(agent_add_sink, (const char *types_json, praxo_sink_fn fn),
              prx_agent_register, PRAXO_TASK_EVENT, types_json)
WRAP_REGISTER(agent_set_repairer, (praxo_repair_fn fn), prx_agent_register, PRAXO_TASK_REPAIR, NULL)
WRAP_REGISTER(agent_set_key_source, (praxo_key_fn fn), prx_agent_register, PRAXO_TASK_KEY, NULL)
WRAP_REGISTER(agent_add_hook, (praxo_point point, praxo_hook_fn fn), prx_agent_add_hook, (int)point)
WRAP_REGISTER(agent_set_hook_model, (praxo_model_fn fn), prx_agent_set_hook_model, NULL)

PRX_WRAP(session_new, (const char *session_json, praxo_session **session), (session_json, OUT(session)))
PRX_WRAP_GETTER(const char *, session_id, (const praxo_session *session), (H(session)))
PRX_WRAP_GETTER(const char *, session_json, (const praxo_session *session, size_t *length), (H(session), length))
PRX_WRAP_GETTER(const char *, session_labels, (const praxo_session *session, size_t *length), (H(session), length))
PRX_WRAP_FREE(session)

PRX_WRAP_GETTER(const char *, result_output, (const praxo_result *result, size_t *length), (H(result), length))
PRX_WRAP_GETTER(const char *, result_run_id, (const praxo_result *result), (H(result)))
PRX_WRAP_GETTER(int64_t, result_steps, (const praxo_result *result), (H(result)))
PRX_WRAP_GETTER(int64_t, result_input_tokens, (const praxo_result *result), (H(result)))
PRX_WRAP_GETTER(int64_t, result_output_tokens, (const praxo_result *result), (H(result)))
PRX_WRAP_GETTER(const char *, result_cost, (const praxo_result *result), (H(result)))
PRX_WRAP_GETTER(const char *, result_model, (const praxo_result *result), (H(result)))
PRX_WRAP_GETTER(const char *, result_labels, (const praxo_result *result, size_t *length), (H(result), length))
PRX_WRAP_GETTER(const char *, result_pending, (const praxo_result *result, size_t *length), (H(result), length))
PRX_WRAP_GETTER(const char *, result_json, (const praxo_result *result, size_t *length), (H(result), length))
PRX_WRAP(result_session, (const praxo_result *result, praxo_session **session), (H(result), OUT(session)))
PRX_WRAP_FREE(result)
