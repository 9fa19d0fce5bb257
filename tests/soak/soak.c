/* Makes as many runs as its argument says, of every ending, and prints its peak memory after each tenth of them. */
#include "check.h"

#include <sys/resource.h>

/* A run's id says how it is to go. */
static const struct plan {
    const char *options, *code;
} plans[] = {
    {JSON({"runId": "well"}), NULL},
    {JSON({"runId": "streams", "stream": true}), NULL},
    {JSON({"runId": "large"}), NULL},
    {JSON({"runId": "parallel"}), NULL},
    {JSON({"runId": "timed", "timeoutMs": 3600000}), NULL},
    {JSON({"runId": "attaches", "files": ["data:image/gif;base64,R0lGODlh"]}), NULL},
    {JSON({"runId": "sends"}), NULL},
    {JSON({"runId": "garbles"}), "MODEL_ERROR"},
    {JSON({"runId": "breaks"}), "TOOL_ERROR"},
    {JSON({"runId": "denied"}), "AGENT_POLICY_DENIED"},
    {JSON({"runId": "blocked", "labels": ["a"]}), "AGENT_BLOCKED"},
    {JSON({"runId": "silent"}), "HOOK_ERROR"},
    {JSON({"runId": "cancels"}), "AGENT_CANCELLED"},
    {JSON({"runId": "freed"}), "INVALID_HANDLE"},
    {JSON({"runId": 1}), "AGENT_INVALID_OPTIONS"},
};

static praxo_status model(void *user, const praxo_request *request, praxo_reply *reply) {
    (void)user;
    CHECK(praxo_request_json(request, 0, NULL) && praxo_request_messages(request));
    if (same(request->run_id, "garbles")) return praxo_reply_json(reply, "{");
    if (request->step > 1) return praxo_reply_delta(reply, PRAXO_DELTA_TEXT, "done", 4);
    return praxo_reply_json(reply,
                            same(request->run_id, "parallel") ? JSON({"toolCalls": [{"name": "aside"}]}) : CALL_ADD);
}

static praxo_status tool(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    (void)user;
    if (same(call->run_id, "breaks")) {
        OK(praxo_reply_cause(reply, malloc(1000), free));
        return praxo_reply_fail(reply, "it broke");
    }
    if (same(call->run_id, "attaches")) {
        static const char picture[1000] = "GIF89a";
        praxo_file *file = NULL;
        OK(praxo_file_new(picture, sizeof picture, NULL, NULL, &file, &error) || praxo_reply_file(reply, file));
        praxo_file_free(file);
    }
    if (same(call->run_id, "sends")) OK(praxo_run_send(call->run, "and more", 8, &error));
    if (same(call->run_id, "cancels")) OK(praxo_run_cancel(call->run));
    if (same(call->run_id, "freed")) praxo_run_free(call->run);
    return praxo_reply_format(reply, "\"%*s\"", same(call->run_id, "large") ? 3000 : 1, "a@example.com");
}

static praxo_status policy(void *user, const praxo_action *action, praxo_reply *reply) {
    CHECK(praxo_action_facts(action, NULL));
    return (void)user, same(action->run_id, "denied") ? praxo_reply_deny(reply, "no") : praxo_reply_allow(reply);
}

static praxo_status sink(void *user, const praxo_event *event, praxo_reply *reply) {
    return (void)user, (void)reply, praxo_event_json(event, NULL) ? PRAXO_OK : PRAXO_FAILED;
}

static praxo_status hook(void *user, const praxo_hook_call *call, praxo_reply *reply) {
    (void)user;
    if (call->request) CHECK(praxo_request_json(call->request, 0, NULL));
    if (same(call->run_id, "silent")) return PRAXO_OK;
    if (call->point != PRAXO_ON_RESULT) return praxo_reply_allow(reply);
    return same(call->run_id, "blocked") ? praxo_reply_deny(reply, "no") : praxo_reply_json(reply, call->text);
}

static praxo_agent *assemble(void) {
    praxo_agent *agent = agent_of(JSON({"pii": true, "policy": {"rules": [{"effect": "allow"}]}}));
    OK(praxo_agent_set_model(agent, model, NULL, NULL, &error));
    OK(praxo_agent_add_tool(agent, ADD_TOOL, tool, NULL, NULL, &error));
    OK(praxo_agent_add_tool(agent, JSON({"name": "aside", "parallel": true}), tool, NULL, NULL, &error));
    OK(praxo_agent_add_policy(agent, policy, NULL, NULL, &error));
    OK(praxo_agent_add_sink(agent, NULL, sink, NULL, NULL, &error));
    OK(praxo_agent_add_hook(agent, PRAXO_ON_SYSTEM, hook, NULL, NULL, &error));
    OK(praxo_agent_add_hook(agent, PRAXO_ON_STEP, hook, NULL, NULL, &error));
    OK(praxo_agent_add_hook(agent, PRAXO_ON_RESULT, hook, NULL, NULL, &error));
    return agent;
}

static void run_once(praxo_agent *agent, const struct plan *plan) {
    praxo_result *result = NULL;
    praxo_session *session = NULL;
    praxo_status status = praxo_agent_run(agent, NULL, "go", plan->options, &result, &error);
    if (plan->code)
        FAILS(status, status, plan->code, "");
    else
        CHECK_TEXT(praxo_result_output(result, NULL), "done");
    if (result) CHECK(!praxo_result_session(result, &session, &error) && praxo_session_json(session, NULL));
    praxo_session_free(session);
    praxo_result_free(result);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    long runs = atol(argv[1]);
    /* One agent lasts, and one is made anew, since either could hoard. */
    praxo_agent *lasting = assemble(), *passing = NULL;
    for (long i = 0; i < runs; i++) {
        if (i % 100 == 0) praxo_agent_free(passing), passing = assemble();
        run_once(i % 2 ? lasting : passing, &plans[(size_t)i % COUNT(plans)]);
        if ((i + 1) % (runs / 10) == 0) {
            struct rusage usage;
            CHECK(!getrusage(RUSAGE_SELF, &usage));
            printf("%ld\n", usage.ru_maxrss);
        }
    }
    praxo_agent_free(passing);
    praxo_agent_free(lasting);
    CHECK_INT(praxo_handle_count(), 0);
    return 0;
}
