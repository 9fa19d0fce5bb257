/* A key source, by callback and by the pull interface. No server is reached: the model's file of authorities is
 * missing, which fails a call just after it has its key. Python's test_keys.py follows keys to a server. */
#include "check.h"

#define MODEL                                                                                                   \
    JSON({"model": {"provider": "openai", "baseUrl": "https://127.0.0.1", "caFile": "missing.pem", \
                    "apiKeyFunction": "entra"}})

static praxo_status counting(void *count, const praxo_key_request *request, praxo_reply *reply) {
    CHECK_TEXT(request->name, "entra");
    switch (++*(int *)count) {
    case 1: return praxo_reply_fail(reply, "not logged in");
    case 2: return praxo_reply_allow(reply);
    case 3: return PRAXO_OK;
    default: return praxo_reply_text(reply, "token");
    }
}

static void fails_with(praxo_agent *agent, const char *code, const char *text) {
    praxo_error *failure = NULL;
    CHECK(praxo_agent_run(agent, NULL, "hi", NULL, NULL, &failure) != PRAXO_OK);
    CHECK_TEXT(praxo_error_code(failure), code);
    CHECK(strstr(praxo_error_message(failure), text) != NULL);
    praxo_error_free(failure);
}

static void a_callback_is_asked_until_it_gives_a_key(void) {
    int count = 0;
    praxo_agent *agent = agent_of(MODEL);
    fails_with(agent, "MODEL_AUTH", "no key source");
    OK(praxo_agent_set_key_source(agent, counting, &count, NULL, &error));
    fails_with(agent, "MODEL_AUTH", "not logged in");
    fails_with(agent, "MODEL_AUTH", "does not fit");
    fails_with(agent, "MODEL_AUTH", "gave no key");
    fails_with(agent, "AGENT_INVALID_OPTIONS", "missing.pem");
    fails_with(agent, "AGENT_INVALID_OPTIONS", "missing.pem");
    CHECK_INT(count, 4);
    praxo_agent_free(agent);
}

static praxo_run *waiting_for_key(praxo_agent *agent, const praxo_task **task) {
    praxo_run *run = NULL;
    OK(praxo_run_start(agent, NULL, "hi", NULL, &run, NULL, &error));
    OK(praxo_run_next(run, -1, task, &error));
    CHECK((*task)->kind == PRAXO_TASK_KEY && same((*task)->as.key->name, "entra") && (*task)->as.key->run == run);
    return run;
}

static void a_run_that_stops_leaves_the_key_to_the_next(void) {
    const praxo_task *task = NULL;
    praxo_agent *agent = agent_of(MODEL);
    OK(praxo_agent_set_key_source(agent, NULL, NULL, NULL, &error));
    praxo_run_free(waiting_for_key(agent, &task));

    praxo_run *run = waiting_for_key(agent, &task);
    uint64_t id = task->id;
    praxo_run_cancel(run);
    OK(praxo_run_next(run, -1, &task, &error));
    CHECK(task->kind == PRAXO_TASK_CANCEL && task->as.cancellation->task_id == id);
    praxo_run_free(run);

    run = waiting_for_key(agent, &task);
    id = task->id;
    OK(praxo_run_reply(run, id, PRAXO_ANSWER_FAIL, "no", 2, NULL, &error));
    OK(praxo_run_next(run, -1, &task, &error));
    CHECK(task->kind == PRAXO_TASK_DONE && task->as.outcome->failed_task == id);
    praxo_run_free(run);
    praxo_agent_free(agent);
}

int main(int argc, char **argv) {
    CASE(a_callback_is_asked_until_it_gives_a_key);
    CASE(a_run_that_stops_leaves_the_key_to_the_next);
    return 0;
}
