/* Retry, submit, recover and drain, the run that is in the way, and a store's upkeep. */
#include "check.h"

#define STORED \
    "{\"store\": \"sqlite:recovery.db\", " SCRIPT(CALL_ADD "," JSON({"content": "done", "inputTokens": 7})) "}"

static praxo_agent *stored(const char *spec, praxo_tool_fn tool, void *user) {
    praxo_agent *agent = agent_of(STORED);
    OK(praxo_agent_add_tool(agent, spec, tool, user, NULL, &error));
    return agent;
}

static void an_error_names_the_run_in_the_way(void) {
    praxo_agent *agent = stored(JSON({"name": "add", "requiresApproval": true}), add, NULL);
    praxo_session *session = NULL;
    OK(praxo_session_new(NULL, &session, &error));
    CHECK_INT(praxo_agent_run(agent, session, "go", JSON({"runId": "r"}), NULL, NULL), PRAXO_PAUSED);
    praxo_status status = praxo_agent_run(agent, session, "next", NULL, NULL, &error);
    CHECK_TEXT(praxo_error_run_id(error), "r");
    CHECK_TEXT(at(praxo_error_pending(error, NULL), "/0/name"), "add");
    FAILS(status, PRAXO_FAILED, "SESSION_BUSY", "waits for a decision");
    status = praxo_agent_retry(agent, "unknown", NULL, NULL, &error);
    CHECK(same(praxo_error_run_id(error), "") && same(praxo_error_pending(error, NULL), "[]"));
    FAILS(status, PRAXO_FAILED, "RUN_NOT_FOUND", "unknown");
    praxo_session_free(session);
    praxo_agent_free(agent);
    remove_database("recovery.db");
}

static void tell(void *story, const char *run_json, const praxo_result *result, const praxo_error *failure) {
    size_t used = strlen(story);
    CHECK(on_main_thread());
    snprintf((char *)story + used, 256 - used, "%s/%s:%s%s ", at(run_json, "/tenantId"), at(run_json, "/runId"),
             result ? praxo_result_output(result, NULL) : "refused ", failure ? praxo_error_code(failure) : "");
}

static void submit_recover_and_retry(void) {
    int calls = 0;
    char story[256] = "";
    praxo_agent *agent = stored(ADD_TOOL, add, &calls);
    praxo_text *id = NULL;
    OK(praxo_agent_submit(agent, NULL, "go", JSON({"runId": "a", "maxSteps": 1}), &id, &error));
    CHECK_TEXT(praxo_text_data(id, NULL), "a");
    OK(praxo_agent_submit(agent, NULL, "go", JSON({"runId": "b", "mcpHeaders": {"s": {"key": "secret"}}}), NULL,
                          &error));
    OK(praxo_agent_submit(agent, NULL, "go", JSON({"runId": "c", "tenantId": "t"}), NULL, &error));
    CHECK_INT(calls, 0);
    OK(praxo_agent_recover(agent, tell, story, &error));
    CHECK_TEXT(story, "/a:AGENT_MAX_STEPS /b:refused AGENT_INVALID_OPTIONS t/c:done ");

    praxo_result *result = NULL;
    OK(praxo_agent_retry(agent, "a", JSON({"maxSteps": 2}), &result, &error));
    CHECK(same(praxo_result_run_id(result), "a-retry-1") && same(praxo_result_output(result, NULL), "done"));
    CHECK_INT(calls, 2);

    praxo_text *listed = NULL;
    praxo_run *run = NULL, *late = NULL;
    OK(praxo_agent_recoverable(agent, &listed, &error));
    const char *left = at(praxo_text_data(listed, NULL), "/0"),
        *secrets = JSON({"mcpHeaders": {"s": {"key": "secret"}}});
    OK(praxo_run_recover(agent, left, secrets, &run, NULL, &error));
    OK(praxo_run_wait(run, NULL, NULL, NULL, &error));
    OK(praxo_run_recover(agent, left, secrets, &late, NULL, &error));
    FAILS(praxo_run_wait(late, NULL, NULL, NULL, &error), PRAXO_FAILED, "RUN_BUSY", "");
    praxo_run_free(run), praxo_run_free(late);
    praxo_text_free(id), praxo_text_free(listed);
    praxo_result_free(result);
    praxo_agent_free(agent);
    remove_database("recovery.db");
}

static struct {
    praxo_agent *agent;
    thread drainer;
    int clean, calls;
} deploy;

static void drain(void *unused) { (void)unused, CHECK(!praxo_agent_drain(deploy.agent, -1, &deploy.clean, NULL)); }

