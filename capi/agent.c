/* Wrappers for agents and their callbacks. */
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
    PRX_STATUS(error, function(__VA_ARGS__, &binding, OUT(error)))

praxo_status praxo_agent_add_tool(praxo_agent *agent, const char *spec_json, praxo_tool_fn fn, void *user,
                                  praxo_free_fn free_user, praxo_error **error) {
    REGISTER(prx_agent_add_tool, H(agent), spec_json);
}

praxo_status praxo_agent_set_model(praxo_agent *agent, praxo_model_fn fn, void *user, praxo_free_fn free_user,
                                   praxo_error **error) {
    REGISTER(prx_agent_set_model, H(agent));
}

praxo_status praxo_agent_add_fallback(praxo_agent *agent, const char *model_json, praxo_model_fn fn, void *user,
                                      praxo_free_fn free_user, praxo_error **error) {
    REGISTER(prx_agent_add_fallback, H(agent), model_json);
}

praxo_status praxo_agent_add_policy(praxo_agent *agent, praxo_policy_fn fn, void *user, praxo_free_fn free_user,
                                    praxo_error **error) {
    REGISTER(prx_agent_add_policy, H(agent));
}

praxo_status praxo_agent_set_approver(praxo_agent *agent, praxo_approver_fn fn, void *user, praxo_free_fn free_user,
                                      praxo_error **error) {
    REGISTER(prx_agent_set_approver, H(agent));
}

praxo_status praxo_agent_add_sink(praxo_agent *agent, const char *types_json, praxo_sink_fn fn, void *user,
                                  praxo_free_fn free_user, praxo_error **error) {
    REGISTER(prx_agent_add_sink, H(agent), types_json);
}

praxo_status praxo_agent_set_repairer(praxo_agent *agent, praxo_repair_fn fn, void *user, praxo_free_fn free_user,
                                      praxo_error **error) {
    REGISTER(prx_agent_set_repairer, H(agent));
}