static int is_draining(void) {
    praxo_text *listed = NULL;
    praxo_status status = praxo_agent_recoverable(deploy.agent, &listed, NULL);
    praxo_text_free(listed);
    return status != PRAXO_OK;
}

static praxo_status add_during_a_drain(void *user, const praxo_tool_call *call, praxo_reply *reply) {
    thread_start(&deploy.drainer, drain, NULL);
    AWAIT(is_draining());
    return add(user, call, reply);
}

static void a_drain_hands_its_run_over(void) {
    char story[256] = "";
    deploy.agent = stored(ADD_TOOL, add_during_a_drain, &deploy.calls);
    FAILS(praxo_agent_run(deploy.agent, NULL, "go", JSON({"runId": "r"}), NULL, &error), PRAXO_FAILED, "AGENT_DRAINED",
          "resumed");
    thread_join(&deploy.drainer);
    FAILS(praxo_agent_recover(deploy.agent, NULL, NULL, &error), PRAXO_FAILED, "AGENT_DRAINED", "nothing more");
    praxo_agent *next = stored(ADD_TOOL, add, &deploy.calls);
    OK(praxo_agent_recover(next, tell, story, &error));
    CHECK(deploy.clean && deploy.calls == 1 && same(story, "/r:done "));
    praxo_agent_free(deploy.agent), praxo_agent_free(next);
    remove_database("recovery.db");
}

static void a_deferred_call_is_left_to_the_resume(void) {
    int calls = 0, wanted = 1;
    praxo_agent *agent = stored(ADD_TOOL, add, &calls);
    praxo_run *run = NULL;
    const praxo_task *task = NULL;
    OK(praxo_run_start(agent, NULL, "go", JSON({"runId": "r"}), &run, NULL, &error));
    OK(praxo_run_next(run, -1, &task, &error));
    FAILS(praxo_run_defer_tool(run, task->id + 100, &error), PRAXO_INVALID_ARGUMENT, "INVALID_REPLY", "no answer");
    OK(praxo_run_defer_tool(run, task->id, &error));
    OK(praxo_run_drain(run));
    OK(praxo_run_begin_tool(run, task->id, &wanted, &error));
    FAILS(praxo_run_wait(run, NULL, NULL, NULL, &error), PRAXO_FAILED, "AGENT_DRAINED", "resumed");
    CHECK(!wanted && !calls);
    OK(praxo_agent_resume(agent, "r", NULL, NULL, NULL, &error));
    CHECK_INT(calls, 1);
    praxo_run_free(run);
    praxo_agent_free(agent);
    remove_database("recovery.db");
}

static void upkeep(void) {
    praxo_agent *agent = stored(ADD_TOOL, add, NULL);
    praxo_store *store = NULL, *copy = NULL;
    praxo_text *tenants = NULL, *usage = NULL, *pruned = NULL;
    CHECK_RUN(agent, JSON({"runId": "r", "tenantId": "t"}), "done");
    OK(praxo_agent_store(agent, &store, &error));
    OK(praxo_store_tenants(store, &tenants, &error));
    CHECK_TEXT(praxo_text_data(tenants, NULL), "[\"t\"]");
    OK(praxo_store_usage(store, "t", NULL, "2020-01-01T00:00:00Z", &usage, &error));
    CHECK(same(at(praxo_text_data(usage, NULL), "/0/key"), "script:") &&
          same(at(praxo_text_data(usage, NULL), "/0/usage/inputTokens"), "7"));
    OK(praxo_store_backup(store, "recovery-copy.db", &error));
    FAILS(praxo_store_prune(store, "t", "", NULL, &error), PRAXO_INVALID_ARGUMENT, "INVALID_ARGUMENT",
          "a time such as");
    OK(praxo_store_prune(store, "t", "2999-01-01T00:00:00Z", &pruned, &error));
    CHECK_TEXT(praxo_text_data(pruned, NULL), "{\"runs\":1,\"sessions\":1}");
    OK(praxo_store_open("sqlite:recovery-copy.db", PRAXO_OPEN_EXISTING, &copy, &error));
    OK(praxo_store_verify(copy, "t", "r", NULL, NULL, &error));
    praxo_text_free(tenants), praxo_text_free(usage), praxo_text_free(pruned);
    praxo_store_free(store), praxo_store_free(copy);
    praxo_agent_free(agent);
    remove_database("recovery.db");
    remove_database("recovery-copy.db");
}

int main(int argc, char **argv) {
    CASE(an_error_names_the_run_in_the_way);
    CASE(submit_recover_and_retry);
    CASE(a_drain_hands_its_run_over);
    CASE(a_deferred_call_is_left_to_the_resume);
    CASE(upkeep);
    return 0;
}
